from django.db.models import Exists, OuterRef

from bot.models import Message
from pools import deadlines
from pools.kit import jobs


@jobs.sweep("clocks", wakes_for=lambda now: [deadlines.stopped_clocks()])
def start_clocks() -> None:
    """An offer or a hold starts to run out once its news has left the queue."""
    # Only the news itself counts: asking for /mine over and over must not keep a clock stopped.
    unsent = Message.objects.filter(claim=OuterRef("pk"), needs_pointer=True, settled_at=None)
    deadlines.start_clocks(deadlines.stopped_clocks().filter(~Exists(unsent)))
