"""Faults of Dibs's own in sending. Each is logged and shown, and costs one message at most."""

from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from bot.models import Chore, Message
from pools.kit import jobs
from pools.kit.errors import is_transient

SHOWN_AS = "single sends"
# The error of a message that such a fault has left unsent begins with this.
ERROR_PREFIX = "Dibs failed on "
# A fault that left nothing to mend is still shown this long, so that somebody can notice it.
SHOWN_FOR = timedelta(minutes=2)


def report(what: str, error: Exception) -> str:
    """Return the error to store with the message. A transient one is raised again instead."""
    if is_transient(error):
        raise error
    line = ERROR_PREFIX + jobs.log_failure(what, error)
    Chore.show_failure(SHOWN_AS, line)
    return line


@jobs.sweep("send mishaps", wakes_for=lambda now: [Chore.objects.filter(pk=SHOWN_AS)])
def clear_when_over() -> None:
    shown = Chore.objects.filter(pk=SHOWN_AS, ran_at__lt=timezone.now() - SHOWN_FOR)
    retried = Q(state__in=Message.PENDING, payment__isnull=False)
    left = Message.objects.filter(
        Q(state=Message.State.FAILED) | retried, error__startswith=ERROR_PREFIX
    )
    if shown.exists() and not left.exists():
        shown.delete()
