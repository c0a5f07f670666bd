import pytest

from tests.config.accounts import logged_in


@pytest.fixture
def ann(audited):
    """An Operator's client. Whatever she does must leave a clean audit."""
    return logged_in("ann", "Operator")
