"""Faults of Dibs's own in sending. Each is logged and shown, and costs one message at most."""

from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from bot.models import Chore, Message
from pools.kit import jobs
from pools.kit.errors import is_transient

SHOWN_AS = "single sends"
# It begins the error of a message that a mishap has left unsent.
MARK = "Dibs failed on "
# Time for an operator or an alert to notice one that left nothing to mend.
SHOWN_FOR = timedelta(minutes=2)


def report(what: str, error: Exception) -> str:
    """Return the line to keep with the message. A passing error is raised again instead."""
    if is_transient(error):
        raise error
    line = MARK + jobs.log_failure(what, error)
    Chore.show_failure(SHOWN_AS, line)
    return line


@jobs.sweep("send mishaps")
def clear_when_over() -> None:
    shown = Chore.objects.filter(pk=SHOWN_AS, ran_at__lt=timezone.now() - SHOWN_FOR)
    retried = Q(state__in=Message.PENDING, payment__isnull=False)
    left = Message.objects.filter(Q(state=Message.State.FAILED) | retried, error__startswith=MARK)
    if shown.exists() and not left.exists():
        shown.delete()
