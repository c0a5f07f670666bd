import threading

import pytest

from bot.sandbox import Sandbox
from tests.bot.sandbox.rig import Client, Hook
from tests.support.conformance import check_update


@pytest.fixture(autouse=True)
def every_call_conforms(unchecked_calls):
    """These tests make wrong calls on purpose, and none of their calls is made by Dibs."""
    yield
    unchecked_calls.clear()


@pytest.fixture
def sandbox():
    with Sandbox() as sandbox:
        sandbox.retry_scale = 0.001
        yield sandbox


@pytest.fixture
def api(sandbox):
    client = Client(sandbox)
    with client.http:
        yield client


@pytest.fixture
def hook():
    with Hook() as hook:
        threading.Thread(target=hook.serve_forever, args=(0.005,)).start()
        yield hook
        hook.shutdown()
    for update in hook.updates:
        check_update(update)
