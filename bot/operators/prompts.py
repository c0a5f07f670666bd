"""The bot's messages to an operator that have a key, which says what each is about.

prompt:TOPIC:ID:UNIQUE   asks for something to be typed, or ends such a question
about:HOLDER:TOPIC:UNIQUE   names a person, so that their erasure can find it
"""

from typing import Any, NamedTuple
from uuid import uuid4

from django.db.models import Q, QuerySet

from bot.models import Message
from bot.requests import Request
from pools.kit.bots import of_this_bot
from pools.models import Holder

PROMPT, ABOUT = "prompt:", "about:"
# The topic of a message that passes on what a person wrote.
REMARK = "remark"


class Prompt(NamedTuple):
    topic: str
    # What it is about: a pool's id, a person's id, or a draft's step.
    subject: str
    is_replied_to: bool


def asking(chat_id: int, topic: str, subject: object, params: dict[str, Any]) -> Message:
    key = f"{PROMPT}{topic}:{subject}:{uuid4().hex}"
    return Message(chat_id=chat_id, kind=Message.Kind.REPLY, params=params, key=key)


def naming(chat_id: int, person: Holder, params: dict[str, Any], topic: str = "card") -> Message:
    key = f"{ABOUT}{person.pk}:{topic}:{uuid4().hex}"
    return Message(chat_id=chat_id, kind=Message.Kind.REPLY, params=params, key=key)


def messages_naming(person: Holder) -> Q:
    return Q(key__startswith=f"{ABOUT}{person.pk}:")


def person_named_in(message: Message) -> Holder | None:
    key = message.key or ""
    return Holder.objects.filter(pk=key.split(":")[1]).first() if key.startswith(ABOUT) else None


def answered_by(request: Request) -> Prompt | None:
    """What they replied to, or else the last thing that the bot asked above their message.

    Telegram numbers the messages of a chat in order, the bot's and the person's alike. So this goes
    by what they saw when they wrote, however late their message arrives.
    """
    sent = Message.objects.filter(of_this_bot(), chat_id=request.user.id).exclude(key=None)
    if request.sighting:
        message = _replied_to(sent, request.sighting.message_id, request.sighting.text)
    else:
        # An operator can also be asked a pool's question, as anybody else.
        asks = Q(key__startswith=PROMPT) | Q(key__startswith="ask:") | Q(key__contains=REMARK)
        above = sent.filter(asks, telegram_message_id__lt=request.message_id)
        message = above.order_by("telegram_message_id").last()
    match f"{message.key if message else ''}".split(":"):
        case ["prompt", topic, subject, _] | ["about", subject, topic, _]:
            return Prompt(topic, subject, bool(request.sighting))
    return None


def _replied_to(sent: QuerySet[Message], message_id: int, text: str) -> Message | None:
    """A send whose answer was lost has no id, and is known by its text if no other has that."""
    if message := sent.filter(telegram_message_id=message_id).first():
        return message
    unsure = sent.filter(state__in=[Message.State.SENDING, Message.State.UNKNOWN])
    alike = [each for each in unsure if each.params.get("text") == text]
    return alike[0] if len(alike) == 1 else None
