"""The settings of the demo, which `up` runs when it has no token."""

import pytest

from config.rehearsal import playground


@pytest.mark.parametrize(("own", "zone"), [("", "America/Los_Angeles"), ("UTC", "UTC")])
def test_it_runs_in_an_awkward_zone_unless_one_is_set(settings, tmp_path, monkeypatch, own, zone):
    settings.DATA_DIR = tmp_path
    monkeypatch.setenv("TIME_ZONE", own)
    with playground.running(0, ""):
        lines = (tmp_path / "sandbox" / playground.ENV_FILE).read_text().splitlines()
    assert f"TIME_ZONE={zone}" in lines
