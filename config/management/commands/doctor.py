from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from config.deployment import readiness
from config.monitoring.doctor import CHECKS, Finding, examine
from config.monitoring.live.check import LiveCheck
from pools.kit import commands, durations

WAIT_SECONDS = 120
MAX_WAIT_SECONDS = 3600


class Command(commands.Command):
    help = "Check the set-up, and say how to mend what is wrong."

    def add_arguments(self, parser: ArgumentParser) -> None:
        which = parser.add_mutually_exclusive_group()
        which.add_argument("--only", choices=CHECKS, help="one check, and those that it needs")
        which.add_argument(
            "--live", action="store_true", help="try a real drop, and every kind of message"
        )
        parser.add_argument("--chat", help="where --live posts: a chat's @username, id or link")
        parser.add_argument(
            "--wait",
            **durations.flag(),
            default=WAIT_SECONDS,
            help=f"how long --live waits at each step (default: {WAIT_SECONDS} seconds)",
        )

    def handle(
        self,
        *,
        only: str | None,
        live: bool = False,
        chat: str | None = None,
        wait: int = WAIT_SECONDS,
        **options: Any,
    ) -> None:
        if live != bool(chat):
            raise CommandError("--live and --chat go together, as in --live --chat @my_channel.")
        if not 1 <= wait <= MAX_WAIT_SECONDS:
            raise CommandError(f"--wait takes 1 to {MAX_WAIT_SECONDS:,} seconds.")
        self.failed: list[str] = []
        if live:
            readiness.require_no_backup()
            check = LiveCheck(str(chat), wait, self.report)
            commands.on_shutdown(check.stop)
            check.run()
            self.stdout.write(f"\n{check.bug_report()}")
        else:
            for finding in examine([only] if only else list(CHECKS)):
                self.report(finding)
        if live and check.stopped and self.failed:
            raise CommandError("The live check was interrupted.")
        if self.failed:
            raise CommandError(f"To mend: {', '.join(self.failed)}.")

    def report(self, finding: Finding) -> None:
        self.stdout.write(f"{finding.verdict:<6}{finding.check:<12}{finding.text}")
        self.stdout.flush()
        if finding.verdict == "FAIL":
            self.failed.append(finding.check)
