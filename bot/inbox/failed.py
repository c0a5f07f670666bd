"""Settling updates whose handler raised."""

import threading
import traceback

from django.db import transaction

from bot.claims.texts import late
from bot.contacts import Contacts
from bot.inbox.gate import Gatekeeper, chats_to_ask
from bot.inbox.recording import Incoming, apply, username_for
from bot.models import Message, SeenUpdate
from bot.outbox.queue import enqueue_replies
from bot.requests import Request
from bot.telegram.updates import parse_update
from bot.turns import Response
from bot.words.voice import Voice
from pools.locks import lock_holder
from pools.models import Holder

State = SeenUpdate.State

ANSWERED_ON_THE_SPOT = ("callback_query", "pre_checkout_query")
TOLD = "a message to their chat was queued"
NOT_TOLD = "not told, as the bot cannot write to them"


def run_again(seen: SeenUpdate) -> bool:
    """False if it failed again, which its `error` then explains, or was settled already."""
    still_failed = SeenUpdate.objects.filter(pk=seen.pk, state=State.FAILED)
    try:
        incoming = Incoming(parse_update(seen.payload.encode()), arrived_at=seen.received_at)
        incoming.read()
        request = incoming.request
        if incoming.update.content.pre_checkout_query:
            # Telegram cancelled the payment after ten seconds. Handling it would prolong the hold.
            incoming.request, incoming.why_ignored = None, "checkout: too late to approve"
        if (chats := chats_to_ask([incoming])[0]) and incoming.request:
            asked = threading.Event()
            Gatekeeper().ask(chats, incoming.request, asked.set)
            asked.wait()
        # The answer to a press is passed on in words, so it must not be a link to the bot.
        username = "" if request and request.is_press else username_for([incoming])
        with transaction.atomic():
            # The row count decides, so two operators cannot both run it.
            if not still_failed.update(state=State.HANDLED, error=""):
                return False
            response = apply({seen.pk: incoming}, username)[seen.pk]
            if request and seen.kind in ANSWERED_ON_THE_SPOT and not response.hand_on:
                outcome = f"{response.outcome[:150]}; {_tell_late(request, response)}"
                SeenUpdate.objects.filter(pk=seen.pk).update(answer=None, outcome=outcome)
    except Exception:
        still_failed.update(error=traceback.format_exc().replace("\0", ""))
        return False
    return True


def _tell_late(request: Request, response: Response) -> str:
    """Telegram no longer takes the answer, so it goes to their chat. Returns a note of that."""
    holder = lock_holder(Holder.key_of(request.user.id))
    if not Contacts([holder]).is_reachable(holder):
        return NOT_TOLD
    voice = Voice.to(holder)
    if request.is_press:
        text = voice.message(late.PRESS, answer=(response.answer or {}).get("text", ""))
    else:
        text = voice.message(late.CHECKOUT)
    enqueue_replies(
        [Message(chat_id=request.user.id, kind=Message.Kind.REPLY, params=text.params())]
    )
    return TOLD


def dismiss(seen: SeenUpdate, actor: str) -> bool:
    still_failed = SeenUpdate.objects.filter(pk=seen.pk, state=State.FAILED)
    return bool(still_failed.update(state=State.IGNORED, outcome=f"dismissed by {actor}"[:200]))
