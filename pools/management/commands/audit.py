from typing import Any

from django.core.management import CommandError

from config import commands
from pools.audit import audit


class Command(commands.Command):
    help = "Check every invariant of slots, codes, payments and the ledger."

    def handle(self, **options: Any) -> None:
        problems = audit()
        for problem in problems:
            self.stdout.write(problem)
        if problems:
            raise CommandError(f"{len(problems)} invariant(s) broken.")
        self.stdout.write("The audit is clean.")
