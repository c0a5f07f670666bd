import pytest

from tests.bot.beside.rig import OtherBot


@pytest.fixture
def other(dibs, settings):
    with OtherBot(dibs, settings) as bot:
        yield bot
