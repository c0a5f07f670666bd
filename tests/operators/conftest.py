import time

import pytest


@pytest.fixture
def clock(time_machine):
    time_machine.move_to(time.time())
    return time_machine
