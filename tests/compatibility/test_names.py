"""Every command, flag, setting, route and task of the latest release is still there."""

from pathlib import Path

import pytest

from tests.compatibility import surface

RELEASED = surface.read_listing(Path(__file__).with_name("released.txt"))


@pytest.mark.parametrize("kind", surface.LISTS)
def test_nothing_is_missing_among(kind):
    released = {word for word in RELEASED[kind] if not word.endswith("!")}
    assert released
    assert released - set(surface.LISTS[kind]()) == set()


def test_no_released_command_requires_more_than_it_did():
    released = set(RELEASED["commands"])
    required = {word for word in surface.commands() if word.endswith("!")}
    assert {word for word in required if word.partition(":")[0] in released} <= released
