"""What a handler is given, what it gives back, and how it is declared."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from bot.models import Message
from bot.outbox.contacts import Contacts
from bot.requests import Request
from bot.words.phrases import Form, Phrase
from bot.words.voice import Voice, cut
from pools.models import Holder, Pool

# For each request, the chats in which its sender's membership must be checked.
ChatsToAsk = Callable[[Sequence[Request]], Sequence[Sequence[str]]]


@dataclass(slots=True)
class Response:
    # For the operator. It holds no names or codes.
    outcome: str
    replies: Sequence[Message] = ()
    # The method and parameters that answer a press or a checkout, less the query's id.
    answer: dict[str, Any] | None = None
    ignored: bool = False
    # Dibs found nothing of its own in the request. Beside another bot, that one answers instead.
    unowned: bool = False
    # Set by the inbox: the other bot gets the update.
    hand_on: bool = False


class Foreseen(NamedTuple):
    """A refusal that was worded before the transaction. See `bot.inbox.shortpath`."""

    outcome: str
    answer: dict[str, Any] | None
    # The content of the reply to a command.
    reply: dict[str, Any] | None
    language: str
    pool_id: int
    # In a lineup, someone who has another option may be offered a switch.
    only_for_newcomers: bool


@dataclass(slots=True)
class Turn:
    """A request, with its locked holder and the pool that it names, if that exists."""

    request: Request
    holder: Holder
    pool: Pool | None
    contacts: Contacts
    bot_username: str

    @property
    def voice(self) -> Voice:
        return Voice.to(self.holder, self.pool)

    def say(self, outcome: str, template: Phrase, **context: Any) -> Response:
        """Answer a press on the spot, which queues nothing, or reply to a message."""
        if self.request.is_press:
            words = cut(self.voice.plain(template, **context), Form.POPUP.limit)
            return Response(outcome, answer=press_answer(words))
        return Response(outcome, [self.reply(self.voice.message(template, **context).params())])

    def note(self, outcome: str, phrase: Phrase) -> Response:
        """Like `say`, but a press gets a line that fades, and no box to dismiss."""
        response = self.say(outcome, phrase)
        if response.answer:
            response.answer["show_alert"] = False
        return response

    def reply(self, params: dict[str, Any]) -> Message:
        request = self.request
        if not request.is_private and request.message_id:
            # This says whom the reply is for without a name.
            quote = {"message_id": request.message_id, "allow_sending_without_reply": True}
            params = {**params, "reply_parameters": quote}
        chat_id = request.chat.id if request.chat else request.user.id
        line = self.pool.pk if self.pool else 0
        return Message(
            chat_id=chat_id, kind=Message.Kind.REPLY, line=line, params=params | request.topic
        )


def unowned(response: Response) -> Response:
    """What to say only if there is no other bot whose request it may be."""
    return replace(response, unowned=True)


def quietly(turn: Turn) -> dict[str, Any] | None:
    """An answer that ends a press's spinner, and shows nothing."""
    return {"method": "answerCallbackQuery"} if turn.request.is_press else None


def press_answer(text: str = "", *, alert: bool = True, url: str = "") -> dict[str, Any]:
    """A url goes alone: given both, the apps show the text and drop the url."""
    content: dict[str, Any] = {"url": url} if url else {"text": text, "show_alert": alert}
    return {"method": "answerCallbackQuery", **content}


def _the_pool_named(turn: Turn) -> int | None:
    return turn.pool.pk if turn.pool else None


@dataclass(frozen=True, slots=True)
class Route:
    """How one kind of request is dealt with. Handlers run in the transaction, and call nobody."""

    handle: Callable[[Turn], Response]
    # Takes the place of `handle` where the pool exists, for all of a batch's turns to it at once.
    handle_crowd: Callable[[Pool, Sequence[Turn]], list[Response]] | None = None
    # What must be asked of Telegram before the transaction.
    gate: ChatsToAsk | None = None
    # After `gate`, what each request will be told if its sender has no claim in its pool.
    foresee: Callable[[Sequence[Request]], list[Foreseen | None]] | None = None
    # Finds the pool of a request that names it otherwise than by its slug.
    find_pool: Callable[[Request], Pool | None] | None = None
    # The id of the pool that the handler may lock.
    locks: Callable[[Turn], int | None] = _the_pool_named
    # A person's commands about one pool take effect in the order in which they were written.
    ordered: bool = False
    # Whether it shows that the person's private chat is open.
    is_sign_of_life: bool = True
    # Beside another bot, both get it.
    shared: bool = False
    # Dibs's messages point to this command, so it still answers if the other bot has it too.
    indispensable: bool = False
    # If set, it is ignored for this reason unless Dibs knows its sender, and so stores no stranger.
    from_strangers: str = ""
