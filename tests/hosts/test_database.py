"""Dibs's backend on a real PostgreSQL, directly and through a real PgBouncer."""

from concurrent.futures import Future
from contextlib import contextmanager
from urllib.parse import quote

import psycopg
import pytest
from django.db import OperationalError, connection
from django.db.utils import ConnectionHandler

from bot.inbox import webhook
from bot.inbox.intake import NotStored
from config.database.options import postgresql
from config.rehearsal.pgbouncer import HOW_TO_INSTALL, PgBouncer, find_pgbouncer
from config.rehearsal.processes import LOOPBACK, refusing_port
from pools.kit import probing
from tests.hosts.rig import claim_by_webhook, derived

pytestmark = pytest.mark.postgresql

THEIRS = "?options=" + quote(r"-c search_path=mine,public --application-name=100%\ o'k")


@pytest.fixture(autouse=True)
def no_earlier_probe(monkeypatch):
    monkeypatch.setattr(probing, "_latest", None)


@pytest.fixture
def pgbouncer(postgres):
    if not find_pgbouncer():
        pytest.skip(HOW_TO_INSTALL)
    with PgBouncer(postgres) as running:
        yield running


@pytest.fixture
def connect(django_db_blocker):
    """A connection of Django's, as a process with these settings has it."""

    @contextmanager
    def connected(url, pooled=False):
        databases = derived(DATABASE_URL=url, DIBS_PGBOUNCER=str(pooled))["DATABASES"]
        other = ConnectionHandler({"default": {}, "other": databases["default"]})["other"]
        try:
            yield other
        finally:
            other.close()
            other.close_pool()

    with django_db_blocker.unblock():
        yield connected


def one(database, statement, params=None):
    with database.cursor() as cursor:
        cursor.execute(statement, params)
        return cursor.fetchone()[0]


@pytest.mark.parametrize("pooled", [False, True])
def test_the_urls_options_and_the_lock_timeout_both_hold(postgres, pgbouncer, connect, pooled):
    url = pgbouncer.url(postgres.url()) if pooled else postgres.url()
    with connect(url + THEIRS, pooled) as database:
        for autocommit in (True, False):
            database.set_autocommit(autocommit)
            assert one(database, "SELECT current_setting(%s)", ["application_name"]) == "100% o'k"
            assert one(database, "SHOW search_path").replace(" ", "") == "mine,public"
            assert one(database, "SHOW lock_timeout") == "10s"
            assert one(database, "SELECT '%s'") == "%s"
        database.rollback()

    with (
        psycopg.connect(postgres.url()) as holder,
        connect(url + "?options=-clock_timeout%3D20ms", pooled) as database,
    ):
        holder.execute("SELECT pg_advisory_xact_lock(18)")
        with pytest.raises(OperationalError, match="lock timeout"):
            one(database, "SELECT pg_advisory_xact_lock(18)")
        database.cursor().execute("VACUUM pg_am")


def test_pgbouncer_without_the_setting_names_it(postgres, pgbouncer, connect, monkeypatch):
    monkeypatch.setattr("config.database.base.REFUSAL_SECONDS", 30)
    with (
        connect(pgbouncer.url(postgres.url())) as database,
        pytest.raises(OperationalError, match="set DIBS_PGBOUNCER=true"),
    ):
        database.ensure_connection()


def test_an_option_that_is_no_setting_still_reaches_the_pooler():
    parsed = {"OPTIONS": {"options": "endpoint=ep-1 -c jit=off", "sslmode": "require"}}
    options = postgresql(parsed, pgbouncer=True)["OPTIONS"]
    assert (options["options"], options["sslmode"]) == ("endpoint=ep-1", "require")


def test_a_drop_is_served_and_exported_through_pgbouncer(deployment, postgres, pgbouncer):
    name = deployment.database_url.rpartition("/")[2]
    deployment.env.update(DATABASE_URL=pgbouncer.url(postgres.url(name)), DIBS_PGBOUNCER="true")
    deployment.run("createpool", "seats", "--capacity=4", check=True)
    port = deployment.serve().port
    # More than enough repeats of each statement for psycopg to want to prepare it.
    for person in range(1, 7):
        assert claim_by_webhook(deployment, port, person, "seats") == 200
    assert deployment.sql("SELECT state, count(*) FROM bot_seenupdate GROUP BY 1") == [
        ("handled", 6)
    ]
    assert deployment.run("exportclaims", "seats", check=True).stdout.count("granted") == 4


def test_a_server_that_is_down_is_named_as_the_cause(connect, monkeypatch):
    monkeypatch.setattr("config.database.base.REFUSAL_SECONDS", 30)
    with (
        connect(f"postgres://dibs:hush@{LOOPBACK}:{refusing_port()}/dibs") as database,
        pytest.raises(OperationalError, match="Connection refused") as raised,
    ):
        database.ensure_connection()
    assert "hush" not in str(raised.value)


def test_a_busy_pool_is_waited_for(postgres, connect, monkeypatch):
    with connect(postgres.url()) as database:
        database.settings_dict["OPTIONS"]["pool"].update(max_size=1, timeout=0.01)
        database.pool.open(wait=True)
        taken, probe = database.pool.getconn(30), probing.probe

        def free_it_late(params):
            database.pool.putconn(taken)
            return probe(params)

        monkeypatch.setattr(probing, "probe", free_it_late)
        assert one(database, "SELECT 7") == 7


@pytest.mark.parametrize(
    ("is_there", "cause"), [(True, "not committed within"), (False, "away.*Connection refused")]
)
def test_the_webhook_stops_waiting_early_only_for_a_database_that_refuses(
    db, monkeypatch, is_there, cause
):
    monkeypatch.setattr(webhook, "DOUBT_SECONDS", 0.01)
    monkeypatch.setattr(webhook, "PATIENCE", 0.1 if is_there else 30)
    monkeypatch.setattr(probing, "SHARED_SECONDS", 600)
    monkeypatch.setattr(probing, "_latest", None)
    params = connection.get_connection_params() | ({} if is_there else {"port": refusing_port()})
    probing.probe(params).result(30)
    monkeypatch.setattr(webhook, "_stored_at", 0)
    with pytest.raises(NotStored, match=cause):
        webhook.wait_for_commit(Future())
