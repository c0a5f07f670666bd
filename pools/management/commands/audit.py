from typing import Any

from django.core.management import CommandError

from pools.audit import audit
from pools.kit import commands


class Command(commands.Command):
    help = "Check every invariant of slots, codes, payments and the ledger."

    def handle(self, **options: Any) -> None:
        problems = audit()
        for problem in problems:
            self.stdout.write(problem)
        if problems:
            raise CommandError(f"{len(problems)} invariant(s) broken.")
        self.stdout.write("The audit is clean.")
