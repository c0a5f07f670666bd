"""The commands with which the guides set up their pools work as they are printed."""

import re
import shlex
from pathlib import Path

import pytest

from tests.events.conftest import run

GUIDES = Path(__file__).parents[1] / "docs" / "guides"
SETTING_UP = re.compile(r"^dibs ((?:createpool|createlineup|series) .*)", re.M)


def commands_in(page):
    return SETTING_UP.findall(page.read_text().replace("\\\n", ""))


@pytest.mark.once
@pytest.mark.parametrize(
    "page", [page for page in sorted(GUIDES.iterdir()) if commands_in(page)], ids=lambda p: p.stem
)
def test_a_guides_pools_can_be_made(page, audited, clock, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for command in commands_in(page):
        name, slug, *flags = shlex.split(command)
        if "--codes" in flags:
            Path(flags[flags.index("--codes") + 1]).write_text(f"{slug.upper()}-7Q4M\n")
        assert slug in run(name, slug, *flags)
