"""The part of a pool's form that asks whether it is a drop, a giveaway or an event."""

from typing import Any

from django import forms

from pools.fields import DROP, EVENT, GIVEAWAY, lacked_by
from pools.kit.stale import StaleAwareForm
from pools.models import Pool

KINDS = {
    DROP: "A drop: first come, first served",
    GIVEAWAY: "A giveaway: people enter, and a draw that anyone can verify picks the winners",
    EVENT: "An event: seats at a time and a place, with reminders and a door list",
}
# Left empty, these have their defaults.
OPTIONAL_NUMBERS = ("collect_seconds", "exclude_winners_days", "max_party")


class KindForm(StaleAwareForm):
    kind = forms.ChoiceField(choices=KINDS.items(), widget=forms.RadioSelect)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["kind"] = self.instance.kind.name
        for name in self.fields.keys() & OPTIONAL_NUMBERS:
            self.fields[name].required = False
        self._lock_what_is_fixed()
        if self.instance.called_off_at or (self.is_bound and "kind" not in self.data):
            # A script may leave it out, which must not turn a giveaway into a drop.
            self.fields["kind"].disabled = True
        elif self.data.get("kind") in KINDS:
            # What was typed for another kind is out of sight, so it is not saved.
            for setting in lacked_by(self.data["kind"]):
                self.put(
                    setting.name, unset if (unset := getattr(Pool(), setting.name)) != [] else ""
                )
            if self.data["kind"] != EVENT:
                self.put("repeat", "")

    def shown(self, row: Any, name: str) -> Any:
        return row.kind.name if name == "kind" else super().shown(row, name)

    def quoted(self, name: str) -> str:
        return str(self.instance.kind.name) if name == "kind" else super().quoted(name)

    def clean_starts_at(self) -> Any:
        if self.data.get("kind") == EVENT and not self.cleaned_data["starts_at"]:
            raise forms.ValidationError("An event needs a start.")
        return self.cleaned_data["starts_at"]

    def clean_max_party(self) -> int:
        # A script may leave it out, which must not end the parties.
        given = self.cleaned_data["max_party"]
        return int(self.instance.max_party if "max_party" not in self.data else given or 1)

    def clean_collect_seconds(self) -> int:
        return self.cleaned_data["collect_seconds"] or 0

    def clean_exclude_winners_days(self) -> int:
        return self.cleaned_data["exclude_winners_days"] or 0

    def _post_clean(self) -> None:
        """The pool's own validation comes next, and must judge it as the kind that is chosen."""
        if "kind" in self.edited and "kind" in self.cleaned_data:
            self.instance.is_draw = self.cleaned_data["kind"] == GIVEAWAY
        super()._post_clean()  # type: ignore[misc]

    def _lock_what_is_fixed(self) -> None:
        """A page from before a field was fixed still sends it, and the save says why it cannot."""
        pool = self.instance
        fixed = pool.kind.fixed() if pool.pk else {}
        if pool.series_id:
            fixed["kind"] = "A date of a series stays an event."
        elif "is_draw" in fixed and pool.kind.name != DROP:
            fixed["kind"] = fixed["is_draw"]
        elif "is_draw" in fixed:
            # A drop that has had claims can still be given a start.
            self.fields["kind"].widget.choices = [(name, KINDS[name]) for name in (DROP, EVENT)]
        if "closes_at" in fixed:
            # Another zone would move the times.
            fixed["time_zone"] = fixed["closes_at"]
        for name, why in fixed.items():
            if name in self.fields and name not in self.data:
                self.fields[name].disabled, self.fields[name].help_text = True, why
