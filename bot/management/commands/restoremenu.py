from typing import Any

from bot.chat import earlier_menu
from pools.kit import commands


class Command(commands.Command):
    help = "Remove Dibs's command menus, and put back those that the bot had before."

    def handle(self, **options: Any) -> None:
        restored = earlier_menu.give_back()
        self.stdout.write(
            f"Dibs's menus are removed. Earlier lists put back: {restored}. "
            "Dibs sets its own again at the next `dibs up`, `dibs poll` or `dibs setwebhook`."
        )
