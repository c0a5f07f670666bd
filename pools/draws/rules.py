"""What may no longer change in a giveaway, because people have entered on its terms."""

from collections.abc import Collection, Mapping
from typing import Any

from django.core.exceptions import ValidationError

from pools.models import Pool

FIXED_BY_THE_SEAL = ("capacity", "opens_at", "closes_at", "collect_seconds")


def fixed_fields(pool: Pool) -> dict[str, str]:
    """The fields that must keep their values, each with the reason."""
    fixed = {}
    if pool.sealed or pool.claims.exists():
        fixed["is_draw"] = "This cannot be changed once a pool has had claims or entries."
    if pool.tickets_issued or pool.sealed:
        fixed["exclude_winners_days"] = "People have entered on these terms, so they stay."
        if not pool.show_winners:
            fixed["show_winners"] = "People have entered without being told that names are shown."
    if pool.sealed:
        fixed |= dict.fromkeys(FIXED_BY_THE_SEAL, "The entries are sealed, so this stays as it is.")
    return fixed


def refuse_changes(pool: Pool, changes: Mapping[str, Any]) -> None:
    """Call it with the pool locked, and as yet unchanged."""
    changed = {name for name, value in changes.items() if getattr(pool, name) != value}
    if not (pool.is_draw or "is_draw" in changed):
        return
    errors = {name: why for name, why in fixed_fields(pool).items() if name in changed}
    if errors:
        raise ValidationError(errors)


def refuse_new_chats(pool: Pool, before: Collection[str]) -> None:
    """Dropping one is the way out when a chat is gone. A new one would choose the winners."""
    if pool.sealed and set(pool.required_chats) - set(before):
        field = "more_chats" if pool.required_chat in before else "required_chat"
        raise ValidationError({field: "The entries are sealed, so a chat can only be dropped."})
