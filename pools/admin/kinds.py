"""The part of a pool's form that asks whether it is a drop, a giveaway or an event."""

from typing import Any

from django import forms

from pools.draws import rules
from pools.kit.stale import StaleAwareForm
from pools.models import Pool

# The third answer to `is_draw`. To the pool it means a drop that has a start.
EVENT = "event"
KINDS = [
    (False, "A drop: first come, first served"),
    (True, "A giveaway: people enter, and a draw that anyone can verify picks the winners"),
    (EVENT, "An event: seats at a time and a place, with reminders and a door list"),
]
# Fieldsets. The styles show each only while its kind is chosen. A drop's are an event's too.
FOR_DROPS = {
    "Parties": ["max_party"],
    "Waitlist": ["waitlist", "offer_seconds"],
    "Price": ["price_stars", "hold_seconds", "buyer_may_cancel"],
    "Cancelling": ["cancel_until"],
}
FOR_DRAWS = {"Giveaway": ["collect_seconds", "exclude_winners_days", "show_winners"]}
WHEN_AND_WHERE = ["starts_at", "ends_at", "place"]
_AS_TEXT = {"cancel_until": "cancelling_ends"}


def fieldsets_of_kind(pool: Pool | None, may_change: bool) -> list[tuple[str, dict[str, Any]]]:
    drops = [(n, {"fields": f, "classes": ["collapse", "for-drops"]}) for n, f in FOR_DROPS.items()]
    draws = [(n, {"fields": f, "classes": ["for-draws"]}) for n, f in FOR_DRAWS.items()]
    if pool and not may_change:
        for _, part in drops:
            part["fields"] = [_AS_TEXT.get(name, name) for name in part["fields"]]
        events = [("Event", {"fields": ["starts", "ends", "venue", "reminders"]})]
        return draws if pool.is_draw else events + drops if pool.is_event else drops
    fields = ["remind_seconds"] if pool else ["remind_seconds", "repeat", "rule"]
    return [("Event", {"fields": fields, "classes": ["for-events"]}), *draws, *drops]


class KindField(forms.BooleanField):
    def to_python(self, value: Any) -> bool:
        return value != EVENT and bool(super().to_python(value))


class KindForm(StaleAwareForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if "is_draw" not in self.fields:
            return
        kind = self.fields["is_draw"] = KindField(
            label="Kind",
            required=False,
            initial=False,
            widget=forms.RadioSelect(choices=KINDS),
            show_hidden_initial=bool(self.instance.pk),
        )
        if self.instance.is_event:
            self.initial["is_draw"] = EVENT
        for name in (*FOR_DRAWS["Giveaway"], "max_party"):
            self.fields[name].required = False
        self._lock_what_is_fixed()
        if "is_draw" in self.data:
            self._reset(FOR_DROPS if kind.to_python(self.data["is_draw"]) else FOR_DRAWS)
            if self.data["is_draw"] != EVENT:
                for name in (*WHEN_AND_WHERE, "remind_seconds", "repeat"):
                    self.put(name, "")
        elif self.is_bound:
            # A script may leave it out, which must not turn a giveaway into a drop.
            kind.disabled = True

    def clean_starts_at(self) -> Any:
        if self.data.get("is_draw") == EVENT and not self.cleaned_data["starts_at"]:
            raise forms.ValidationError("An event needs a start.")
        return self.cleaned_data["starts_at"]

    def clean_max_party(self) -> int:
        # A script from before there were parties leaves it out, which must not end them.
        given = self.cleaned_data["max_party"]
        return int(self.instance.max_party if "max_party" not in self.data else given or 1)

    def clean_collect_seconds(self) -> int:
        return self.cleaned_data["collect_seconds"] or 0

    def clean_exclude_winners_days(self) -> int:
        return self.cleaned_data["exclude_winners_days"] or 0

    def _lock_what_is_fixed(self) -> None:
        """A page from before a field was fixed still sends it, and the save says why it cannot."""
        fixed = rules.fixed_fields(self.instance) if self.instance.pk else {}
        if self.instance.series_id:
            fixed["is_draw"] = "A date of a series stays an event."
        elif "is_draw" in fixed and not (self.instance.is_draw or self.instance.is_event):
            # A drop that has had claims can still be given a start.
            del fixed["is_draw"]
            self.fields["is_draw"].widget.choices = [each for each in KINDS if each[0] is not True]
        if "closes_at" in fixed:
            # Another zone would move the times.
            fixed["time_zone"] = fixed["closes_at"]
        for name, why in fixed.items():
            if name in self.fields and name not in self.data:
                self.fields[name].disabled, self.fields[name].help_text = True, why

    def _reset(self, fieldsets: dict[str, list[str]]) -> None:
        """What was typed for the other kind is out of sight, so it is not saved."""
        for name in (name for names in fieldsets.values() for name in names):
            self.put(name, Pool._meta.get_field(name).get_default())  # type: ignore[union-attr]
