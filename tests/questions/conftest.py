import pytest

from pools.audit import audit
from tests.pools.rig import make_pool
from tests.questions.rig import QUESTIONS


@pytest.fixture
def meetup(dibs):
    yield make_pool(5, "meetup", title="Meetup", questions=QUESTIONS)
    assert audit() == []
