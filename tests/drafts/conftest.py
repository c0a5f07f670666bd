import time

import pytest

from tests.drafts.rig import Phone


@pytest.fixture
def phone(dibs, ann, audited):
    """An Operator's, who has added the bot to the channel News."""
    phone = Phone(dibs, ann, "Operator")
    phone.add_channel()
    return phone


@pytest.fixture
def clock(time_machine):
    time_machine.move_to(time.time())
    return time_machine
