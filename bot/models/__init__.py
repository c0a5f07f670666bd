from bot.models.events import Mailing
from bot.models.forwards import Forward
from bot.models.inbox import CommandMark, Contact, KeptClaim, SeenUpdate
from bot.models.operators import OperatorLink
from bot.models.outbox import Attempt, Decision, Message, Pace
from bot.models.publishing import Broadcast, Post
from bot.models.questions import AnswerMark
from bot.models.symptoms import Flood, Reception
from bot.models.telegram import BotProfile, Chore, Gate, SupportTexts, Upload
from bot.models.words import Wording

__all__ = [
    "AnswerMark",
    "Attempt",
    "BotProfile",
    "Broadcast",
    "Chore",
    "CommandMark",
    "Contact",
    "Decision",
    "Flood",
    "Forward",
    "Gate",
    "KeptClaim",
    "Mailing",
    "Message",
    "OperatorLink",
    "Pace",
    "Post",
    "Reception",
    "SeenUpdate",
    "SupportTexts",
    "Upload",
    "Wording",
]
