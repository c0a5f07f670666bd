import pytest

from pools.audit import audit
from tests.config.accounts import logged_in
from tests.pools.api.caller import Caller


@pytest.fixture(autouse=True)
def audited(db):
    yield
    assert audit() == []


@pytest.fixture
def ann(telegram):
    return telegram.person(1, "Ann")


@pytest.fixture
def bob(telegram):
    return telegram.person(2, "Bob")


@pytest.fixture
def api():
    return Caller("shop")


@pytest.fixture
def operator():
    return logged_in("olga", "Operator")
