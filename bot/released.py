"""Released names that have no use in Dibs itself any more, in terms of what replaced them."""

from collections.abc import Callable, Iterator, MutableMapping
from dataclasses import replace

from bot.claims import buttons, routes
from bot.routing import ROUTES
from bot.turns import Response, Route, Turn
from pools.kit import jobs

Handler = Callable[[Turn], Response]


class _Handlers(MutableMapping[str, Handler]):
    """The routes that take one request at a time, as their handlers alone."""

    def __getitem__(self, action: str) -> Handler:
        return ROUTES[_key(action)].handle

    def __setitem__(self, action: str, handler: Handler) -> None:
        ROUTES[_key(action)] = replace(ROUTES.get(_key(action), Route(handler)), handle=handler)

    def __delitem__(self, action: str) -> None:
        del ROUTES[_key(action)]

    def __iter__(self) -> Iterator[str]:
        return (key.rstrip(":") for key, route in ROUTES.items() if not route.handle_crowd)

    def __len__(self) -> int:
        return sum(1 for _ in self)


def _key(action: str) -> str:
    return f"{action}:" if f"{action}:" in ROUTES else action


def accept(turn: Turn) -> Response:
    return buttons.ACCEPT.handle(turn)


def cancel(turn: Turn) -> Response:
    return buttons.CANCEL.handle(turn) if turn.request.is_press else routes.cancel(turn)


def send_invoice(turn: Turn) -> Response:
    return buttons.INVOICE.handle(turn)


HANDLERS = _Handlers()
SWEEPS = tuple(job.run for job in jobs.sweeps())
