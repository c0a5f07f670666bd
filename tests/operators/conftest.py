import time

import pytest

from tests.bot.conftest import ann, bob  # noqa: F401


@pytest.fixture
def clock(time_machine):
    time_machine.move_to(time.time())
    return time_machine
