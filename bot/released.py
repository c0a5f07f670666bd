"""Released names that have no use in Dibs itself any more, in terms of what replaced them."""

from collections.abc import Callable, Iterator, MutableMapping
from dataclasses import replace

from bot.routing import ROUTES
from bot.visits import Response, Route, Visit
from pools.kit import jobs

Handler = Callable[[Visit], Response]


class _Handlers(MutableMapping[str, Handler]):
    """The routes that take one request at a time, as their handlers alone."""

    def __getitem__(self, action: str) -> Handler:
        return ROUTES[action].handle

    def __setitem__(self, action: str, handler: Handler) -> None:
        ROUTES[action] = replace(ROUTES.get(action, Route(handler)), handle=handler)

    def __delitem__(self, action: str) -> None:
        del ROUTES[action]

    def __iter__(self) -> Iterator[str]:
        return (action for action, route in ROUTES.items() if not route.handle_crowd)

    def __len__(self) -> int:
        return sum(1 for _ in self)


HANDLERS = _Handlers()
SWEEPS = tuple(job.run for job in jobs.sweeps())
