from unittest.mock import patch

from config.deployment import backups, restoring
from config.models import RestoreStep
from tests.config.accounts import logged_in, read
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
    yield "The last backup is 2 days old", "write to DIBS_BACKUP_DIR"
    back_up()


@trouble("backups_of_earlier_database")
def the_database_is_newer_than_the_backups(settings, tmp_path):
    settings.BACKUP_DIR = tmp_path
    (old := tmp_path / "dibs-20200104T031500Z").mkdir()
    (old / "dibs.dump").touch()
    back_up()
    yield "data may have been lost", old.name, "restore it"
    old.rename(tmp_path / "kept")
    back_up()


@trouble("restored")
def steps_are_left_after_a_restore():
    restoring.add_steps(["Repeat any ban.", "Resume each pool."])
    yield "restored from a backup, with 2 steps left", "mark each as done"
    operator = logged_in("otto", "Operator")
    assert "Repeat any ban." in read(operator, "/admin/config/restorestep/")
    for step in RestoreStep.objects.all():
        operator.post(f"/admin/config/restorestep/{step.pk}/do/mark_done/")
