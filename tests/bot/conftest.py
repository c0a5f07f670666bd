import time

import pytest

from pools.audit import audit
from tests.bot.shop import Shop


@pytest.fixture
def shop(dibs, time_machine):
    """The clock runs on, and `time_machine.shift` moves it ahead."""
    time_machine.move_to(time.time())
    yield Shop(dibs)
    assert audit() == []


@pytest.fixture
def ann(telegram):
    return telegram.person(1, "Ann")


@pytest.fixture
def bob(telegram):
    return telegram.person(2, "Bob")
