from bot.models.inbox import CommandMark, Contact, SeenUpdate
from bot.models.outbox import Attempt, Decision, Message, Pace
from bot.models.symptoms import Flood, Reception
from bot.models.telegram import BotProfile, Chore, SupportTexts
from bot.models.words import Wording

__all__ = [
    "Attempt",
    "BotProfile",
    "Chore",
    "CommandMark",
    "Contact",
    "Decision",
    "Flood",
    "Message",
    "Pace",
    "Reception",
    "SeenUpdate",
    "SupportTexts",
    "Wording",
]
