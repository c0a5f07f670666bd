import time

import pytest

from tests.drafts.rig import Phone


@pytest.fixture
def clock(time_machine):
    time_machine.move_to(time.time())
    return time_machine


@pytest.fixture
def phone(dibs, ann, audited):
    """That of an Operator, whose login is op1."""
    return Phone(dibs, ann, "Operator")
