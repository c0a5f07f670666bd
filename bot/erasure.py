"""The bot's part of erasing a person: what they wrote and what they were sent.

The rows stay, so an erased update still cannot be replayed and a refund is still made.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from bot.beside import queue as forwards
from bot.chat import menu
from bot.gates.models import Gate, KeptClaim
from bot.models import Contact, Message, SeenUpdate
from bot.outbox.queue import cancel_for_chat
from pools.actions.erasing import TRACES, Trace
from pools.models import Event, Holder


def erase_traces(events: Sequence[Event], **kwargs: Any) -> None:
    """What cannot wait for the erasure's steps: nothing more is sent to the person.

    Their updates must wait, because those are locked before holders.
    """
    for event in events:
        if event.kind == Event.Kind.ERASED and event.holder and event.holder.telegram_id:
            user_id = event.holder.telegram_id
            Contact.objects.filter(pk=event.holder.pk).update(subscribed=False)
            KeptClaim.objects.filter(holder=event.holder).delete()
            Gate.objects.filter(failed_for=user_id).update(failed_for=None)
            cancel_for_chat(user_id, "The person's data was erased.")
            unknown = Message.objects.filter(chat_id=user_id, state=Message.State.UNKNOWN)
            unknown.update(needs_pointer=False)
            # The holder was read before the erasure. Their chat's menu goes with their choice.
            if event.holder.language:
                menu.follow_choice(event.holder)


def _updates_of(holder: Holder) -> Iterable[int]:
    return SeenUpdate.objects.filter(user_id=holder.telegram_id or 0).values_list("pk", flat=True)


def _messages_to(holder: Holder) -> Iterable[int]:
    sent = Message.objects.filter(chat_id=holder.telegram_id or 0)
    return sent.exclude(kind=Message.Kind.REFUND).values_list("pk", flat=True)


def _forwards_of(holder: Holder) -> Iterable[int]:
    return forwards.of_person(holder.telegram_id or 0).values_list("pk", flat=True)


def _blank_updates(ids: Sequence[int]) -> None:
    seen = SeenUpdate.objects.filter(pk__in=ids)
    # Without its payload a failed update cannot be run again.
    seen.filter(state=SeenUpdate.State.FAILED).update(
        state=SeenUpdate.State.IGNORED, outcome="failed, then erased"
    )
    seen.update(payload="", error="")


TRACES["update"] = Trace(_updates_of, _blank_updates)
TRACES["forward"] = Trace(_forwards_of, forwards.erase)
TRACES["message"] = Trace(
    _messages_to,
    lambda ids: Message.objects.filter(pk__in=ids).update(params={}, needs_pointer=False),
)
