"""render.yaml and the image's default command, as far as they run without Render or Docker."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import yaml
from django.conf import settings
from django.urls import reverse

from config.environment import Environment, read_environment
from config.rehearsal.processes import LOOPBACK, Process, free_port
from tests.support.waiting import wait_until

pytestmark = pytest.mark.once

ROOT = settings.BASE_DIR
(SERVICE,) = yaml.safe_load((ROOT / "render.yaml").read_text())["services"]
DOCKERFILE = (ROOT / "Dockerfile").read_text()
DIBS_UID = int(re.search(r"--uid (\d+)", DOCKERFILE)[1])
TYPED = {"TELEGRAM_BOT_TOKEN": "4242:sandbox-token", "DIBS_OWNER": "@ann_gives"}
SET_BY_RENDER = {"RENDER_EXTERNAL_URL": "https://dibs-x1y2.onrender.com", "PORT": "10000"}


def value_of(entry):
    if source := entry.get("fromService"):
        assert (source["type"], source["name"]) == (SERVICE["type"], SERVICE["name"])
        return SET_BY_RENDER[source["envVarKey"]]
    return TYPED[entry["key"]] if entry.get("sync") is False else entry["value"]


def command_of(instruction):
    return json.loads(re.search(rf"^{instruction} [^[]*(\[.*)", DOCKERFILE, re.MULTILINE)[1])


def test_the_template_asks_for_two_settings_and_sets_only_what_dibs_reads():
    assert {each["key"] for each in SERVICE["envVars"] if each.get("sync") is False} == set(TYPED)
    assert {each["key"].lower() for each in SERVICE["envVars"]} <= set(Environment.model_fields)


def test_the_templates_settings_load_and_keep_everything_on_its_disk(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    given = {each["key"]: value_of(each) for each in SERVICE["envVars"]}
    monkeypatch.setattr(
        os, "environ", SET_BY_RENDER | given | {"TELEGRAM_API_URL": f"http://{LOOPBACK}"}
    )
    loaded, disk = read_environment(), Path(SERVICE["disk"]["mountPath"]).resolve()
    assert (loaded.data_folder(), loaded.backup_folder().parent) == (disk, disk)
    assert (loaded.public_url.host, loaded.port) == ("dibs-x1y2.onrender.com", "10000")
    assert SERVICE["healthCheckPath"] == reverse("healthz")


@pytest.mark.long
@pytest.mark.skipif(
    os.getuid() != 0 or not shutil.which("setpriv"), reason="needs root and setpriv"
)
def test_the_default_command_on_a_volume_that_root_owns(telegram, tmp_path):
    def is_healthy():
        return not subprocess.run(
            [sys.executable, *command_of("HEALTHCHECK")[1:]], env=env, capture_output=True
        ).returncode

    _, *arguments = (each.replace("0.0.0.0", LOOPBACK) for each in command_of("CMD"))
    command = ["sh", ROOT / "as-dibs.sh", sys.executable, "-m", "config", *arguments]
    # Only root can enter pytest's own folders.
    with tempfile.TemporaryDirectory() as folder:
        volume, secrets = Path(folder), set()
        env = TYPED | {
            "PATH": os.environ["PATH"],
            "PYTHONPATH": str(ROOT),
            "PORT": str(free_port()),
            "DIBS_DATA_DIR": folder,
            "TELEGRAM_BOT_TOKEN": telegram.token,
            "TELEGRAM_API_URL": telegram.url,
        }
        for id in (7, 8):
            up = Process(command, env=env, cwd=volume, log=tmp_path / f"{id}.log")
            try:
                up.wait_output("Dibs is up")
                (person := telegram.person(id)).say("/start")
                wait_until(lambda person=person: person.messages)
                wait_until(lambda: list(volume.glob("backups/dibs-*/dibs.sqlite3")))
                assert is_healthy()
                secrets.add((volume / "secret-key").read_text())
            finally:
                status = up.stop()
            assert status == 0
        assert not is_healthy()
        assert len(secrets) == 1
        assert {path.stat().st_uid for path in (volume, *volume.rglob("*"))} == {DIBS_UID}
