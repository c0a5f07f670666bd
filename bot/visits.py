"""What a handler is given, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from bot import wording
from bot.contacts import Contacts
from bot.models import Message
from bot.requests import Request
from pools.models import Holder, Pool


@dataclass(slots=True)
class Response:
    # For the operator. It holds no names or codes.
    outcome: str
    replies: Sequence[Message] = ()
    # The method and parameters that answer a press or a checkout, less the query's id.
    answer: dict[str, Any] | None = None
    ignored: bool = False


@dataclass(slots=True)
class Turn:
    """A request, with its locked holder and the pool that it names, if that exists."""

    request: Request
    holder: Holder
    pool: Pool | None
    contacts: Contacts
    bot_username: str

    def say(self, outcome: str, template: str, **context: Any) -> Response:
        """Answer a press on the spot, which queues nothing, or reply to a message."""
        if self.request.is_press:
            return Response(outcome, answer=press_answer(wording.render_line(template, **context)))
        return Response(outcome, [self.reply(wording.render(template, **context).params())])

    def reply(self, params: dict[str, Any]) -> Message:
        request = self.request
        if not request.is_private and request.message_id:
            # This says whom the reply is for without a name, and keeps it in their forum topic.
            quote = {"message_id": request.message_id, "allow_sending_without_reply": True}
            params = {**params, "reply_parameters": quote}
        chat_id = request.chat.id if request.chat else request.user.id
        return Message(chat_id=chat_id, kind=Message.Kind.REPLY, params=params)


def press_answer(text: str, *, alert: bool = True, url: str = "") -> dict[str, Any]:
    answer = {"method": "answerCallbackQuery", "text": text, "show_alert": alert}
    return {**answer, "url": url} if url else answer
