import pytest

from tests.config.accounts import logged_in


@pytest.fixture
def ann(db):
    """A client, logged in as a member of Operator."""
    return logged_in("ann", "Operator")
