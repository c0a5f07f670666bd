"""The manual's example and its list of names, run as they are printed."""

import re
import textwrap
from pathlib import Path
from pkgutil import resolve_name
from unittest.mock import patch

from bot.routing import ROUTES
from bot.words import phrases
from pools.lifecycle import create_pool

PAGE = (Path(__file__).parents[1] / "docs" / "extending.md").read_text()


def test_the_example_adds_a_command(dibs):
    phrases.all_phrases()
    program = {}
    with patch.dict(ROUTES), patch.dict(phrases._registry):
        for block in re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL):
            exec(textwrap.dedent(block), program)
        program["test_count"](dibs)
        create_pool("gig", "test", capacity=1)
        person = dibs.telegram.person(8, language_code="de")
        dibs.say(person, "/claim gig")
        assert dibs.say(person, "/count")[0]["text"] == "You have 1 slot."


def test_every_name_of_the_interface_exists():
    rows = re.findall(r"^\| (`(?:pools|bot)\..*?) \| (.*) \|$", PAGE, re.MULTILINE)
    assert len(rows) >= 10
    for modules, names in rows:
        for module, listed in zip(modules.split(", "), names.split(";"), strict=True):
            for name in set(re.findall(r"`(\w+)`", listed)) - {"events"}:
                assert resolve_name(f"{module.strip('`')}:{name}") is not None
