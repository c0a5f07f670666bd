"""Waiting for the running deployment to do something, and saying why it has not."""

from collections.abc import Callable
from datetime import timedelta
from time import sleep
from typing import TypeVar

from django.core.management import CommandError
from django.db.models import QuerySet
from django.utils import timezone

from bot.channels.causes import cure_for_post
from bot.models import Message
from bot.registration import webhook_url
from config.monitoring.doctor import examine
from config.monitoring.figures import read_figures
from pools.concerns import FINDERS, Rank
from pools.models import Pool

T = TypeVar("T")
State = Message.State
LOOK_EVERY = 0.25


class Watcher:
    def __init__(self, patience: float) -> None:
        self.patience = patience
        self.stopped = False
        # The scratch pools that this check has made.
        self.pools: list[Pool] = []
        # The messages whose outcome the present step has looked at.
        self.judged: list[Message] = []

    @property
    def in_time(self) -> str:
        return f"in {self.patience:g} s"

    def require_going_on(self) -> None:
        if self.stopped:
            raise CommandError("Interrupted. Run the check again to finish it.")
        for pool in self.pools[-1:]:
            if not Pool.objects.unclosed().filter(pk=pool.pk).exists():
                raise CommandError("An operator or another live check has closed the scratch pool.")

    def wait(self, look: Callable[[], T], seconds: float | None = None) -> T:
        def look_unless_stopped() -> T:
            self.require_going_on()
            return look()

        return until(look_unless_stopped, seconds or self.patience)

    def wait_sent(self, messages: QuerySet[Message], what: str) -> None:
        self.require_sent(self.wait(messages.exclude(state__in=Message.PENDING).first), what)

    def require_sent(self, message: Message | None, what: str) -> None:
        if not message:
            raise CommandError(f"{what} did not leave {self.in_time}. {why_nothing_leaves()}")
        self.judged.append(message)
        if message.state == State.UNKNOWN:
            raise CommandError(f"{what} may not have arrived. {unanswered(message)}")
        if message.state == State.CANCELLED:
            raise CommandError(f"{what} was cancelled in the send queue. {message.error}")
        if message.state == State.FAILED:
            raise CommandError(f"{what} was refused. {refusal(message.error)}")


def until(look: Callable[[], T], seconds: float) -> T:
    deadline = timezone.now() + timedelta(seconds=seconds)
    while not (found := look()) and timezone.now() < deadline:
        sleep(LOOK_EVERY)
    return found


def refusal(error: str) -> str:
    return f"Telegram says “{error}”. {cure_for_post(error)}"


def unanswered(message: Message) -> str:
    return f"Telegram gave no clear answer ({message.error}). Check the workers' network."


def why_nothing_leaves() -> str:
    if warnings := _warnings(Rank.WORKERS, Rank.NOTHING_LEAVES):
        return warnings
    if error := read_figures().pace.trouble_detail:
        return f"The workers report “{error}”. Check their token, network and proxy."
    return "The send queue may be long, or no worker sends. Look at it in the admin."


def why_nothing_arrives() -> str:
    *_, webhook = examine(["webhook"])
    if webhook.verdict in ("FAIL", "warn"):
        return f"The webhook: {webhook.text}"
    way_in = "the web server" if webhook_url() else "`dibs up` or `dibs poll`"
    return _warnings(Rank.NOTHING_ARRIVES) or (
        f"Check that {way_in} is running on this database, and that no other program uses this "
        "token. For more time, add --wait."
    )


def _warnings(*ranks: Rank) -> str:
    figures = read_figures()
    found = [each for find, rank in FINDERS.items() if rank in ranks for each in find(figures)]
    return " ".join(f"{concern.title}. {concern.advice}" for concern in found)
