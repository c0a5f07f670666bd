"""The machinery's part of erasing a person: what they wrote and what they were sent.

The rows stay, so an erased update still cannot be replayed and a refund is still made.
"""

from collections.abc import Iterable, Sequence

from django.db.models import Q

from bot.models import Contact, Message, SeenUpdate
from bot.outbox.queue import cancel_for_chat
from bot.quotes import without_quotes
from pools.actions.erasing import AT_ONCE, TRACES, Trace
from pools.models import Holder
from pools.personal import mentioning

State = SeenUpdate.State


def _stop_sending(holder: Holder) -> None:
    """This cannot wait for the erasure's steps. Updates must, being locked before holders."""
    if user_id := holder.telegram_id:
        Contact.objects.filter(pk=holder.pk).update(subscribed=False)
        cancel_for_chat(user_id, "The person's data was erased.")
        unknown = Message.objects.filter(chat_id=user_id, state=Message.State.UNKNOWN)
        unknown.update(needs_pointer=False)


def _updates_of(holder: Holder) -> Iterable[int]:
    return SeenUpdate.objects.filter(user_id=holder.telegram_id or 0).values_list("pk", flat=True)


def _blank_updates(ids: Sequence[int]) -> None:
    seen = SeenUpdate.objects.filter(pk__in=ids)
    # Without its payload a failed update cannot be run again.
    seen.filter(state=State.FAILED).update(state=State.IGNORED, outcome="failed, then erased")
    seen.update(payload="", error="")
    # A pop-up can repeat an answer of theirs. A checkout's approval must stay, for a redelivery.
    seen.exclude(kind="pre_checkout_query").exclude(answer=None).update(answer=None)


def _updates_quoting(holder: Holder) -> Iterable[int]:
    """Failed updates are stored whole, and so were all updates in earlier versions of Dibs.

    A post may list them under an earlier name, so every failed press is trimmed too.
    """
    if not holder.telegram_id:
        return ()
    quoting = mentioning(holder, "payload") | Q(state=State.FAILED, kind="callback_query")
    others = SeenUpdate.objects.exclude(user_id=holder.telegram_id)
    return others.filter(quoting).values_list("pk", flat=True)


def _trim_updates(ids: Sequence[int]) -> None:
    seen = SeenUpdate.objects.filter(pk__in=ids).order_by("pk").select_for_update(no_key=True)
    for pk, payload in seen.values_list("pk", "payload"):
        if (trimmed := without_quotes(payload)) != payload:
            SeenUpdate.objects.filter(pk=pk).update(payload=trimmed)


def _messages_to(holder: Holder) -> Iterable[int]:
    sent = Message.objects.filter(chat_id=holder.telegram_id or 0)
    return sent.exclude(kind=Message.Kind.REFUND).values_list("pk", flat=True)


AT_ONCE.append(_stop_sending)
TRACES["update"] = Trace(_updates_of, _blank_updates)
TRACES["quoting update"] = Trace(_updates_quoting, _trim_updates)
TRACES["message"] = Trace(
    _messages_to,
    lambda ids: Message.objects.filter(pk__in=ids).update(params={}, needs_pointer=False),
)
