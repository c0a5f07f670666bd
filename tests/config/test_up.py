"""`up` and `setwebhook`. tests/shipping/test_install.py walks through `up` in a browser."""

import json
import re
import shutil
import signal
import socket
from io import StringIO
from pathlib import Path

import httpx
import pytest
from django.core.management import CommandError, call_command

from bot.sandbox.page import CHANNEL_ID
from bot.telegram.client import fetch
from bot.telegram.updates import KINDS
from config.rehearsal import playground
from config.rehearsal.processes import LOOPBACK, free_port, refusing_port
from config.rehearsal.queries import read_past
from tests.support.waiting import wait_until


@pytest.fixture
def bot(deployment, telegram):
    deployment.env["TELEGRAM_API_URL"] = telegram.url
    return deployment


def up(deployment, port, *flags):
    process = deployment.start("up", f"--port={port}", *flags)
    process.wait_ready(lambda: "Dibs is up" in process.output)
    return process


def left_running(deployment):
    """Its children have process groups of their own, so they are found by their folder."""
    return [link for link in Path("/proc").glob("*/cwd") if _leads_to(link, deployment.folder)]


def _leads_to(link, folder):
    try:
        return link.readlink() == folder
    except OSError:
        return False


def is_answered(telegram):
    person = telegram.person(7)
    person.say("/help")
    return wait_until(lambda: person.messages)


@pytest.mark.sqlite
def test_with_no_token_it_runs_the_sandbox_in_a_database_of_its_own(deployment):
    real = deployment.sqlite_file.read_bytes()
    nowhere = f"postgres://dibs@{LOOPBACK}:{refusing_port()}/dibs"
    (deployment.folder / ".env").write_text(f"DATABASE_URL={nowhere}\n")
    deployment.env |= {"TELEGRAM_BOT_TOKEN": "", "DATABASE_URL": nowhere, "DIBS_ENV_FILE": ""}
    (sandbox := deployment.data_dir / "sandbox").mkdir()
    shutil.copy(deployment.sqlite_file, sandbox)
    port = free_port()

    first = up(deployment, port)
    assert "the sandbox" in first.output and "Password" in first.output
    assert len(left_running(deployment)) > 2
    assert first.stop(signal.SIGINT) == 0
    assert first.output.endswith("Stopped.\n") and "Traceback" not in first.output
    assert left_running(deployment) == []

    deployment.env["SECRET_KEY"] = "another"
    second = up(deployment, port)
    assert "Password" not in second.output
    second.kill()
    wait_until(lambda: not left_running(deployment))

    assert deployment.sqlite_file.read_bytes() == real
    exports = re.search(r"export (.*)", first.output)[1]
    deployment.env |= dict(pair.split("=") for pair in exports.split())
    assert deployment.status()["pools"] == [
        {"slug": "demo", "capacity": 3, "remaining": 3},
        {"slug": "giveaway", "capacity": 2, "remaining": 2},
        {"slug": "event", "capacity": 10, "remaining": 10},
        *({"slug": s, "capacity": 2, "remaining": 2} for s in ("pottery", "printing", "weaving")),
    ]


class Play:
    """`up` with no token, used through the actions of its chat page."""

    def __init__(self, deployment):
        self.port = free_port()
        self.process = up(deployment, self.port)
        self.url = re.search(r"Chat +(\S+)/", self.process.output)[1]
        exports = re.search(r"export (.*)", self.process.output)[1]
        self.exports = dict(pair.split("=") for pair in exports.split())

    def act(self, do, **details):
        response = httpx.post(f"{self.url}/page/act", json={"do": do, **details}, trust_env=False)
        return response.raise_for_status().json()

    def messages(self, person, chat=None, having="text"):
        state = httpx.get(f"{self.url}/page/state/{person}/{chat or person}", trust_env=False)
        return [message for message in state.json()["messages"] if having in message]

    def kill(self, deployment):
        self.process.kill()
        wait_until(lambda: not left_running(deployment))


