"""The pools of the README's examples can be posted and claimed, whatever the zone."""

import shlex
from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import call_command

from config.rehearsal.deployment import PACKAGE_ROOT
from pools.models import Pool

CHANNEL = -1001


def examples():
    lines = (PACKAGE_ROOT / "README.md").read_text().replace("\\\n", " ").splitlines()
    starts = ("dibs createpool ", "dibs announce ")
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith(starts)]


@pytest.mark.parametrize(
    ("zone", "language", "is_near"),
    [
        ("UTC", "en", False),
        ("America/Los_Angeles", "ru", True),
        ("America/Argentina/Buenos_Aires", "de", True),
        ("Asia/Kathmandu", "fa", False),
    ],
)
def test_telegram_takes_them_at_the_first_try(
    dibs, settings, time_machine, zone, language, is_near
):
    """Their dates are years ahead, so they are also tried as if those were next month."""
    settings.TIME_ZONE, settings.DIBS_LANGUAGE = zone, language
    telegram = dibs.telegram
    telegram.add_chat(CHANNEL)
    for arguments in examples():
        if arguments[0] == "announce":
            arguments = [*arguments, f"--chat={CHANNEL}"]
        call_command(*arguments, stdout=StringIO())
    slugs = [arguments[1] for arguments in examples() if arguments[0] == "createpool"]
    # A series names its dates after itself.
    pools = [Pool.objects.filter(slug__startswith=slug).earliest("pk") for slug in slugs]
    assert len(pools) >= 3 and {str(pool.zone) for pool in pools} == {zone}
    if is_near:
        times = (pool.starts_at or pool.closes_at for pool in pools)
        time_machine.move_to(min(filter(None, times)) - timedelta(days=30))

    reader = telegram.person(7, language_code=language)
    for pool in pools:
        call_command("announce", pool.slug, f"--chat={CHANNEL}", stdout=StringIO())
        assert dibs.say(reader, f"/start {pool.slug}")
    assert len(telegram.messages(CHANNEL)) == len(pools)
    assert [call.refusal for call in telegram.calls if not call.accepted] == []
    assert "date_time" in str(telegram.messages(CHANNEL)) or not is_near
