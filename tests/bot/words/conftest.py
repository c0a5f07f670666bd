import pytest

from bot.words import overrides


@pytest.fixture(autouse=True)
def no_words_are_left_behind():
    """A test's rows are rolled back, which the process's copy of them would not notice at once."""
    yield
    overrides.forget()
