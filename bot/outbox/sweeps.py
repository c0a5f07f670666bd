"""What the passing of time changes. Each sweep is quick, and safe to run in many places at once."""

from django.db.models import Exists, OuterRef

from bot.models import Message
from bot.outbox import broadcasts, posts, settling, unknown
from pools import deadlines


def start_clocks() -> None:
    """An offer or a hold starts to run out once its news has left the queue."""
    # Only the news itself counts: asking for /mine over and over must not keep a clock stopped.
    unsent = Message.objects.filter(claim=OuterRef("pk"), needs_pointer=True, settled_at=None)
    deadlines.start_clocks(deadlines.stopped_clocks().filter(~Exists(unsent)))


SWEEPS = (
    settling.expire_leases,
    start_clocks,
    deadlines.lapse_overdue,
    unknown.send_pointers,
    posts.post_opened_pools,
    posts.refresh_posts,
    broadcasts.advance_all,
)
