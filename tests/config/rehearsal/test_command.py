"""`rehearse` as an operator runs it, among settings that point at their own data and bot."""

import re
import signal
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

from bot.sandbox import Sandbox
from config.rehearsal.deployment import Deployment
from config.rehearsal.faults import REFUSALS
from config.rehearsal.processes import LOOPBACK, refusing_port
from tests.support.waiting import wait_until

# Seconds. A rehearsal starts some thirty processes in turn, which a busy machine makes slow.
PATIENCE = 600


@pytest.fixture
def scratch_space():
    """Not under `tmp_path`, which the account that runs PostgreSQL may not enter."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


@pytest.fixture
def operator(tmp_path, scratch_space):
    with Deployment(tmp_path, TMPDIR=str(scratch_space)) as deployment:
        yield deployment


def processes_in(folder):
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        with suppress(OSError):
            if link.readlink().is_relative_to(folder):
                found.append(link.parent.name)
    return found


@pytest.mark.long
def test_it_touches_neither_the_operators_data_nor_their_bot(operator, scratch_space):
    with Sandbox(token="77:the-real-token") as their_telegram:
        env_file = operator.folder / ".env"
        env_file.write_text(f"DATABASE_URL=sqlite:///{operator.data_dir}/theirs.sqlite3\n")
        operator.env.update(
            DIBS_ENV_FILE=str(env_file),
            TELEGRAM_API_URL=their_telegram.url,
            TELEGRAM_BOT_TOKEN=their_telegram.token,
        )
        faults = "--faults=duplicate, kill-server,drop-connections,cut"
        result = operator.run("rehearse", "--people=150", "--slots=10", faults, timeout=PATIENCE)

    assert result.returncode == 0, result.stdout + result.stderr
    lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert lines[0].startswith("drop-connections does not apply")
    assert lines[1].startswith("Rehearsing on a scratch SQLite database: 150 people")
    assert {"10 seats granted", "0 slots oversold"} <= set(lines)
    assert "3 kill -9 of the server (kill-server)" in lines
    assert their_telegram.calls == []
    assert list(operator.data_dir.iterdir()) == []
    assert list(scratch_space.iterdir()) == []


def figures_of(operator, *flags, timeout=PATIENCE):
    """Those of a rehearsal on SQLite that has passed, so every count of its checks is zero."""
    result = operator.run("rehearse", "--database=sqlite", *flags, timeout=timeout)
    assert result.returncode == 0, result.stdout + result.stderr
    print(result.stdout)
    found = re.findall(r"^ *([\d,]+)  (.*)", result.stdout, re.MULTILINE)
    return {name: int(count.replace(",", "")) for count, name in found}


@pytest.mark.sqlite
@pytest.mark.long
@pytest.mark.parametrize("refused", REFUSALS)
def test_each_winner_is_told_once_though_telegram_refuses(operator, refused):
    flags = ("--people=100", "--slots=10", "--faults=none", f"--refuse={refused}")
    figures = figures_of(operator, *flags)
    assert figures["codes granted"] == figures["seats granted"] == 10
    assert figures[f"{REFUSALS[refused]} ({refused})"] and figures["messages in a plainer form"]
    assert not figures.keys() & {"messages failed", "messages unknown"}


@pytest.mark.sqlite
@pytest.mark.long
def test_five_thousand_offers_and_holds_lapse_together_in_an_outage(operator):
    flags = ("--people=40", "--slots=5", "--faults=none", "--lapsing=5000")
    figures = figures_of(operator, *flags, timeout=2 * PATIENCE)
    assert figures["offers and holds overdue together, in an outage"] == 5000
    assert figures["holds expired"] == figures["offers expired"] == 2450
    # They paid or accepted while Dibs was down, and others have moved up from the waitlists.
    assert figures["holds granted"] == figures["offers granted"] == 50
    assert figures["holds held"] == figures["offers offered"] == 50


@pytest.mark.postgresql
@pytest.mark.long
def test_a_crowd_of_pressers_outlasts_restarts_of_postgresql(operator):
    crowd = ("--people=150", "--pressers=1000", "--slots=10")
    flags = ("--database=postgresql", "--faults=restart-postgresql")
    result = operator.run("rehearse", *crowd, *flags, timeout=PATIENCE)

    assert result.returncode == 0, result.stdout + result.stderr
    assert " 2  crashes and restarts of PostgreSQL" in result.stdout
    assert result.stdout.count("updates: server") == 4
    assert "restarted since" not in result.stdout


@pytest.mark.postgresql
@pytest.mark.long
def test_ctrl_c_leaves_nothing_behind(operator, scratch_space):
    operator.env.update(
        DATABASE_URL=f"postgres://dibs@{LOOPBACK}:{refusing_port()}/theirs", PGSSLMODE="require"
    )
    rehearsal = operator.start("rehearse")
    try:
        wait_until(lambda: any(scratch_space.glob("dibs-rehearsal-*/*-work.log")), PATIENCE)
        assert processes_in(scratch_space)
    finally:
        # The fixture's `kill -9` would leave the rehearsal's own processes running.
        rehearsal.send_signal(signal.SIGINT)
        exit_code = rehearsal.wait(PATIENCE)

    assert exit_code == 130, rehearsal.output
    assert "on a scratch PostgreSQL database" in rehearsal.output
    assert list(scratch_space.iterdir()) == []
    wait_until(lambda: not processes_in(scratch_space))


@pytest.mark.parametrize(
    ("argument", "cause"),
    [
        ("--people=0", "--people must be from 1 to 100,000"),
        ("--slots=100001", "--slots must be from 1 to 100,000"),
        ("--pressers=-1", "--pressers must be from 0 to 1,000,000"),
        ("--lapsing=3", "--lapsing must be 0, or from 4 to 100,000"),
        ("--faults=cut,flood", "not flood"),
        ("--faults=none,cut", "not none"),
        ("--faults=", "not an empty list"),
    ],
)
def test_a_bad_argument_is_named(argument, cause):
    with pytest.raises(CommandError, match=cause):
        call_command("rehearse", argument)
