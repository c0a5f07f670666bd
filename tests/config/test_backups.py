"""Scheduled backups, with the real SQLite and the real pg_dump."""

import fcntl
import os
import sqlite3
import threading
from collections import namedtuple
from contextlib import closing
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.db import connection, transaction
from django.utils import timezone

from bot.models import Chore
from config.deployment import backups, dumping
from config.monitoring.doctor import examine
from config.rehearsal.postgres import find_binaries
from pools.kit import jobs
from pools.lifecycle import create_pool
from tests.shipping.copies import restore
from tests.shipping.manual import follow
from tests.support.waiting import wait_until


@pytest.fixture
def folder(transactional_db, settings, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(find_binaries()), prepend=os.pathsep)
    settings.BACKUP_DIR, settings.BACKUP_KEEP = tmp_path / "backups", 2
    return settings.BACKUP_DIR


def made(folder):
    return sorted(path.name for path in folder.glob("dibs-2*"))


def direct_url():
    return "postgres://{USER}:{PASSWORD}@{HOST}:{PORT}/{NAME}".format_map(connection.settings_dict)


def later(time_machine, **span):
    time_machine.move_to(timezone.now() + timedelta(**span), tick=False)


def test_one_is_made_when_it_is_due_and_the_newest_are_kept(folder, time_machine):
    time_machine.move_to("2037-01-01T03:00Z", tick=False)
    for name in ("monday/dibs.dump", "dibs-notes/dibs.dump", ".unfinished/left-by-a-crash"):
        (folder / name).parent.mkdir(parents=True)
        (folder / name).touch()
    days = []
    for hours in (0, 23, 1, 24):
        later(time_machine, hours=hours)
        backups.make_one_if_due()
        days.append([name[11:13] for name in made(folder)])
    assert days == [["01"], ["01"], ["01", "02"], ["02", "03"]]
    assert {p.name for p in folder.iterdir()} == {*made(folder), "monday", "dibs-notes", ".lock"}
    assert (folder / made(folder)[0]).stat().st_mode & 0o077 == 0

    # As in a restored database, which cannot know of the backup that it came from.
    Chore.objects.filter(pk=backups.LAST_MADE).delete()
    backups.make_one_if_due()
    assert backups.last_made_at() == timezone.now()


def test_backups_of_an_emptied_database_push_out_none_of_the_good_ones(folder, time_machine):
    create_pool("keys", "command", capacity=1)
    backups.make_one_if_due()
    (good,) = made(folder)
    later(time_machine, hours=1)
    call_command("flush", interactive=False)
    for _ in range(3):
        backups.make_one_if_due()
        later(time_machine, days=1)
    assert made(folder)[0] == good == backups.newest_of_earlier_database()
    assert len(made(folder)) == 3


@pytest.mark.once
def test_backups_by_an_older_version_count_as_this_databases(folder, time_machine):
    later(time_machine, minutes=1)
    backups.make_one_if_due()
    Chore.objects.filter(pk=backups.OWN_SINCE).delete()
    (old,) = folder.glob("dibs-2*/dibs.*")
    old.chmod(0o644)
    later(time_machine, hours=1)
    backups.make_one_if_due()
    assert len(made(folder)) == 1 and not backups.newest_of_earlier_database()
    assert old.stat().st_mode & 0o777 == 0o600


@pytest.mark.postgresql
@pytest.mark.parametrize("schema", ["public", '"Our Dibs"'])
def test_a_dump_holds_only_dibss_tables_and_can_be_restored(deployment, postgres, schema):
    deployment.env["PATH"] = f"{find_binaries()}:{deployment.env['PATH']}"
    url = deployment.database_url
    deployment.sql("INSERT INTO django_session VALUES ('hush', '', now())")
    deployment.sql(
        "CREATE TABLE bot_users (id serial); CREATE SCHEMA shop; CREATE TABLE shop.orders ()"
    )
    if schema != "public":
        deployment.sql(f"ALTER SCHEMA public RENAME TO {schema}")
        deployment.env["DATABASE_URL"] += "?options=-c%20search_path%3D%22Our%5C%20Dibs%22"
    deployment.env["DIBS_BACKUP_DATABASE_URL"] = f"{url}?sslmode=prefer&connect_timeout=9"
    deployment.run("backup", "monday", check=True)
    tables = "SELECT schemaname, tablename FROM pg_tables WHERE schemaname !~ '^(pg_|information)'"
    before = set(deployment.sql(tables))

    deployment.env["DATABASE_URL"] = restore(postgres, deployment.folder / "monday")
    assert {table for _, table in before ^ set(deployment.sql(tables))} == {"bot_users", "orders"}
    assert deployment.sql(f"SELECT * FROM {schema}.django_session") == []
    assert deployment.sql(f"SELECT * FROM {schema}.auth_group")


