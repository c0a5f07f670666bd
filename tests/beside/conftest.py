import pytest

from tests.beside.rig import OtherBot


@pytest.fixture
def other(dibs, settings):
    with OtherBot(dibs, settings) as bot:
        yield bot
