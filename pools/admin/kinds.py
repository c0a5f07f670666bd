"""The part of a pool's form that asks whether it is a drop, a giveaway or an event."""

import re
from typing import Any

from django import forms
from django.utils.text import Truncator

from pools.fields import DROP, EVENT, GIVEAWAY, lacked_by
from pools.kit.stale import StaleAwareForm
from pools.models import Pool

KINDS = {
    DROP: "A drop: first come, first served",
    GIVEAWAY: "A giveaway: people enter, and a draw that anyone can verify picks the winners",
    EVENT: "An event: seats at a time and a place, with reminders and a door list",
}
ENTRY_RULES = {
    "username": "Has a @username",
    "premium": "Has Telegram Premium",
    "boost": "Boosts the first required chat",
    "challenge": "Answers a short challenge in the bot",
}
# Left empty, these have their defaults.
OPTIONAL_NUMBERS = ("invites", "collect_seconds", "exclude_winners_days", "max_party")


def prizes_as_lines(prizes: list[dict[str, Any]]) -> str:
    return "\n".join(f"{prize['count']} {prize['name']}" for prize in prizes)


class PrizesField(forms.Field):
    """It only splits the lines. The pool judges the prizes."""

    widget = forms.Textarea({"rows": 3, "placeholder": "1 A console\n10 Game key", "dir": "auto"})

    def prepare_value(self, value: Any) -> Any:
        return prizes_as_lines(value) if isinstance(value, list) else value

    def to_python(self, value: str | list[Any] | None) -> list[dict[str, Any]]:
        # A disabled field is given its initial value.
        if isinstance(value, list):
            return value
        prizes = []
        for line in filter(None, map(str.strip, (value or "").splitlines())):
            if not (found := re.fullmatch(r"(\d{1,9})(?:\s*[x×])?\s+(.+)", line)):
                why = "Begin each line with how many there are, as in “10 Game key”."
                raise forms.ValidationError(f"“{Truncator(line).chars(40)}”: {why}")
            prizes.append({"name": found[2], "count": int(found[1])})
        return prizes


class RulesField(forms.MultipleChoiceField):
    widget, hidden_widget = forms.CheckboxSelectMultiple, forms.HiddenInput

    def to_python(self, value: Any) -> list[str]:
        """The value that the page first showed comes back as one text."""
        return sorted(re.findall(r"\w+", value) if isinstance(value, str) else value or [])


class KindForm(StaleAwareForm):
    prizes = PrizesField(
        required=False,
        help_text="If they differ, list them, the best first: on each line how many, and the name. "
        "The capacity is then their sum.",
    )
    entry_rules = RulesField(
        label="Only for someone who",
        choices=ENTRY_RULES.items(),
        required=False,
        help_text="Checked once, on taking part through the bot. None of them stops a determined "
        "cheat, and none can be added once anybody has taken part.",
    )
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
            if self.data["kind"] == DROP:
                self.put("repeat", "")

    def shown(self, row: Any, name: str) -> Any:
        if name == "prizes":
            return prizes_as_lines(row.prizes)
        return row.kind.name if name == "kind" else super().shown(row, name)

    def quoted(self, name: str) -> str:
        return (
            str(self.shown(self.instance, name))
            if name in ("kind", "prizes")
            else super().quoted(name)
        )

    def clean_starts_at(self) -> Any:
        if self.data.get("kind") == EVENT and not self.cleaned_data["starts_at"]:
            raise forms.ValidationError("An event needs a start.")
        return self.cleaned_data["starts_at"]

    def _clean_fields(self) -> None:
        super()._clean_fields()  # type: ignore[misc]
        for name in self.cleaned_data.keys() & OPTIONAL_NUMBERS:
            # A script may leave one out, which must not undo the setting.
            if name not in self.data:
                self.cleaned_data[name] = getattr(self.instance, name)
            self.cleaned_data[name] = self.cleaned_data[name] or getattr(Pool(), name)

    def _post_clean(self) -> None:
        """The pool's own validation comes next, and must judge it as the kind that is chosen."""
        if "kind" in self.edited and "kind" in self.cleaned_data:
            self.instance.is_draw = self.cleaned_data["kind"] == GIVEAWAY
        super()._post_clean()

    def _lock_what_is_fixed(self) -> None:
        """A page from before a field was fixed still sends it, and the save says why it cannot."""
        pool = self.instance
        fixed = pool.kind.fixed() if pool.pk else {}
        if pool.series_id:
            fixed["kind"] = "A date of a series keeps its kind."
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
