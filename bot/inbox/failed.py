"""Updates whose handler raised: storing them, running them again and dismissing them."""

import threading
import traceback

from django.db import transaction

from bot.inbox import plugins, texts
from bot.inbox.erased import respect_erasure
from bot.inbox.membership import chats_to_ask
from bot.inbox.recording import Answer, Incoming, apply, mark_seen, username_for
from bot.models import Message, SeenUpdate
from bot.outbox.contacts import Contacts
from bot.outbox.queue import enqueue_replies
from bot.outbox.unknown import prove_arrival
from bot.requests import Request
from bot.telegram.updates import parse_update
from bot.turns import Response
from bot.words.voice import Voice
from pools.kit.errors import is_transient
from pools.locks import lock_holder, lock_holders
from pools.models import Holder

State = SeenUpdate.State

ANSWERED_ON_THE_SPOT = ("callback_query", "pre_checkout_query")
TOLD = "a message to their chat was queued"
NOT_TOLD = "not told, as the bot cannot write to them"


def record_failure(incoming: Incoming, trace: str) -> Answer:
    """Store it as failed. If it were refused, Telegram would hold up its chat for a day."""
    with transaction.atomic():
        seen = mark_seen([incoming], State.FAILED)[incoming.update.id]
        if seen.is_new:
            row = SeenUpdate.objects.filter(pk=seen.row_id)
            row.update(error=trace.replace("\0", ""))
            if respect_erasure({seen.row_id: incoming}, _note_sender(incoming)):
                # Without its payload it cannot be run again.
                row.update(state=State.IGNORED, outcome="failed, then erased")
    return incoming.addressed(seen.answer)


def _note_sender(incoming: Incoming) -> list[Holder]:
    """Store who it came from, or an operator could not find a newcomer by name."""
    content = incoming.update.content
    part = content.message or content.callback_query or content.pre_checkout_query
    user = (part and part.sender) or (content.my_chat_member and content.my_chat_member.sender)
    if user and not user.is_bot and user.id > 0:
        try:
            with transaction.atomic():
                names = {Holder.key_of(user.id): (user.name, user.username)}
                return list(lock_holders(names).values())
        except Exception as error:
            # This may be the very step that failed, and the update must be kept all the same.
            if is_transient(error):
                raise
    known = Holder.objects.filter(key=Holder.key_of(incoming.update.user_id or 0))
    return list(known.select_for_update(no_key=True))


def run_again(seen: SeenUpdate) -> bool:
    """Return False if it was settled already, or failed again. Its `error` then says why."""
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
            plugins.new_membership_checker().ask(chats, incoming.request, asked.set)
            asked.wait()
        # The answer to a press is passed on in words, so it must not be a link to the bot.
        username = "" if request and request.is_press else username_for([incoming])
        with transaction.atomic():
            # The row count decides, so two operators cannot both run it.
            if not still_failed.update(state=State.HANDLED, error=""):
                return False
            response = apply({seen.pk: incoming}, username)[seen.pk]
            prove_arrival([request.sighting] if request and request.sighting else [])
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
        text = voice.message(texts.PRESS, answer=(response.answer or {}).get("text", ""))
    else:
        text = voice.message(texts.CHECKOUT)
    enqueue_replies(
        [Message(chat_id=request.user.id, kind=Message.Kind.REPLY, params=text.params())]
    )
    return TOLD


def dismiss(seen: SeenUpdate, actor: str) -> bool:
    still_failed = SeenUpdate.objects.filter(pk=seen.pk, state=State.FAILED)
    return bool(still_failed.update(state=State.IGNORED, outcome=f"dismissed by {actor}"[:200]))
