from datetime import UTC, datetime

import pytest

from pools.audit import audit


@pytest.fixture
def audited(db):
    """The database, which the test must leave with a clean audit."""
    yield
    assert audit() == []


@pytest.fixture
def clock(time_machine):
    """Stands at noon UTC on 1 March 2027 until `shift` moves it by some seconds."""
    time_machine.move_to(datetime(2027, 3, 1, 12, tzinfo=UTC), tick=False)
    return time_machine
