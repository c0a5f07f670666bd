from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from config.deployment import backups, dumping
from pools.kit import commands


class Command(commands.Command):
    help = "Copy the database and the generated secrets to a new folder. Dibs may be running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "folder",
            type=Path,
            nargs="?",
            help="must not exist yet (default: the next of the series in DIBS_BACKUP_DIR)",
        )

    def handle(self, *, folder: Path | None, **options: Any) -> None:
        if folder:
            dumping.back_up(folder)
        else:
            folder = backups.make_one()
        self.stdout.write(f"Backed up to {folder}.")
