from typing import Any

from config.deployment import pruning
from pools.kit import commands


class Command(commands.Command):
    help = "Delete old updates and settled messages now. The background work does this too."

    def handle(self, **options: Any) -> None:
        counts = ", ".join(f"{count:,} {name}" for name, count in pruning.prune().items())
        self.stdout.write(f"Pruned {counts}.")
