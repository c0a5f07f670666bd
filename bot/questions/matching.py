"""Which question a message may answer. It goes by what its writer saw, never by when it arrives.

Telegram numbers the messages of a chat in order, the bot's and the person's alike.
"""

from dataclasses import dataclass, field
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from bot import buttondata
from bot.beside.models import Forward
from bot.models import Message
from bot.questions.cards import Deed
from bot.questions.models import AnswerMark
from bot.questions.prompts import prompts_in, subject_of
from bot.requests import Request
from pools.kit.bots import bot_id
from pools.models import Claim, Holder

State = Message.State
# A message that is no reply may be meant for a question up to a day old. It is taken as the answer
# without asking only within the first hour.
OPEN_FOR = timedelta(days=1)
SURE_FOR = timedelta(hours=1)
# Any other button belongs to a message that asks the one question which the button names.
NOT_OF_A_PROMPT = (Deed.LIST, Deed.ASK, Deed.QUOTED)


@dataclass(frozen=True)
class Asked:
    claim: Claim
    tag: str
    # Telegram's id of the message that asked, for a text that is no reply to it.
    prompt_id: int = 0
    is_sure: bool = True


@dataclass
class Reading:
    # The questions that still waited for an answer, newest first, and at most one for each claim.
    waiting: list[Asked] = field(default_factory=list)
    is_repeat: bool = False


def read(request: Request) -> Reading:
    if not request.is_private or not request.message:
        return Reading()
    if subject := _replied_to(request):
        claims = _own_claims(request, {subject[0]})
        return Reading([Asked(claim, subject[1]) for claim in claims.values()])
    # Beside another bot, a reply to any other message belongs to that bot.
    if request.message.reply_to_message and settings.DIBS_FORWARD_URL:
        return Reading()
    return _by_position(request)


def _replied_to(request: Request) -> tuple[int, str] | None:
    if not (request.sighting and request.message and (quoted := request.message.reply_to_message)):
        return None
    for data in buttondata.in_keyboard(quoted.reply_markup):
        if (button := buttondata.read_answer(data)) and button.deed not in NOT_OF_A_PROMPT:
            return button.claim_id, button.tag
    known = prompts_in(request.user.id).filter(telegram_message_id=quoted.message_id).first()
    return subject_of(known) if known else None


def _by_position(request: Request) -> Reading:
    recent = prompts_in(request.user.id).filter(created_at__gt=timezone.now() - OPEN_FOR)
    prompts = list(recent.exclude(state__in=[State.CANCELLED, State.FAILED]).order_by("-pk"))
    if not prompts:
        return Reading()
    claims = _own_claims(request, {subject_of(prompt)[0] for prompt in prompts})
    found = AnswerMark.objects.filter(claim__in=claims, bot_id=bot_id())
    marks = {(mark.claim_id, mark.question): mark for mark in found}
    if any(mark.message_id == request.message_id for mark in marks.values()):
        return Reading(is_repeat=True)
    seen, doubtful, to_come = _as_seen_by(request, prompts)
    waiting: dict[int, Asked] = {}
    for prompt in (*doubtful, *seen, *to_come):
        claim_id, tag = subject = subject_of(prompt)
        claim = claims.get(claim_id)
        if not claim or not claim.is_live or claim_id in waiting:
            continue
        # If they had a question before them, they did not mean one that had yet to reach them.
        if _was_dealt_with(prompt, marks.get(subject), request) or (prompt in to_come and waiting):
            continue
        is_sure = prompt in seen and _is_fresh(prompt, request)
        if not settings.DIBS_FORWARD_URL or _is_still_in_conversation(prompt, request):
            waiting[claim_id] = Asked(claim, tag, prompt.telegram_message_id or 0, is_sure)
    return Reading(list(waiting.values()))


def _as_seen_by(
    request: Request, prompts: list[Message]
) -> tuple[list[Message], list[Message], list[Message]]:
    """Sort the prompts by where they stand in the chat, as seen from the person's message.

    The lists are each claim's last prompt above the message, later prompts whose place is unknown,
    and prompts below the message.
    """
    seen: dict[int, Message] = {}
    doubtful, to_come = [], []
    for prompt in prompts:
        claim_id, number = subject_of(prompt)[0], prompt.telegram_message_id
        if claim_id in seen:
            continue
        if prompt.state == State.QUEUED or (number and number > request.message_id):
            to_come.append(prompt)
        elif number:
            seen[claim_id] = prompt
        else:
            doubtful.append(prompt)
    return list(seen.values()), doubtful, to_come


def _was_dealt_with(prompt: Message, mark: AnswerMark | None, request: Request) -> bool:
    if not mark:
        return False
    number = prompt.telegram_message_id
    if number and number < request.message_id:
        return number <= mark.message_id < request.message_id
    return mark.marked_at > prompt.created_at


def _is_fresh(prompt: Message, request: Request) -> bool:
    """A reply to something else is never sure, and nor is a text that comes long after."""
    age = request.date - (prompt.settled_at or prompt.created_at).timestamp()
    is_reply = request.message and request.message.reply_to_message
    return not is_reply and age < SURE_FOR.total_seconds()


def _is_still_in_conversation(prompt: Message, request: Request) -> bool:
    """Once the person has turned to the other bot, it may have asked something of its own."""
    since = Forward.objects.filter(user_id=request.user.id, received_at__gt=prompt.created_at)
    return _is_fresh(prompt, request) and not since.exclude(kind="my_chat_member").exists()


def _own_claims(request: Request, ids: set[int]) -> dict[int, Claim]:
    own = Claim.objects.filter(holder__key=Holder.key_of(request.user.id))
    return own.select_related("pool", "holder").in_bulk(ids)
