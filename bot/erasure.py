"""The bot's part of erasing a person: what they wrote and what they were sent."""

from collections.abc import Sequence
from typing import Any

from bot.models import Contact, Message, SeenUpdate
from bot.outbox.queue import cancel_for_chat
from pools.models import Event


def erase_traces(events: Sequence[Event], **kwargs: Any) -> None:
    """The rows stay, so an erased update still cannot be replayed and a refund is still made."""
    for event in events:
        if event.kind == Event.Kind.ERASED and event.holder and event.holder.telegram_id:
            user_id = event.holder.telegram_id
            Contact.objects.filter(pk=event.holder.pk).update(subscribed=False)
            seen = SeenUpdate.objects.filter(user_id=user_id)
            # Without its payload a failed update cannot be run again.
            seen.filter(state=SeenUpdate.State.FAILED).update(
                state=SeenUpdate.State.IGNORED, outcome="failed, then erased"
            )
            seen.update(payload="", error="")
            cancel_for_chat(user_id, "The person's data was erased.")
            sent_to = Message.objects.filter(chat_id=user_id).exclude(kind=Message.Kind.REFUND)
            sent_to.update(params={}, needs_pointer=False)