@pytest.mark.sqlite
def test_the_sandbox_lasts_as_long_as_its_database(deployment):
    deployment.env["TELEGRAM_BOT_TOKEN"] = ""
    (folder := deployment.data_dir / "sandbox").mkdir()
    shutil.copy(deployment.sqlite_file, folder)
    (deployment.folder / ".env").write_text("TIME_ZONE=Asia/Tokyo\nDIBS_LANGUAGE=pt_BR\n")
    deployment.env |= {"DIBS_ENV_FILE": "", "TIME_ZONE": ""}
    deployment.env["TELEGRAM_PROXY_URL"] = f"http://{LOOPBACK}:{refusing_port()}"
    play = Play(deployment)
    carried = Path(play.exports["DIBS_ENV_FILE"]).read_text().splitlines()
    assert {"TIME_ZONE=Asia/Tokyo", "DIBS_LANGUAGE=pt-br"} <= set(carried)
    second = deployment.run("up", f"--port={free_port()}")
    assert (second.returncode, "Another `up`" in second.stderr) == (1, True)

    # From here on this is the shell into which the line was pasted.
    deployment.env |= play.exports
    deployment.run("createpool", "paid", "--capacity=2", "--price-stars=25", check=True)
    deployment.run("announce", "paid", "--chat=@dibs_sandbox", check=True)
    ann = play.act("open")["id"]
    play.act("say", person=ann, chat=ann, text="/claim paid")
    (invoice,) = wait_until(lambda: play.messages(ann, having="invoice"))
    (post,) = wait_until(lambda: play.messages(ann, CHANNEL_ID))
    play.act("charge", person=ann, chat=ann, message=invoice["message_id"], deliver=False)
    play.kill(deployment)

    play = Play(deployment)
    assert play.messages(ann, having="invoice") == [invoice]
    assert play.messages(ann, CHANNEL_ID)[0]["message_id"] == post["message_id"]
    deployment.run("reconcilepayments", check=True)
    (claim,) = json.loads(deployment.run("exportclaims", "paid", "--format=json").stdout)
    assert (claim["holder"], claim["state"]) == (f"tg:{ann}", "granted")
    play.kill(deployment)

    # As the first release left a folder: a database and no world.
    (folder / "world.json").unlink()
    play = Play(deployment)
    newcomer = play.act("open")["id"]
    assert newcomer != ann
    deployment.run("announce", "demo", "--chat=@dibs_sandbox", check=True)
    (newer,) = wait_until(lambda: play.messages(newcomer, CHANNEL_ID))
    assert newer["message_id"] > post["message_id"]
    (charge,) = read_past(folder / "dibs.sqlite3").charges
    play.act("refund", text=charge[0])
    wait_until(lambda: list(read_past(folder / "dibs.sqlite3").charges) == [(*charge[:3], True)])


def test_a_world_ends_with_its_database_and_a_damaged_one_is_named(settings, tmp_path):
    settings.DATA_DIR = tmp_path
    with playground.running(0, "") as sandbox:
        sandbox.person(7).say("Hi")
    with playground.running(0, "") as sandbox:
        assert (sandbox.pending_updates, sandbox.person(7).started) == (0, False)
    (tmp_path / "sandbox" / "dibs.sqlite3").touch()
    (tmp_path / "sandbox" / "world.json").write_text("{")
    with pytest.raises(CommandError, match=r"damaged.*Delete it"), playground.running(0, ""):
        pass


@pytest.mark.parametrize("command", ["up", "serve"])
def test_a_busy_port_is_one_line(deployment, command):
    with socket.create_server((LOOPBACK, 0)) as holder:
        port = holder.getsockname()[1]
        result = deployment.run(command, f"--port={port}")
    (line,) = (result.stdout + result.stderr).splitlines()
    assert result.returncode == 1
    assert f"Cannot listen on {LOOPBACK}:{port}" in line and "already in use" in line


@pytest.mark.parametrize(
    "how",
    [
        pytest.param("polling", marks=pytest.mark.sqlite),
        pytest.param("webhook", marks=pytest.mark.postgresql),
    ],
)
def test_with_a_token_it_takes_over_a_foreign_webhook_only_when_told(bot, telegram, how):
    port = free_port()
    ours = ""
    if how == "webhook":
        bot.env["PUBLIC_URL"] = f"http://{LOOPBACK}:{port}"
        ours = f"http://{LOOPBACK}:{port}/telegram/webhook/"
    theirs = f"http://{LOOPBACK}:{refusing_port()}/hush"
    fetch("setWebhook", url=theirs)

    refused = bot.run("up", f"--port={port}")
    (line,) = (refused.stdout + refused.stderr).splitlines()
    assert refused.returncode == 1 and "--take-over" in line and "hush" not in line
    assert telegram.webhook_url == theirs

    process = up(bot, port, "--take-over")
    assert f"(by {how})" in process.output
    assert telegram.webhook_url == ours
    assert is_answered(telegram)
    assert process.stop(signal.SIGTERM) == 0
    assert left_running(bot) == []
    assert bot.sql("SELECT state FROM bot_message") == [("sent",)]
    assert bot.sql("SELECT slug FROM pools_pool") == []

    if ours:
        # Its own webhook is no stranger's.
        assert up(bot, port).stop() == 0


def test_setwebhook(db, telegram, settings):
    with pytest.raises(CommandError, match="PUBLIC_URL is not set"):
        call_command("setwebhook")

    settings.PUBLIC_URL = f"http://{LOOPBACK}:{refusing_port()}"
    call_command("setwebhook", stdout=StringIO())
    (call,) = telegram.calls_to("setWebhook")
    assert call.params == {
        "url": f"{settings.PUBLIC_URL}/telegram/webhook/",
        "secret_token": settings.TELEGRAM_WEBHOOK_SECRET,
        "allowed_updates": list(KINDS),
        "max_connections": 100,
    }
    assert "mine" in [entry["command"] for entry in telegram.commands]

    telegram.person(7).say("/help")
    call_command("setwebhook", "--delete", stdout=StringIO())
    assert (telegram.webhook_url, telegram.pending_updates) == ("", 1)
