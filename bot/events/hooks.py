from collections.abc import Sequence

from bot.events import staleness
from bot.models import Message
from bot.outbox import kinds


class EventNewsHandler(kinds.Handler):
    def objections(self, messages: Sequence[Message]) -> dict[int, str]:
        return staleness.objections(messages)


kinds.register(EventNewsHandler(), Message.Kind.REMINDER, Message.Kind.REVISION)
