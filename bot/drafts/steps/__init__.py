"""The questions of /new, in the order in which they are asked."""

from bot.drafts.steps.amounts import Amount, Codes
from bot.drafts.steps.base import Step
from bot.drafts.steps.chats import Members, Places
from bot.drafts.steps.post import Kind, Language, Place, Post, Title
from bot.drafts.steps.when import Close, Opening, Start, Zone

__all__ = ["STEPS", "Step"]

STEPS = {
    step.name: step
    for step in (
        *(Kind(), Post(), Title(), Amount(), Codes(), Start(), Close(), Place()),
        *(Places(), Members(), Opening(), Zone(), Language()),
    )
}
