"""Erasing a person: the name goes at once, and what other tables hold of them step by step.

A subject's `privacy.py` adds a function to `AT_ONCE` for a few rows, or a `Trace` for many.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from django.contrib import auth
from django.contrib.sessions.models import Session
from django.db import transaction
from django.utils import timezone

from pools import ledger
from pools.actions import running
from pools.kit import searching
from pools.locks import lock_holder, lock_pools
from pools.models import Event, Holder, LongAction

KIND = LongAction.Kind.ERASURE
ROWS_A_STEP = 1000


@dataclass(frozen=True)
class Trace:
    """A kind of row that holds personal data: how to find a person's ids, and how to blank them."""

    find: Callable[[Holder], Iterable[int]]
    blank: Callable[[Sequence[int]], object]


# These run in the erasure's first transaction. Here and in `Trace.find` the holder is locked, and
# the object still has the name that its row has just lost.
AT_ONCE: list[Callable[[Holder], object]] = []
# The names must stay the same, because an erasure that is under way has stored them.
TRACES: dict[str, Trace] = {}


@transaction.atomic
def start(holder: Holder, actor: str) -> LongAction:
    """The key and the claims stay, so this opens no way to a second slot."""
    holder = lock_holder(holder.key)
    blank = dict.fromkeys(("name", "username", "language", "app_language"), "")
    Holder.objects.filter(pk=holder.pk).update(**blank, erased_at=timezone.now())
    # All their pools are locked together, since locking some now and others later could deadlock.
    described = holder.claims.exclude(source="", ref="", note="", metadata__isnull=True)
    lock_pools(set(described.values_list("pool", flat=True)))
    for erase in AT_ONCE:
        erase(holder)
    # A tag goes too, since an operator may put anything in it.
    described.update(source="", ref="", note="", metadata=None)
    ledger.append([Event(holder=holder, kind=Event.Kind.ERASED, actor=actor)])
    _clear_sessions(holder)
    # The rows are listed now, so that someone who comes back meanwhile keeps what is new.
    rows = [(name, pk) for name, trace in TRACES.items() for pk in trace.find(holder)]
    return running.start(KIND, actor, rows, ROWS_A_STEP, holder=holder)


def _clear_sessions(holder: Holder) -> None:
    """Sessions hold what operators have searched for, and the files that they are importing.

    A search can be any part of a name and a file can be compressed, so all of both are dropped.
    """
    for session in Session.objects.order_by("pk").iterator():
        values = session.get_decoded()
        row = Session.objects.filter(pk=session.pk)
        is_upload = auth.SESSION_KEY not in values
        if is_upload and ("file" in values or str(holder.telegram_id or holder.key) in str(values)):
            row.delete()
        elif values.pop(searching.SESSION_KEY, None):
            row.update(session_data=Session.objects.encode(values))


def _step(action: LongAction) -> bool:
    rows = running.take_batch(action)
    for name, trace in TRACES.items():
        if ids := [pk for kind, pk in rows if kind == name]:
            trace.blank(ids)
    return not action.left


running.PROCEDURES[KIND] = running.Procedure(_step, lambda _: "Their personal data is erased.")
