from unittest.mock import patch

from config.deployment import backups
from tests.config.troubles import skip, trouble


def back_up():
    """The test's own transaction would keep SQLite's copy waiting."""
    with (
        patch("config.deployment.dumping._copy_sqlite", lambda file: file.touch()),
        patch("config.deployment.dumping._dump_postgresql", lambda file: file.touch()),
    ):
        backups.make_one_if_due()


@trouble("backup_overdue")
def no_backup_was_ever_made(settings, tmp_path):
    settings.BACKUP_DIR = tmp_path
    yield "No backup has been made yet", "dibs backup"
    back_up()


@trouble("backup_overdue")
def the_backups_have_ceased(settings, tmp_path, time_machine):
    settings.BACKUP_DIR = tmp_path
    back_up()
    skip(time_machine, 49 * 3600)
    yield "The last backup is 2 days old", "has DIBS_BACKUP_DIR"
    back_up()
