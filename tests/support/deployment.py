"""Fixtures for the run's database server, and for Dibs as real processes."""

import shutil
from contextlib import ExitStack

import pytest
from django.conf import settings

from config.rehearsal.deployment import Deployment
from config.rehearsal.postgres import Postgres


@pytest.fixture(scope="session")
def postgres():
    """This process's PostgreSQL, or None in the SQLite run. Tests share it: do not stop it."""
    if settings.TEST_DATABASE == "sqlite":
        yield None
        return
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def django_db_modify_db_settings(postgres):
    """Points Django at the server. Each xdist worker has its own, so names need no suffix."""
    if postgres:
        settings.DATABASES["default"].update(PORT=postgres.port, PASSWORD=postgres.password)


@pytest.fixture(scope="session")
def migrated_template(postgres, tmp_path_factory):
    """Migrating takes seconds and copying takes milliseconds, so it is done once."""
    template = Deployment(
        tmp_path_factory.mktemp("template"), postgres and postgres.create_database()
    )
    template.run("migrate", check=True)
    return template


@pytest.fixture
def deployment(postgres, migrated_template, tmp_path):
    """A Deployment with nothing running, on a fresh, migrated database of the run's kind."""
    with ExitStack() as stack:
        url = None
        if postgres:
            url = postgres.create_database(migrated_template.database_url)
            stack.callback(postgres.drop_database, url)
        fresh = stack.enter_context(Deployment(tmp_path / "deployment", url))
        shutil.copytree(migrated_template.data_dir, fresh.data_dir, dirs_exist_ok=True)
        yield fresh
