"""The state of the install in numbers. Every query is answered from an index or a small table."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cached_property

from django.conf import settings
from django.db.models import Count, Min, Q, Sum
from django.utils import timezone

from bot import identity
from bot.broadcasts.running import running_broadcasts
from bot.inbox import reception
from bot.models import BotProfile, Chore, Message, Pace, Reception, SeenUpdate
from bot.outbox import rule
from bot.outbox.pacing import PAID_RATE, RATE_USED
from pools import activity
from pools.concerns import Survey
from pools.draws.models import Draw
from pools.draws.results import stage_of
from pools.models import Pool

# Workers beat every 5 s. A dozen missed beats is no longer a restart or a busy machine.
HEARTBEAT_PATIENCE = timedelta(minutes=1)


@dataclass(frozen=True)
class Queue:
    """Messages that could leave now: not those of a paused broadcast, nor a retry not yet due."""

    depth: int
    oldest_at: datetime | None
    # At the allowed rate. None while an operator has paused sending.
    seconds_to_finish: float | None


@dataclass(frozen=True)
class Webhook:
    """What Telegram last said of its deliveries to Dibs."""

    url: str
    pending: int
    last_error: str
    last_error_at: datetime | None


@dataclass(frozen=True)
class Figures(Survey):
    updates: dict[str, int]
    redeliveries: int
    # By state, except sent. See `messages_by_state`.
    unsent: dict[str, int]
    queue: Queue
    pace: Pace
    heartbeat_at: datetime | None
    profile: BotProfile
    webhook: Webhook
    reception: Reception = field(default_factory=Reception)

    @cached_property
    def pools(self) -> list[Pool]:
        """All that ever were. They are read only for whoever asks, which no finder does."""
        return list(Pool.objects.order_by("pk"))

    @cached_property
    def pools_of_interest(self) -> list[Pool]:
        return list(activity.of_interest(self.now).order_by("pk"))

    @cached_property
    def draws(self) -> dict[int, Draw]:
        """By pool id, of the giveaways that have closed."""
        return {draw.pool_id: draw for draw in Draw.objects.all()}

    @property
    def way_in(self) -> str:
        """How updates come: "webhook", "polling", or "" if they cannot."""
        if self.webhook.url:
            return "webhook"
        return "" if reception.has_no_way_in(self.reception) else "polling"

    @property
    def worker_is_alive(self) -> bool:
        return bool(self.heartbeat_at and self.now - self.heartbeat_at < HEARTBEAT_PATIENCE)

    @cached_property
    def giveaways(self) -> dict[Pool, Draw.Stage]:
        every = Pool.objects.filter(is_draw=True).order_by("pk")
        return {pool: stage_of(pool, self.draws.get(pool.pk)) for pool in every}

    @property
    def current_pools(self) -> list[Pool]:
        """The unclosed ones, and the giveaways whose draw is under way."""
        ended = (Draw.Stage.DRAWN, Draw.Stage.CALLED_OFF)
        drawing = {pool for pool, stage in self.giveaways.items() if stage not in ended}
        return [pool for pool in self.pools if pool in drawing or pool.is_unclosed(self.now)]


def read_figures() -> Figures:
    now = timezone.now()
    # Not `Pace.current()`: looking must not wait for SQLite's write lock.
    pace = Pace.objects.first() or Pace(wait_until=now)
    profile = identity.profile()
    redelivered = SeenUpdate.objects.filter(redeliveries__gt=0)
    return Figures(
        now=now,
        updates=_updates_by_state(),
        redeliveries=redelivered.aggregate(total=Sum("redeliveries", default=0))["total"],
        unsent={
            state: Message.objects.filter(state=state).count()
            for state in Message.State.values
            if state != Message.State.SENT
        },
        queue=_queue(now, pace),
        pace=pace,
        heartbeat_at=Chore.objects.filter(name="heartbeat")
        .values_list("ran_at", flat=True)
        .first(),
        profile=profile,
        webhook=webhook_of(profile),
        reception=reception.current(),
    )


def messages_by_state(figures: Figures) -> dict[str, int]:
    """Too slow for the home page: between vacuums, PostgreSQL reads each sent row to count it."""
    sent = Message.objects.filter(state=Message.State.SENT).count()
    return {state: figures.unsent.get(state, sent) for state in Message.State.values}


def _updates_by_state() -> dict[str, int]:
    """Handled updates are in no index by state, which intake would pay for. They are the rest."""
    rare = {
        state: SeenUpdate.objects.filter(state=state).count()
        for state in (SeenUpdate.State.IGNORED.value, SeenUpdate.State.FAILED.value)
    }
    # Pruning may run between the counts.
    handled = max(SeenUpdate.objects.count() - sum(rare.values()), 0)
    return {SeenUpdate.State.HANDLED.value: handled, **rare}


def _queue(now: datetime, pace: Pace) -> Queue:
    running = dict(running_broadcasts(now).values_list("pk", "paid"))
    paid = [pk for pk, is_paid in running.items() if is_paid]
    due = Message.objects.filter(
        Q(priority__lt=Message.Priority.BROADCAST) | Q(broadcast__in=list(running)),
        state=Message.State.QUEUED,
        due_at__lte=now,
    )
    ready = rule.without_waiting(due).aggregate(
        depth=Count("pk"), paid=Count("pk", Q(broadcast__in=paid)), oldest=Min("due_at")
    )
    ordinary = ready["depth"] - ready["paid"]
    sending = max(ordinary / settings.TELEGRAM_SEND_RATE, ready["paid"] / PAID_RATE) / RATE_USED
    held = max((pace.wait_until - now).total_seconds(), 0) if ready["depth"] else 0
    return Queue(ready["depth"], ready["oldest"], None if pace.paused_by else held + sending)


def webhook_of(profile: BotProfile) -> Webhook:
    error_date = profile.webhook.get("last_error_date")
    return Webhook(
        url=profile.webhook.get("url", ""),
        pending=profile.webhook.get("pending_update_count", 0),
        last_error=profile.webhook.get("last_error_message", ""),
        last_error_at=datetime.fromtimestamp(error_date, UTC) if error_date else None,
    )
