from contextlib import ExitStack
from datetime import timedelta

import pytest
from django.utils import timezone

from pools.webhooks import endpoints
from tests.webhooks.receiver import Receiver


@pytest.fixture
def listen(settings):
    """Starts a receiver. With its `endpoint`, unless `register` is false."""
    settings.DIBS_PRIVATE_ENDPOINTS = True
    with ExitStack() as stack:

        def start(answer=lambda call: 204, *, register=True, certificate=None, **fields):
            receiver = stack.enter_context(Receiver(answer, certificate))
            receiver.endpoint = register and endpoints.add(receiver.url, **fields)
            return receiver

        yield start


@pytest.fixture
def later(time_machine):
    """The clock stands, until this moves it on."""
    time_machine.move_to(timezone.now(), tick=False)
    return lambda **span: time_machine.shift(timedelta(**span))
