"""The commands of docs/operating/backups.md, on real databases."""

import pickle
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from config.rehearsal.deployment import Deployment
from tests.shipping.manual import follow

FILL = (Path(__file__).parent / "fill.py").read_text()
# Through the ORM, so that each value is compared as Dibs would read it.
READ = """
import pathlib, pickle
from django.apps import apps
models = apps.get_models(include_auto_created=True)
rows = {m._meta.db_table: list(m._base_manager.order_by("pk").values()) for m in models}
pathlib.Path("rows").write_bytes(pickle.dumps(rows))
"""
# The tables that a restore must bring back untouched, whatever `afterrestore` then does.
RECORDS = ("pools_code", "pools_holder", "pools_payment", "bot_seenupdate", "auth_user_groups")


def rows(deployment):
    deployment.run("shell", "--no-imports", "-c", READ, check=True)
    return pickle.loads((deployment.folder / "rows").read_bytes())


def fill(deployment):
    deployment.env |= {"SECRET_KEY": "", "TELEGRAM_WEBHOOK_SECRET": ""}
    deployment.run("shell", "--no-imports", "-c", FILL, check=True)
    return rows(deployment)


def test_backup_and_restore(deployment, postgres, telegram):
    kind = "PostgreSQL" if postgres else "SQLite"
    before = fill(deployment)
    deployment.env["TELEGRAM_API_URL"] = telegram.url
    if postgres:
        follow(deployment, "operating/backups.md", "Back up")
        shutil.rmtree(deployment.data_dir)
        deployment.env["DATABASE_URL"] = postgres.create_database()
    else:
        # While another connection is open, a commit stays in the write-ahead log.
        with closing(sqlite3.connect(deployment.sqlite_file, isolation_level=None)) as running:
            running.execute("UPDATE bot_supporttexts SET terms = 'Latest'")
            follow(deployment, "operating/backups.md", "Back up")
        before["bot_supporttexts"][0]["terms"] = "Latest"
        assert "File exists" in deployment.run("backup", "backups/monday").stderr
        deployment.sql("UPDATE pools_holder SET name = 'Changed since'")

    # `afterrestore` fails unless the generated SECRET_KEY has come back too.
    report = follow(deployment, "operating/backups.md", f"Restore {kind}")
    assert "Paused pools: keys, paid." in report and "Read 0 transactions" in report
    after = rows(deployment)
    # A code that has a holder may have been shown since the backup.
    for old, code in zip(before["pools_code"], after["pools_code"], strict=True):
        assert bool(code["seen_at"]) == (code["state"] == "assigned")
        code["seen_at"] = old["seen_at"]
    for table in (*RECORDS, "bot_supporttexts", "config_fingerprint"):
        assert after[table] == before[table] != []
    assert {message["state"] for message in after["bot_message"]} == {"unknown"}


@pytest.mark.sqlite
def test_upgrading_and_changing_a_secret(deployment, telegram):
    before = fill(deployment)
    deployment.run("migrate", "sessions", "zero", check=True)
    refused = deployment.run("work")
    assert refused.returncode == 1 and "Run the `migrate` command" in refused.stderr
    assert "audit is clean" in follow(deployment, "operating/backups.md", "Upgrade")
    assert rows(deployment) == before | {"django_session": []}

    (deployment.data_dir / "webhook-secret").unlink()
    env = {"TELEGRAM_API_URL": telegram.url, "PUBLIC_URL": deployment.env["TELEGRAM_API_URL"]}
    follow(deployment, "reference/settings.md", "Changing a secret", **env)
    (call,) = telegram.calls_to("setWebhook")
    assert call.params["secret_token"] == (deployment.data_dir / "webhook-secret").read_text()


@pytest.mark.postgresql
@pytest.mark.long
def test_moving_to_postgresql_keeps_every_row(deployment, tmp_path):
    old = Deployment(tmp_path / "old")
    old.run("migrate", check=True)
    # An older install numbers these otherwise than a new one.
    old.sql("UPDATE django_content_type SET id = id + 100")
    old.sql("UPDATE auth_permission SET content_type_id = content_type_id + 100")
    before = fill(old)
    assert sum(map(bool, before.values())) >= 27
    assert any(event["at"].microsecond % 1000 for event in before["pools_event"])

    def refusal(file):
        result = deployment.run("importsqlite", file)
        assert result.returncode == 1 and len(result.stderr.splitlines()) == 1
        return result.stderr

    spoilt = shutil.copy(old.sqlite_file, tmp_path)
    with closing(sqlite3.connect(spoilt, isolation_level=None)) as running:
        running.execute("UPDATE auth_user SET first_name = ?", ["x" * 151])
        assert "Stop Dibs first" in refusal(spoilt)
    assert "a row of auth_user is refused: value too long" in refusal(spoilt)

    heading = "Move from SQLite to PostgreSQL"
    assert "audit is clean" in follow(
        old, "operating/backups.md", heading, NEW_DATABASE=deployment.database_url
    )
    assert rows(deployment) == before
    for table, counter in old.sql("SELECT name, seq FROM sqlite_sequence WHERE seq > 0"):
        if table != "django_migrations":
            following = deployment.sql("SELECT nextval(pg_get_serial_sequence(%s, 'id'))", [table])
            assert following == [(counter + 1,)], table
    assert "Use a new one" in refusal(old.sqlite_file)
