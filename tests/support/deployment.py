"""Dibs as real processes."""

import shutil
from contextlib import ExitStack

import pytest

from config.rehearsal.deployment import Deployment


@pytest.fixture
def deployment(postgres, pooler, migrated_template, tmp_path):
    """A Deployment with nothing running, on a fresh, migrated database of the run's kind."""
    with ExitStack() as stack:
        url = None
        if postgres:
            url = postgres.create_database(migrated_template.database_url)
            stack.callback(postgres.drop_database, url)
        fresh = stack.enter_context(Deployment(tmp_path / "deployment", url))
        if pooler:
            fresh.env.update(DATABASE_URL=pooler.url(url), DIBS_PGBOUNCER="true")
            fresh.env["DIBS_BACKUP_DATABASE_URL"] = url
        shutil.copytree(migrated_template.data_dir, fresh.data_dir, dirs_exist_ok=True)
        yield fresh
