"""A backup that is copied back, under Dibs's real processes."""

import sqlite3
from contextlib import closing

import pytest
from django.core.management import CommandError, call_command, get_commands, load_command_class

from config.deployment import readiness, running
from config.rehearsal.postgres import find_binaries
from config.rehearsal.processes import free_port
from pools.kit import commands
from tests.shipping.copies import copy_back, copy_without_a_mark
from tests.support.waiting import wait_until

REFUSAL = "is a restored backup"


@pytest.fixture
def shop(deployment, telegram):
    deployment.env |= {
        "TELEGRAM_API_URL": telegram.url,
        "PATH": f"{find_binaries()}:{deployment.env['PATH']}",
    }
    (deployment.folder / "codes.txt").write_text("AB-1\nAB-2\n")
    deployment.run("createpool", "keys", "--codes=codes.txt", check=True)
    return deployment


@pytest.mark.long
@pytest.mark.both
def test_nothing_serves_from_a_backup_until_up_has_made_it_safe(shop, postgres, telegram):
    shop.run("backup", "monday", check=True)
    shop.run("grant", "keys", "tg:1", check=True)
    copy_back(shop, postgres, shop.folder / "monday")
    shop.env["CELERY_BROKER_URL"] = shop.env["TELEGRAM_API_URL"].replace("http", "redis")
    starts = (["serve", f"--port={free_port()}"], ["work"], ["poll"], ["grant", "keys", "tg:2"])
    for process in [*(shop.start(*start) for start in starts), shop.start_celery("worker")]:
        assert process.wait() == 1 and REFUSAL in process.output
    assert telegram.calls == []

    shop.env |= {"CELERY_BROKER_URL": "", "DIBS_BACKUP_DIR": ""}
    ann = telegram.person(2)
    ann.say("/claim keys")
    up = shop.start("up", f"--port={free_port()}")
    wait_until(lambda: shop.sql("SELECT 1 FROM bot_seenupdate"))
    wait_until(lambda: list(shop.data_dir.glob("backups/dibs-*")))
    assert "Paused pools: keys." in up.output
    assert shop.sql("SELECT 1 FROM pools_claim") == [] and not telegram.calls_to("sendMessage")
    assert "restored" in [warning["key"] for warning in shop.status()["warnings"]]
    assert [p for p in shop.data_dir.rglob("*") if p.stat().st_mode & 0o077] == []
    assert up.stop() == 0
    shop.run("createpool", "more", "--capacity=1", check=True)


@pytest.mark.long
@pytest.mark.both
@pytest.mark.parametrize("is_older", [False, True])
def test_a_copy_without_a_mark_is_known_too(shop, postgres, is_older):
    if is_older:
        shop.run("migrate", "config", "0004", check=True)
    copy_without_a_mark(shop, shop.folder / "monday")
    copy_back(shop, postgres, shop.folder / "monday")
    shop.run("migrate", check=True)
    assert REFUSAL in shop.run("grant", "keys", "tg:2").stderr
    shop.run("afterrestore", "--nothing-lost", check=True)
    shop.run("grant", "keys", "tg:2", check=True)


@pytest.mark.sqlite
def test_the_log_of_a_killed_process_is_not_applied_to_a_backup(deployment):
    deployment.run("backup", "monday", check=True)
    log = deployment.data_dir / "dibs.sqlite3-wal"
    with closing(sqlite3.connect(deployment.sqlite_file, isolation_level=None)) as killed:
        killed.execute("UPDATE django_migrations SET applied = '2001-01-01'")
        left_behind = log.read_bytes()
    log.write_bytes(left_behind)
    copy_back(deployment, None, deployment.folder / "monday")
    assert REFUSAL in deployment.run("work").stderr
    assert deployment.sql("SELECT 1 FROM django_migrations WHERE applied < '2002-01-01'") == []


def test_every_command_that_is_not_listed_refuses_a_backup(db):
    readiness.mark_as_backup()
    ours = {name: app for name, app in get_commands().items() if app in readiness.OWN_APPS}
    assert set(ours) > running.UNCHECKED_COMMANDS
    for name in set(ours) - running.UNCHECKED_COMMANDS - {"migrate"}:
        command = load_command_class(ours[name], name)
        assert isinstance(command, commands.Command)
        with pytest.raises(CommandError, match=REFUSAL):
            command.execute()
    call_command("afterrestore", "--nothing-lost")
    assert not readiness.is_backup()


@pytest.mark.sqlite
def test_existing_files_become_private(deployment):
    files = [deployment.sqlite_file, deployment.data_dir / "secret-key"]
    for file in files:
        file.touch()
        file.chmod(0o644)
    deployment.run("audit", check=True)
    assert {file.stat().st_mode & 0o777 for file in files} == {0o600}
