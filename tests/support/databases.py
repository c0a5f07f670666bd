"""One server and one migrated database for a whole run. Every other database is a copy."""

import fcntl
import shutil
from contextlib import nullcontext

import pytest
from django.conf import settings
from django.db import connection

from config.rehearsal.deployment import Deployment
from config.rehearsal.pgbouncer import PgBouncer
from config.rehearsal.postgres import Databases, Postgres

SERVER = pytest.StashKey[Postgres]()
# Every test depends on it, so it has room for a machine under heavy load.
MIGRATING_SECONDS = 600


def server_of(config):
    if SERVER not in config.stash:
        config.stash[SERVER] = server = Postgres()
        config.add_cleanup(server.remove)
        server.start()
    return config.stash[SERVER]


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node):
    if settings.TEST_DATABASE == "postgresql":
        server = server_of(node.config)
        node.workerinput["postgres"] = (server.port, server.password)


@pytest.fixture(scope="session")
def postgres(pytestconfig):
    """The databases of the PostgreSQL that all workers share, or None in the SQLite run."""
    if settings.TEST_DATABASE == "sqlite":
        return None
    if hasattr(pytestconfig, "workerinput"):
        return Databases(*pytestconfig.workerinput["postgres"])
    return server_of(pytestconfig)


@pytest.fixture(scope="session")
def pooler(postgres):
    """With TEST_PGBOUNCER, what the tests and their processes connect through. Otherwise None."""
    with PgBouncer(postgres) if settings.TEST_PGBOUNCER else nullcontext() as running:
        yield running


@pytest.fixture(scope="session")
def migrated_template(quick_starts, postgres, pytestconfig, tmp_path_factory):
    """Migrating takes seconds and copying takes milliseconds, so one worker does it for all."""
    own = tmp_path_factory.getbasetemp()
    shared = own.parent if hasattr(pytestconfig, "workerinput") else own
    with (shared / "template-url").open("a+") as note:
        fcntl.flock(note, fcntl.LOCK_EX)
        note.seek(0)
        if noted := note.read():
            return Deployment(shared / "template", noted.strip())
        template = Deployment(shared / "template", postgres and postgres.create_database())
        template.run("migrate", check=True, timeout=MIGRATING_SECONDS)
        print(template.database_url or "", file=note)
        return template


@pytest.fixture(scope="session")
def django_db_setup(django_test_environment, postgres, pooler, migrated_template):
    """Replaces pytest-django's, which would migrate a database in each worker."""
    if postgres:
        name = postgres.create_database(migrated_template.database_url).rpartition("/")[2]
        port = (pooler or postgres).port
        connection.settings_dict.update(NAME=name, PORT=port, PASSWORD=postgres.password)
    else:
        # A database in memory would not lock between threads as a file does.
        shutil.copy(migrated_template.sqlite_file, connection.settings_dict["NAME"])
    yield
    connection.close()
    if postgres:
        connection.close_pool()
