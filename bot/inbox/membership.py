"""Which chats Telegram must be asked about before an update's transaction can begin."""

from collections import defaultdict
from collections.abc import Sequence

from bot.identity import bot_id
from bot.inbox.recording import Incoming
from bot.models import SeenUpdate
from bot.requests import Request
from bot.routing import route_of
from bot.turns import ChatsToAsk


def chats_to_ask(batch: Sequence[Incoming]) -> list[Sequence[str]]:
    """The list for an update is empty if no answer could change its result."""
    gated: dict[ChatsToAsk, dict[int, Request]] = defaultdict(dict)
    for incoming in batch:
        if (request := incoming.request) and (gate := route_of(request).gate):
            gated[gate].setdefault(incoming.update.id, request)
    chats = {
        update_id: asked
        for gate, requests in gated.items()
        for update_id, asked in zip(requests, gate(list(requests.values())), strict=True)
        if asked
    }
    if not chats:
        return [()] * len(batch)
    redelivered = SeenUpdate.objects.filter(bot_id=bot_id(), update_id__in=chats)
    for update_id in redelivered.exclude(state=SeenUpdate.State.FAILED).values_list(
        "update_id", flat=True
    ):
        del chats[update_id]
    return [chats.get(incoming.update.id, ()) for incoming in batch]
