"""The part of a pool's form that asks whether it is a drop or a giveaway."""

from typing import Any

from django import forms

from pools.draws import rules
from pools.kit.stale import StaleAwareForm
from pools.models import Pool

KINDS = [
    (False, "A drop: first come, first served"),
    (True, "A giveaway: people enter, and a draw that anyone can verify picks the winners"),
]
# Fieldsets. `draws.css` shows each only while its kind is chosen.
FOR_DROPS = {
    "Waitlist": ["waitlist", "offer_seconds"],
    "Price": ["price_stars", "hold_seconds", "buyer_may_cancel"],
}
FOR_DRAWS = {"Giveaway": ["collect_seconds", "exclude_winners_days", "show_winners"]}


def fieldsets_of_kind(pool: Pool | None, may_change: bool) -> list[tuple[str, dict[str, Any]]]:
    drops = [(n, {"fields": f, "classes": ["collapse", "for-drops"]}) for n, f in FOR_DROPS.items()]
    draws = [(n, {"fields": f, "classes": ["for-draws"]}) for n, f in FOR_DRAWS.items()]
    if pool and not may_change:
        return draws if pool.is_draw else drops
    return draws + drops


class KindForm(StaleAwareForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if "is_draw" not in self.fields:
            return
        kind = self.fields["is_draw"]
        kind.label, kind.help_text, kind.widget = "Kind", "", forms.RadioSelect(choices=KINDS)
        for name in FOR_DRAWS["Giveaway"]:
            self.fields[name].required = False
        self._lock_what_is_fixed()
        if "is_draw" in self.data:
            self._reset(FOR_DROPS if kind.to_python(self.data["is_draw"]) else FOR_DRAWS)
        elif self.is_bound:
            # A script may leave it out, which must not turn a giveaway into a drop.
            kind.disabled = True

    def clean_collect_seconds(self) -> int:
        return self.cleaned_data["collect_seconds"] or 0

    def clean_exclude_winners_days(self) -> int:
        return self.cleaned_data["exclude_winners_days"] or 0

    def _lock_what_is_fixed(self) -> None:
        """A page from before a field was fixed still sends it, and the save says why it cannot."""
        fixed = rules.fixed_fields(self.instance) if self.instance.pk else {}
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
