"""What a handler is given, what it gives back, and how it is declared."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from bot import wording
from bot.contacts import Contacts
from bot.models import Message
from bot.requests import Request
from pools.models import Holder, Pool

# For each request, the chat in which its sender's membership must be checked, or "".
ChatsToAsk = Callable[[Sequence[Request]], list[str]]


@dataclass(slots=True)
class Response:
    # For the operator. It holds no names or codes.
    outcome: str
    replies: Sequence[Message] = ()
    # The method and parameters that answer a press or a checkout, less the query's id.
    answer: dict[str, Any] | None = None
    ignored: bool = False


@dataclass(slots=True)
class Visit:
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


def _the_pool_named(visit: Visit) -> int | None:
    return visit.pool.pk if visit.pool else None


@dataclass(frozen=True, slots=True)
class Route:
    """How one kind of request is dealt with. Handlers run in the transaction, and call nobody."""

    handle: Callable[[Visit], Response]
    # Takes the place of `handle` where the pool exists, for all of a batch's visits to it at once.
    handle_crowd: Callable[[Pool, Sequence[Visit]], list[Response]] | None = None
    # What must be asked of Telegram before the transaction.
    gate: ChatsToAsk | None = None
    # Finds the pool of a request that names it otherwise than by its slug.
    find_pool: Callable[[Request], Pool | None] | None = None
    # The id of the pool that the handler may lock.
    locks: Callable[[Visit], int | None] = _the_pool_named
    # A person's commands about one pool take effect in the order in which they were written.
    ordered: bool = False
    # Whether it shows that the person's private chat is open.
    is_sign_of_life: bool = True
