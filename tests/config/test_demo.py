"""The settings of the demo, which `up` runs when it has no token."""

import pytest

from config.rehearsal import playground
from tests.support.driver import buttons


@pytest.mark.parametrize(("own", "zone"), [("", "America/Los_Angeles"), ("UTC", "UTC")])
def test_it_runs_in_an_awkward_zone_unless_one_is_set(settings, tmp_path, monkeypatch, own, zone):
    settings.DATA_DIR = tmp_path
    monkeypatch.setenv("TIME_ZONE", own)
    with playground.running(0, ""):
        lines = (tmp_path / "sandbox" / playground.ENV_FILE).read_text().splitlines()
    assert f"TIME_ZONE={zone}" in lines


def test_its_lineup_gives_one_workshop_and_offers_a_switch(dibs, ann):
    playground.create_demos()
    (card,) = dibs.say(ann, f"/start {playground.DEMO_LINEUP}")
    assert list(buttons(card)) == ["Pottery", "Printing", "Weaving"]
    for option in ("Pottery", "Weaving"):
        dibs.press(ann, buttons(card)[option], card)
    assert "Switch from Pottery" in buttons(ann.messages[-1])
