from collections.abc import Sequence

from django.core.exceptions import ValidationError

from pools.gates.rules import Rule
from pools.models import Pool
from pools.subjects import Subject

NO_CHAT_TO_BOOST = (
    "The boost rule is about the first required chat, so the pool needs one. Name a required chat, "
    "or drop the rule."
)


class Gates(Subject):
    def check_new(self, pool: Pool) -> None:
        if Rule.BOOST in (pool.entry_rules or ()) and not pool.required_chats:
            raise ValidationError({"entry_rules": NO_CHAT_TO_BOOST})

    def check_change(self, pool: Pool, changed: Sequence[str]) -> None:
        # Nobody enters a sealed giveaway, and dropping a chat that is gone must stay possible.
        if not pool.sealed:
            self.check_new(pool)
