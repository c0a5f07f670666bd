"""Making a restored backup safe. It has forgotten what happened since, and would do it again."""

from django.contrib.sessions.models import Session
from django.db import connection, transaction
from django.db.models import Exists, Max, OuterRef, QuerySet
from django.utils import timezone
from django_otp.plugins.otp_static.models import StaticToken

from bot.beside import queue as forwards
from bot.broadcasts import running as broadcasts
from bot.broadcasts.models import Broadcast
from bot.drafts.models import Draft
from bot.events import restoring as events
from bot.models import Attempt, Message
from bot.operators.models import OperatorLink
from bot.outbox import pacing
from bot.posts.models import Post
from config.models import RestoreStep
from pools.actions import running
from pools.codes.restoring import doubt_codes
from pools.deadlines import stop_clocks
from pools.draws import restoring as draws
from pools.feed import positions
from pools.lifecycle import change_pool
from pools.links.models import PersonalLink
from pools.locks import lock_pools
from pools.models import Claim, Code, Event, LongAction, Payment, Pool
from pools.receipts import restoring as receipts
from pools.receipts.models import Receipt
from pools.webhooks import endpoints
from pools.webhooks.models import Endpoint

ACTOR = "afterrestore"
MAYBE_SENT = "Restored from a backup. It may have been sent after the backup was made."
# More ids than any table gives out between two backups.
IDS_SKIPPED = 1_000_000

State = Message.State


@transaction.atomic
def freeze() -> list[Post]:
    """Stop all that gives out or sends, and return the posts that will now not be made."""
    _skip_lost_ids()
    # This comes before anything opens a pool, which would let its overdue holds lapse.
    receipts.prolong_holds()
    events.catch_up()
    _pause_pools()
    # A priced pool waits for reconciliation: its offers and holds may have been paid for.
    doubt_codes_of(Pool.objects.filter(price_stars=0))
    pacing.pause_sending(ACTOR)
    for broadcast in Broadcast.objects.filter(state=Broadcast.State.RUNNING):
        broadcasts.pause(broadcast)
    # Since the backup, any of these may have been used up, or ended because a phone was lost.
    for logins in (Session, StaticToken, OperatorLink):
        logins.objects.all().delete()
    # A draft may have been published since, with its codes.
    Draft.objects.all().delete()
    doubt_messages()
    forwards.doubt_all()
    for endpoint in Endpoint.objects.present().order_by("pk"):
        endpoints.pause(endpoint, Endpoint.Pause.RESTORED)
    positions.skip_lost_positions()
    pending = Post.objects.filter(waits_for_opening=True)
    posts = list(pending.select_related("pool").order_by("pk"))
    pending.update(waits_for_opening=False)
    return posts


def finish_actions() -> None:
    """They may have gone on since the backup, so the messages that they queue are unknown too."""
    for action in LongAction.objects.running().order_by("pk"):
        running.finish(action)


def add_steps(texts: list[str]) -> None:
    """A second run finds less to report, so the unfinished steps of the first are kept."""
    RestoreStep.objects.exclude(done_at=None).delete()
    listed = set(RestoreStep.objects.values_list("text", flat=True))
    RestoreStep.objects.bulk_create(RestoreStep(text=text) for text in texts if text not in listed)


def doubt_codes_of(pools: QuerySet[Pool]) -> None:
    # A giveaway can have codes for only some of its prizes, so `uses_codes` does not tell.
    for pool in pools.filter(Exists(Code.objects.filter(pool=OuterRef("pk")))).order_by("pk"):
        doubt_codes(pool, ACTOR)


@transaction.atomic
def doubt_messages() -> int:
    """Make every waiting message unknown, but for those that are safe to repeat."""
    now = timezone.now()
    in_flight = Attempt.objects.filter(result=Attempt.Result.IN_FLIGHT)
    in_flight.update(result=Attempt.Result.UNKNOWN, error=MAYBE_SENT, busy_until=now)
    sending = Message.objects.filter(state=State.SENDING)
    sending.filter(kind__in=Message.REPEATABLE).update(state=State.QUEUED)
    waiting = Message.objects.filter(state__in=Message.PENDING).exclude(kind__in=Message.REPEATABLE)
    waiting.update(state=State.UNKNOWN, error=MAYBE_SENT, settled_at=now)
    # The note that points a person to /mine may also have been sent since the backup.
    unknown = Message.objects.filter(state=State.UNKNOWN)
    unknown.filter(needs_pointer=True).update(needs_pointer=False)
    return unknown.filter(error=MAYBE_SENT).count()


def _skip_lost_ids() -> None:
    """Other programs still hold the ids of forgotten rows, which must not come to mean new rows.

    Going by the clock also keeps clear of the ids that followed an earlier restore of this backup.
    """
    clock = int(timezone.now().timestamp())
    with connection.cursor() as cursor:
        for model in (Claim, Event, Payment, PersonalLink, Receipt):
            table = model._meta.db_table
            highest = model._base_manager.aggregate(id=Max("pk", default=0))["id"]
            last = max(highest + IDS_SKIPPED, clock)
            if connection.vendor == "sqlite":
                cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
                cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, last])
            else:
                cursor.execute("SELECT pg_get_serial_sequence(%s, 'id')", [table])
                cursor.execute(f"ALTER SEQUENCE {cursor.fetchone()[0]} RESTART WITH {last + 1}")


def _pause_pools() -> None:
    # A closed pool with nobody in line gives nothing out.
    in_line = Claim.objects.filter(state=Claim.State.WAITING).values("pool")
    giving = Pool.objects.unclosed() | Pool.objects.filter(pk__in=in_line, called_off_at=None)
    lock_pools(list(Pool.objects.values_list("pk", flat=True)))
    # The clocks stop first, because any change to a pool lapses its overdue holds, and those may
    # have been paid for. The sweep starts the clocks again, which would cut a prolonged hold short.
    timed = Claim.objects.filter(state__in=Claim.TIMED)
    stop_clocks(list(timed.exclude(pk__in=receipts.unsettled())))
    for pool in giving.filter(paused=False).order_by("pk"):
        change_pool(pool, ACTOR, paused=True)
    for pool in draws.unfinished():
        draws.hold(pool, ACTOR)
