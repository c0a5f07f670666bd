"""Sending a message again in a plainer form, after Telegram has refused the form that it had.

A refusal proves that nothing was sent, so the next try cannot be a second delivery. The message
keeps its full content, and `left_out` names the parts that its calls omit.

When a plainer form gets through, that is a lesson: for a while, messages of the same kind and with
the same parts leave in that form at once. Lessons lie in the pace row, which every sender reads.
"""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from http import HTTPStatus
from typing import NamedTuple

from django.utils import timezone

from bot.models import Attempt, Message, Pace
from bot.telegram import forms
from bot.telegram.outcomes import Outcome
from pools.models import Claim

# After this the full form is tried again, since the cause may have been one text or have passed.
APPLIED_FOR = timedelta(minutes=15)
SHOWN_FOR = timedelta(days=1)


class Lesson(NamedTuple):
    left_out: str
    error: str
    # In seconds since 1970.
    learned_at: float


def lessons(pace: Pace, since: datetime) -> dict[str, Lesson]:
    """By the shape of the messages that each is about."""
    stored = {shape: Lesson(*fields) for shape, fields in pace.lessons.items()}
    return {shape: each for shape, each in stored.items() if each.learned_at > since.timestamp()}


def content_to_send(message: Message) -> forms.Content:
    return forms.without(message.content, message.left_out.split())


def apply_lessons(pace: Pace, messages: Sequence[Message]) -> None:
    """The caller saves `left_out`."""
    if known := lessons(pace, timezone.now() - APPLIED_FOR):
        for message in messages:
            if isinstance(message.content, dict) and (lesson := known.get(_shape(message))):
                message.left_out = _joined(message.left_out, *lesson.left_out.split())


def next_form(message: Message, refusal: Outcome) -> str:
    """What the next try leaves out, or "" if no plainer form could help."""
    if not refusal.may_be_about_form:
        return ""
    parts = _dispensable_parts(message) - set(message.left_out.split())
    dropped = forms.next_to_drop(parts, refusal.error)
    return _joined(message.left_out, *dropped) if dropped else ""


def learn(attempt: Attempt) -> None:
    """This attempt got through in a plainer form. The caller's transaction then holds the pace."""
    message = attempt.message
    refusals = message.attempts.filter(status=HTTPStatus.BAD_REQUEST).order_by("-number")
    if refusal := refusals.first():
        pace, now = Pace.locked(), timezone.now()
        lesson = Lesson(message.left_out, quotable(refusal.error, message), now.timestamp())
        pace.lessons = lessons(pace, now - SHOWN_FOR) | {_shape(message): lesson}
        pace.save(update_fields=["lessons"])


def quotable(error: str, message: Message) -> str:
    """Telegram may quote the message in an error, and warnings go out by mail and to chats."""
    for code in forms.codes_in(message.content):
        error = re.sub(rf"(?<!\w){re.escape(code)}(?!\w)", "…", error)
    return re.sub(r"\?[^\s'\"]+", "?…", error)


def _dispensable_parts(message: Message) -> set[str]:
    parts = forms.parts_of(message.content)
    # The card of a granted slot is there to be read. Other messages are there to be pressed.
    is_card = message.drawn_for.startswith(Claim.State.GRANTED)
    return parts if is_card else parts - {forms.KEYBOARD}


def _shape(message: Message) -> str:
    return f"{message.kind}: {_joined('', *_dispensable_parts(message))}"


def _joined(left_out: str, *parts: str) -> str:
    return " ".join(sorted({*left_out.split(), *parts}))