@pytest.mark.postgresql
def test_a_failure_names_its_cause_and_costs_no_backup(folder, settings, time_machine, monkeypatch):
    settings.BACKUP_KEEP = 1
    call_command("backup")
    before, at = made(folder), backups.last_made_at()
    later(time_machine, days=2)

    def fails(cause):
        with pytest.raises(CommandError, match=cause) as failure:
            backups.make_one_if_due()
        assert ({p.name for p in folder.iterdir()}, backups.last_made_at()) == (
            {*before, ".lock"},
            at,
        )
        return str(failure.value)

    port = connection.settings_dict["PORT"]
    settings.BACKUP_DATABASE_URL = f"postgres://nobody:hush@127.0.0.1:{port}/none"
    assert "hush" not in fails("pg_dump failed: .*authentication failed")
    settings.BACKUP_DATABASE_URL, settings.PGBOUNCER = "", True
    fails("Set DIBS_BACKUP_DATABASE_URL")
    settings.PGBOUNCER = False
    monkeypatch.setenv("PATH", str(folder))
    fails("pg_dump is not installed")
    monkeypatch.setattr("shutil.disk_usage", lambda _: namedtuple("Usage", "free")(1000))
    fails("less than twice the last backup")


@pytest.mark.postgresql
def test_a_stopping_worker_ends_a_dump_that_is_under_way(folder, monkeypatch):
    monkeypatch.setattr(jobs, "stopping", stopping := threading.Event())
    stopping.set()
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("LOCK TABLE pools_code")
        with pytest.raises(CommandError, match=r"pg_dump failed: .*(stopped|terminated)"):
            backups.make_one_if_due()
    assert [path.name for path in folder.iterdir()] == [backups.LOCK]


@pytest.mark.once
def test_a_damaged_copy_does_not_count(tmp_path):
    file = tmp_path / dumping.SQLITE_FILE
    with closing(sqlite3.connect(file)) as database:
        database.execute("CREATE TABLE codes AS SELECT zeroblob(20000) AS value")
    dumping.require_intact(file)
    file.write_bytes(file.read_bytes()[:4096].ljust(file.stat().st_size, b"\xff"))
    with pytest.raises(CommandError, match="damaged"):
        dumping.require_intact(file)


@pytest.mark.once
def test_two_are_never_made_at_once(folder):
    folder.mkdir()
    with (folder / backups.LOCK).open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        backups.make_one_if_due()
        with pytest.raises(CommandError, match="Another process"):
            call_command("backup")
    assert made(folder) == []


@pytest.mark.postgresql
def test_doctor_checks_the_folder_and_pg_dump(folder, settings, monkeypatch):
    def verdict():
        *_, finding = examine(["backups"])
        return f"{finding.verdict}: {finding.text}"

    assert verdict() == f"ok: They go to {folder}. None has been made yet."
    for version, start in ((9, "FAIL"), (99, "warn")):
        monkeypatch.setattr(dumping, "client_version", lambda version=version: version)
        assert verdict().startswith(f"{start}: pg_dump is version {version}.")
    settings.BACKUP_DATABASE_URL = f"{direct_url()}_missing"
    assert verdict().startswith("FAIL: pg_dump failed:")
    settings.BACKUP_DIR = folder / backups.LOCK
    assert verdict().startswith("FAIL: DIBS_BACKUP_DIR: cannot use")


def test_a_workers_backup_is_restored_as_the_manual_says(deployment, postgres, telegram):
    deployment.env |= {
        "DIBS_BACKUP_DIR": "backups",
        "TELEGRAM_API_URL": telegram.url,
        "PATH": f"{find_binaries()}:{deployment.env['PATH']}",
    }
    (deployment.folder / "codes.txt").write_text("AB-1\nAB-2\n")
    deployment.run("createpool", "keys", "--codes=codes.txt", check=True)
    worker = deployment.start("work")
    wait_until(lambda: deployment.sql("SELECT 1 FROM bot_chore WHERE name = 'last backup'"))
    assert worker.stop() == 0
    (backup,) = deployment.folder.glob("backups/dibs-*")
    backup.rename(backup.with_name("monday"))

    deployment.sql("UPDATE pools_code SET value = value || ' changed since'")
    if postgres:
        deployment.env["DATABASE_URL"] = postgres.create_database()
    report = follow(
        deployment, "operating/backups.md", f"Restore {'PostgreSQL' if postgres else 'SQLite'}"
    )
    assert "Paused pools: keys." in report
    assert deployment.sql("SELECT value FROM pools_code ORDER BY id") == [("AB-1",), ("AB-2",)]
