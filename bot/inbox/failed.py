"""Settling updates whose handler raised."""

import threading
import traceback

from django.db import transaction

from bot.inbox.gate import Gatekeeper, chats_to_ask
from bot.inbox.recording import Incoming, apply, username_for
from bot.models import SeenUpdate
from bot.telegram.updates import parse_update

State = SeenUpdate.State


def run_again(seen: SeenUpdate) -> bool:
    """False if it failed again, which its `error` then explains, or was settled already."""
    still_failed = SeenUpdate.objects.filter(pk=seen.pk, state=State.FAILED)
    try:
        incoming = Incoming(parse_update(seen.payload.encode()))
        incoming.read()
        if (chat := chats_to_ask([incoming])[0]) and incoming.request:
            asked = threading.Event()
            Gatekeeper().ask(chat, incoming.request, asked.set)
            asked.wait()
        username = username_for([incoming])
        with transaction.atomic():
            # The row count decides, so two operators cannot both run it.
            if not still_failed.update(state=State.HANDLED, error=""):
                return False
            apply({seen.pk: incoming}, username)
    except Exception:
        still_failed.update(error=traceback.format_exc().replace("\0", ""))
        return False
    return True


def dismiss(seen: SeenUpdate, actor: str) -> bool:
    still_failed = SeenUpdate.objects.filter(pk=seen.pk, state=State.FAILED)
    return bool(still_failed.update(state=State.IGNORED, outcome=f"dismissed by {actor}"[:200]))
