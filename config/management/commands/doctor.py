from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from config.monitoring.doctor import CHECKS, examine
from pools.kit import commands


class Command(commands.Command):
    help = "Check the set-up, and say how to mend what is wrong."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--only", choices=CHECKS, help="one check, and those that it needs")

    def handle(self, *, only: str | None, **options: Any) -> None:
        failed = []
        for finding in examine([only] if only else list(CHECKS)):
            self.stdout.write(f"{finding.verdict:<6}{finding.check:<12}{finding.text}")
            self.stdout.flush()
            if finding.verdict == "FAIL":
                failed.append(finding.check)
        if failed:
            raise CommandError(f"To mend: {', '.join(failed)}.")
