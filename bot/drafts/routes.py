"""/new, its buttons, and the messages that answer its questions.

Updates come late, twice and in any order. A button counts only with the draft's present token. A
message counts only if it was written below the present step's question, or as a reply to that.
"""

from collections.abc import Sequence

from django.contrib.auth.models import User

from bot import buttondata
from bot.channels import known
from bot.claims.tidying import tidy_pressed
from bot.drafts import flow
from bot.drafts import texts as words
from bot.drafts.flow import TOPIC as TOPIC
from bot.drafts.models import Draft
from bot.drafts.sitting import Sitting
from bot.drafts.steps import STEPS
from bot.drafts.steps.base import ANSWER
from bot.drafts.steps.chats import Chats
from bot.identity import bot_id
from bot.models import Message
from bot.operators import access, managing
from bot.operators.prompts import Prompt
from bot.operators.routes import for_operators
from bot.turns import Response, Route, Turn, quietly

MEMBERSHIP_CHANGED = "the bot's membership of a group or channel"
MESSAGES_REMEMBERED = 100
_REPEAT = Response("draft: a message that was taken before", ignored=True)


def draft_of(turn: Turn) -> Draft | None:
    return Draft.objects.filter(holder=turn.holder, bot_id=bot_id()).exclude(step="").first()


def _new(turn: Turn, user: User) -> Response:
    Draft.objects.filter(holder=turn.holder).exclude(bot_id=bot_id()).delete()
    draft, _ = Draft.objects.get_or_create(holder=turn.holder)
    sitting, message_id = Sitting(draft, turn.holder, user), turn.request.message_id
    # A /new that comes after the end of its own draft must not begin another.
    if not _is_new(draft, message_id) or message_id < max(draft.heard):
        return _REPEAT
    if draft.step:
        return _asking(turn, flow.ask(sitting, [sitting.line(words.GO_ON)]))
    flow.go_to(draft, flow.first_open(draft))
    return _asking(turn, flow.take(sitting, lambda: False))


def hear(turn: Turn, user: User, prompt: Prompt) -> Response | None:
    """None if they have no draft."""
    if not ((draft := draft_of(turn)) and (message := turn.request.message)):
        return None
    if not access.may(user, "new"):
        return managing.not_allowed(turn, "new")
    if not _is_new(draft, message.message_id):
        return _REPEAT
    sitting, step = Sitting(draft, turn.holder, user), STEPS.get(draft.step)
    if (
        message.media_group_id
        and not message.words
        and message.media_group_id == draft.notes.get("album")
    ):
        return Response("draft: one more photo of an album", ignored=True)
    if not step or prompt.subject != draft.step_token:
        return _asking(turn, flow.ask(sitting, [sitting.line(words.NOT_USED)]))
    said = [sitting.line(words.ONE_PHOTO)] if message.media_group_id and message.photo else []
    return _asking(turn, flow.take(sitting, lambda: step.hear(sitting, message), said))


def ask_again(turn: Turn, user: User) -> Response | None:
    """For a message that was written below no question. None if they have no draft."""
    return hear(turn, user, Prompt(TOPIC, "", is_replied_to=False))


def _is_new(draft: Draft, message_id: int) -> bool:
    if message_id in draft.heard:
        return False
    draft.heard = [*draft.heard, message_id][-MESSAGES_REMEMBERED:]
    draft.save(update_fields=["heard"])
    return True


def _press(turn: Turn, user: User) -> Response:
    sighting, draft = turn.request.sighting, draft_of(turn)
    pressed = buttondata.read_draft(sighting.button_data) if sighting else None
    if pressed and pressed.deed == "sample":
        return turn.say("draft: a button of the preview", words.ONLY_A_PREVIEW)
    tidy_pressed(turn.request)
    if not (pressed and draft and pressed.token == draft.token):
        return turn.note("draft: stale button", words.MOVED_ON if draft else words.NO_DRAFT)
    sitting = Sitting(draft, turn.holder, user)
    said = [sitting.line(words.DISCARDED)] if pressed.deed == "clear" else []
    return _asking(turn, flow.take(sitting, lambda: _act(sitting, pressed), said))


def _act(sitting: Sitting, pressed: buttondata.DraftPress) -> bool:
    draft = sitting.draft
    match pressed.deed:
        case "keep":
            return draft.step in draft.done
        case "back":
            flow.leave_for(draft, flow.step_before(draft) or draft.step)
        case "go" if pressed.value in (*STEPS, flow.CHANGE, flow.DISCARD):
            flow.leave_for(draft, pressed.value)
        case "clear":
            draft.clear()
        case flow.PUBLISH if draft.step == flow.PREVIEW:
            flow.go_to(draft, flow.PUBLISH)
            draft.add_errand(flow.PUBLISH, paused=bool(pressed.value))
        case deed if deed == ANSWER and draft.step in STEPS:
            return STEPS[draft.step].press(sitting, pressed.value)
    return False


def _asking(turn: Turn, messages: Sequence[Message]) -> Response:
    return Response("draft", messages, quietly(turn))


def _membership(turn: Turn) -> Response:
    """A chat that is added while the draft asks for chats is the answer."""
    change, user = turn.request.membership, access.operator_of(turn.holder)
    assert change
    user = user if user and access.may(user, "new") else None
    if not (chat := known.note_membership(change, by_operator=bool(user))):
        return Response(MEMBERSHIP_CHANGED, ignored=True)
    if not (user and chat.has_bot):
        return Response(MEMBERSHIP_CHANGED)
    if not ((draft := draft_of(turn)) and isinstance(step := STEPS.get(draft.step), Chats)):
        added = turn.voice.message(words.CHAT_ADDED, chat=chat.name).params()
        notice = Message(chat_id=turn.request.user.id, kind=Message.Kind.REPLY, params=added)
        notice.key = f"added:{chat.pk}"
        return Response(MEMBERSHIP_CHANGED, [notice])
    sitting = Sitting(draft, turn.holder, user)
    # It may have been added for an earlier step, if this update is late.
    is_for_this_step = change.date >= int(draft.changed_at.timestamp())
    added = {"id": chat.chat_id, "name": chat.name}
    return _asking(turn, flow.take(sitting, lambda: is_for_this_step and step.add(sitting, added)))


COMMAND = Route(for_operators(_new, "new"), find_pool=lambda request: None)
PRESS = Route(for_operators(_press, "new"), find_pool=lambda request: None)
MEMBERSHIP = Route(
    _membership, is_sign_of_life=False, shared=True, from_strangers=MEMBERSHIP_CHANGED
)
