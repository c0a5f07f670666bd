import pytest

from tests.pools.api.caller import Caller


@pytest.fixture
def api(db):
    return Caller("shop")


@pytest.fixture
def reader(db):
    return Caller("dashboard", read_only=True)
