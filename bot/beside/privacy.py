"""Exporting and erasing the updates that wait for the other bot."""

from collections.abc import Iterable, Sequence

from bot.beside import queue
from bot.beside.models import Forward
from bot.quotes import without_quotes
from pools.actions.erasing import TRACES, Trace
from pools.models import Holder
from pools.personal import SECTIONS, Section, by_telegram_id, spellings_of


def _forwards_of(holder: Holder) -> Iterable[int]:
    return Forward.objects.filter(user_id=holder.telegram_id or 0).values_list("pk", flat=True)


def _drop(ids: Sequence[int]) -> None:
    """News of a payment still goes, as a refund does, and is emptied once it is delivered."""
    theirs = Forward.objects.filter(pk__in=ids)
    queue.drop(theirs.filter(is_payment=False), "The person's data was erased.")
    theirs.update(reply="")


def _forwards_quoting(holder: Holder) -> Iterable[int]:
    if not holder.telegram_id:
        return ()
    waiting = queue.pending() | Forward.objects.filter(state=Forward.State.SET_ASIDE)
    bodies = waiting.exclude(user_id=holder.telegram_id).values_list("pk", "body").iterator()
    words = [word.encode() for word in spellings_of(holder)]
    return [pk for pk, body in bodies if any(word in bytes(body) for word in words)]


def _trim(ids: Sequence[int]) -> None:
    rows = Forward.objects.filter(pk__in=ids).order_by("pk").select_for_update(no_key=True)
    for pk, body in rows.values_list("pk", "body"):
        trimmed = without_quotes(bytes(body).decode(errors="replace"))
        Forward.objects.filter(pk=pk).update(body=trimmed.encode())


SECTIONS["forwarded_updates"] = Section(Forward, by_telegram_id("user_id"))
TRACES["forward"] = Trace(_forwards_of, _drop)
TRACES["quoting forward"] = Trace(_forwards_quoting, _trim)
