"""The signs that a warning may have begun. Without any, the alerts look only once a minute.

None has to last as long as its warning, because an alert's own row keeps its channel awake.
"""

from datetime import datetime

from django.db.models import Q
from django.utils import timezone

from bot.beside.models import Forward
from bot.gates.models import Gate
from bot.identity import bot_id, profile
from bot.inbox import reception
from bot.models import Chore, Message, Pace, Reception, SeenUpdate
from bot.outbox.lines import sendable
from bot.outbox.queue import lately_settled
from bot.payments.warnings import RECENT_CHARGE
from bot.posts.models import Post
from config.deployment import backups
from config.models import Receipt, RestoreStep
from config.monitoring import health
from config.monitoring.figures import HEARTBEAT_PATIENCE, webhook_of
from config.monitoring.warnings import updates
from pools import activity
from pools.draws.models import Draw
from pools.draws.sealing import awaiting_seal
from pools.kit.signs import LATELY, Sign
from pools.models import LongAction, Payment
from pools.webhooks.models import Endpoint


def of_trouble(now: datetime) -> list[Sign]:
    unpolled = Q(polled_at=None) | Q(polled_at__lt=now - reception.GRACE)
    return [
        activity.ledger_moved(now),
        # An operator has sent a form.
        Receipt.objects.filter(created_at__gt=now - LATELY),
        Chore.objects.filter(
            ~Q(error="")
            | Q(pk="heartbeat", ran_at__lt=now - HEARTBEAT_PATIENCE)
            | Q(pk=backups.LAST_MADE, due_at__lt=now)
            | Q(pk=backups.OF_EARLIER_DATABASE)
        ),
        RestoreStep.objects.filter(done_at=None),
        LongAction.objects.running(),
        Reception.objects.filter(
            Q(unpolled, no_webhook_since__isnull=False)
            | Q(rival_at__gt=now - reception.RIVAL_GONE)
            | Q(unanswered_since__isnull=False),
            pk=bot_id(),
        ),
        SeenUpdate.objects.filter(state=SeenUpdate.State.FAILED),
        Forward.objects.filter(settled_at=None),
        Forward.objects.filter(state=Forward.State.SET_ASIDE),
        Pace.objects.filter(~Q(paused_by="") | Q(wait_until__gt=now - LATELY)),
        sendable(now),
        lately_settled(now),
        Message.objects.filter(state=Message.State.UNKNOWN),
        Gate.objects.exclude(problem="", failures=0),
        Post.objects.filter(waits_for_opening=True).exclude(obstacle=""),
        awaiting_seal(now),
        Draw.objects.exclude(due_at=None),
        Endpoint.objects.present().exclude(state=Endpoint.State.ACTIVE, failing_since=None),
        Payment.objects.filter(state=Payment.State.REFUND_OWED),
        Payment.objects.filter(state=Payment.State.FOREIGN, paid_at__gt=now - RECENT_CHARGE),
        _a_disk_is_low,
        _the_webhook_is_unwell,
    ]


def _a_disk_is_low() -> bool:
    return health.database_disk_is_full() or any(disk.is_nearly_full for disk in health.disks())


def _the_webhook_is_unwell() -> bool:
    webhook = webhook_of(profile())
    has_failed = webhook.last_error_at and (
        timezone.now() - webhook.last_error_at < updates.RECENT_WEBHOOK_ERROR
    )
    is_elsewhere = webhook.url and not updates.is_ours(webhook.url)
    return bool(has_failed or is_elsewhere or webhook.pending > updates.SMALL_BACKLOG)
