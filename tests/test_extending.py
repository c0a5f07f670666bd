"""The manual's example and its list of names, run as they are printed."""

import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path
from pkgutil import resolve_name
from unittest.mock import patch

import pytest

from bot.routing import ROUTES
from bot.words import phrases
from pools.kit import jobs
from pools.lifecycle import create_pool

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs/development/extending.md").read_text()


def test_the_example_adds_a_command(dibs):
    phrases.all_phrases()
    jobs.sweeps()
    program = {}
    with patch.dict(ROUTES), patch.dict(phrases._registry), patch.dict(jobs._jobs):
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


@pytest.mark.sqlite
def test_the_example_adds_a_setting_by_editing_at_most_four_files(deployment, tmp_path):
    """It is made in a copy of the source, whose commands are then run."""
    copy = tmp_path / "source"
    for folder in ("bot", "config", "pools", "templates"):
        shutil.copytree(ROOT / folder, copy / folder)
    edits = re.findall(r"```diff\n--- (\S+)\n(.*?)```", PAGE, re.DOTALL)
    for path, lines in edits:
        before, after = (
            "".join(line[1:] for line in lines.splitlines(keepends=True) if line[0] != sign)
            for sign in "+-"
        )
        text = (copy / path).read_text()
        assert text.count(before) == 1, path
        (copy / path).write_text(text.replace(before, after))
    script = """
import io, django; django.setup()
from django.contrib.auth.models import User
from django.core.management import call_command
from django.test import Client
from django.test.utils import setup_test_environment
from pools import claiming, lifecycle
from pools.api.serializers import PoolSerializer
setup_test_environment()
make = "createpool t --capacity 9 --max-party 4 --min-party 2"
for line in ("makemigrations pools", "migrate", make):
    call_command(*line.split(), stdout=io.StringIO())
pool = lifecycle.copy_pool(lifecycle.find_pool("t"), "next", "test")
(client := Client()).force_login(User.objects.create_superuser("ada"))
print(
    [bool(claiming.claim_slot(pool, "ann", "test", party).claim) for party in (1, 2)],
    PoolSerializer(pool).data["min_party"],
    'name="min_party" value="2"' in client.get(f"/admin/pools/pool/{pool.pk}/change/").text,
)
"""
    env = deployment.env | {"PYTHONPATH": str(copy), "DJANGO_SETTINGS_MODULE": "config.settings"}
    run = subprocess.run(
        [sys.executable, "-c", script], cwd=copy, env=env, capture_output=True, text=True
    )
    assert run.stdout.splitlines()[-1:] == ["[False, True] 2 True"], run.stderr
    now, before = (len(list(each.glob("pools/migrations/*.py"))) for each in (copy, ROOT))
    assert len({path for path, _ in edits}) + now - before <= 4
