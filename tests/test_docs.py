"""The manual points only at what exists, and leaves out no command."""

import re
from pathlib import Path

import pytest
from django.core.management import get_commands

pytestmark = pytest.mark.once

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_paths_lead_somewhere(page):
    text = page.read_text()
    links = re.findall(r'(?:\]\(|src=")(?!https?:)([^)"#]+)', text)
    paths = re.findall(r"`((?:bot|config|pools|tests)/[\w/]+\.py)`", text)
    targets = [page.parent / link for link in links] + [ROOT / path for path in paths]
    assert [target for target in targets if not target.exists()] == []


def test_every_command_is_in_the_reference():
    ours = {name for name, app in get_commands().items() if app in ("bot", "config", "pools")}
    listed = re.findall(r"(?:^\| `|^dibs )([a-z]+)", (ROOT / "docs/commands.md").read_text(), re.M)
    assert ours == set(listed)
