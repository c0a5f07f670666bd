import pytest
import time_machine
from django.utils import timezone

from bot.models import Message
from bot.outbox.queue import enqueue_one


@pytest.fixture
def queue(dibs):
    """Queues a text for a chat that the sandbox will accept it in."""

    def add(chat_id=7, kind="reply", text="hi", **fields):
        if chat_id > 0:
            dibs.telegram.person(chat_id, started=True)
        return enqueue_one(Message(chat_id=chat_id, kind=kind, params={"text": text}, **fields))

    return add


@pytest.fixture
def clock():
    with time_machine.travel(timezone.now()) as traveller:
        yield traveller
