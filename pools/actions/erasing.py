"""Erasing a person: the name goes at once, and what other tables hold of them step by step."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from django.db import transaction
from django.utils import timezone

from pools import ledger
from pools.actions import running
from pools.links.erasing import forget_links
from pools.locks import lock_holder
from pools.models import Event, Holder, LongAction
from pools.questions import answering
from pools.questions.models import Answer
from pools.webhooks import retention

KIND = LongAction.Kind.ERASURE
ROWS_A_STEP = 1000


@dataclass(frozen=True)
class Trace:
    """A kind of row that holds personal data."""

    find: Callable[[Holder], Iterable[int]]
    blank: Callable[[Sequence[int]], object]


# An app adds its own, under names that stay the same: an erasure under way has stored them.
TRACES: dict[str, Trace] = {
    "webhook reply": Trace(retention.replies_about, retention.blank_replies),
    "api reply": Trace(answering.replies_about, answering.blank_replies),
}


@transaction.atomic
def start(holder: Holder, actor: str) -> LongAction:
    """The key and the claims stay, so this opens no way to a second slot."""
    holder = lock_holder(holder.key)
    blank = dict.fromkeys(("name", "username", "language", "app_language"), "")
    Holder.objects.filter(pk=holder.pk).update(**blank, erased_at=timezone.now())
    forget_links(holder)
    Answer.objects.filter(claim__holder=holder).delete()
    ledger.append([Event(holder=holder, kind=Event.Kind.ERASED, actor=actor)])
    # Listed now, so that someone who comes back meanwhile keeps what is new.
    rows = [(name, pk) for name, trace in TRACES.items() for pk in trace.find(holder)]
    return running.start(KIND, actor, rows, ROWS_A_STEP, holder=holder)


def _step(action: LongAction) -> bool:
    rows = running.take_batch(action)
    for name, trace in TRACES.items():
        trace.blank([pk for kind, pk in rows if kind == name])
    return not action.left


running.PROCEDURES[KIND] = running.Procedure(_step, lambda _: "Their personal data is erased.")
