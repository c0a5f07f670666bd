"""The manual points only at what exists, and leaves out no command, warning or reason."""

import re
from pathlib import Path

import pytest
from django.core.management import get_commands

from pools.payments.charges import WhyRefunded
from tests.config.test_troubles import keys_in_the_source

pytestmark = pytest.mark.once

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_and_paths_lead_somewhere(page):
    text = page.read_text()
    links = re.findall(r'(?:\]\(|src=")(?!https?:)([^)"#]+)', text)
    paths = re.findall(r"`((?:bot|config|pools|tests)/[\w/]+\.py)`", text)
    targets = [page.parent / link for link in links] + [ROOT / path for path in paths]
    assert [target for target in targets if not target.exists()] == []


def anchors_of(page):
    """As GitHub makes them from the headings. A comment in a block of code is no heading."""
    prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)
    headings = re.findall(r"^#+ (.+)", prose, re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_anchors_lead_to_a_heading(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)\)", page.read_text())
    lost = [(to, at) for to, at in links if at not in anchors_of(page.parent / (to or page.name))]
    assert lost == []


def test_every_command_is_in_the_reference():
    ours = {name for name, app in get_commands().items() if app in ("bot", "config", "pools")}
    listed = re.findall(
        r"(?:^\| `|^dibs )([a-z]+)", (ROOT / "docs/reference/commands.md").read_text(), re.M
    )
    assert ours == set(listed)


def names_in_tables(page, heading):
    """What the first column has in backticks, down to the next heading of this rank."""
    section = (ROOT / "docs" / page).read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return set(re.findall(r"`(\w+)", " ".join(re.findall(r"^\| (.+?) \|", section, re.M))))


def test_every_warning_is_in_the_table():
    assert names_in_tables("operating/monitoring.md", "Warnings") == set(keys_in_the_source())


def test_every_reason_for_a_refund_is_in_the_table():
    listed = names_in_tables("reference/payments.md", "What becomes of a payment")
    assert listed == {*WhyRefunded, "released"}


def test_every_page_is_in_the_readmes_table():
    readme = (ROOT / "README.md").read_text()
    pages = [str(page.relative_to(ROOT)) for page in PAGES[1:]]
    assert [page for page in pages if f"]({page})" not in readme] == []
