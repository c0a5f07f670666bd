import pytest
import time_machine
from django.utils import timezone

from tests.config.accounts import account
from tests.logins.rig import by_password, enrol


@pytest.fixture
def clock():
    with time_machine.travel(timezone.now(), tick=False) as traveller:
        yield traveller


@pytest.fixture
def ann(db):
    return account("ann", "Operator")


@pytest.fixture
def laptop(ann, clock):
    return by_password()


@pytest.fixture
def phone(laptop, clock):
    """Ann has set it up from her laptop, and the code that she used for that is past."""
    enrolled = enrol(laptop)
    clock.shift(90)
    return enrolled
