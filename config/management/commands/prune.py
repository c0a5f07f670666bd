from typing import Any

from config import background, commands


class Command(commands.Command):
    help = "Delete old updates and settled messages now. The background work does this too."

    def handle(self, **options: Any) -> None:
        counts = ", ".join(f"{count:,} {name}" for name, count in background.prune().items())
        self.stdout.write(f"Pruned {counts}.")
