"""A question keeps the answer that was given last, whichever was delivered last.

Messages go by their ids. A press has none of its own, nor a date, so it goes by its update's id.
That is trusted only for the minutes in which a press can come: ids start afresh after a quiet week.
"""

from datetime import timedelta

from django.utils import timezone

from bot.questions.models import AnswerMark
from bot.requests import Request
from pools.kit.bots import bot_id
from pools.models import Claim

# Telegram keeps a press for 150 s, and Dibs for 20 s more.
PRESS_LIFETIME = timedelta(minutes=3)
PRESSES_KEPT = 20


def mark_of(claim: Claim, tag: str) -> AnswerMark:
    place = {"claim": claim, "question": tag, "bot_id": bot_id()}
    return AnswerMark.objects.filter(**place).first() or AnswerMark(**place)


def is_overtaken(mark: AnswerMark, request: Request, prompt_id: int = 0) -> bool:
    """`prompt_id` is the message that a text which is no reply is taken to answer."""
    if not mark.pk:
        return False
    is_recent = timezone.now() - mark.marked_at < PRESS_LIFETIME
    if is_recent and (request.is_press or mark.presses) and request.update_id < mark.update_id:
        return True
    if request.is_press:
        return request.press_id in mark.presses
    if prompt_id and prompt_id == mark.prompt_id:
        # Only the first text after a question is surely its answer.
        return request.message_id >= mark.message_id
    return request.message_id <= mark.message_id


def pass_over(mark: AnswerMark, request: Request, prompt_id: int) -> None:
    """Note an overtaken request, which under a new update id would look like the newest."""
    if request.is_press:
        mark.presses = _with_press(mark, request)
    elif not prompt_id:
        mark.message_id = max(mark.message_id, request.message_id)
    mark.save()


def _with_press(mark: AnswerMark, request: Request) -> list[str]:
    return list(dict.fromkeys([*mark.presses, request.press_id]))[-PRESSES_KEPT:]


def move_on(mark: AnswerMark, request: Request, prompt_id: int, *, is_skip: bool) -> bool:
    """Note the request as the newest. False for a further press on a message that has had one."""
    if request.is_press and request.sighting:
        is_first = request.sighting.message_id > mark.message_id
        mark.message_id = max(mark.message_id, request.sighting.message_id)
        mark.presses = _with_press(mark, request)
    else:
        is_first, mark.message_id = True, request.message_id
    # A skip keeps an earlier answer, so it must not shut out one that is still on its way.
    if not is_skip:
        mark.update_id, mark.prompt_id = request.update_id, prompt_id
    mark.marked_at = timezone.now()
    mark.save()
    return is_first
