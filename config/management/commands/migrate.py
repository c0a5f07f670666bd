from pathlib import Path
from typing import Any

from django.core.management import CommandParser
from django.core.management.commands import migrate
from django.db import connection

from config.deployment import readiness, upgrading
from config.generated import make_database_private


class Command(migrate.Command):
    help = "Bring the database up to this version of Dibs. Its other processes must be stopped."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--ignore-running",
            action="store_true",
            help="migrate although another process is using the database",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        applied = readiness.applied_migrations()
        if connection.vendor == "sqlite":
            # Connecting may just have made the file, which is still empty.
            make_database_private(Path(connection.settings_dict["NAME"]))
        has_work = options["migration_name"] or readiness.known_migrations() - applied
        if applied and has_work and not (options["plan"] or options["check_unapplied"]):
            if not options["ignore_running"]:
                upgrading.require_no_other_process()
            if readiness.is_backup():
                readiness.mark_as_backup()
        super().handle(*args, **options)
