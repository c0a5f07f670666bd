from typing import Any

from django.conf import settings
from django.db import connection

from config.deployment import background
from config.deployment.running import end_if_database_changes, require_ready_database
from pools.kit import commands, jobs
from pools.kit.commands import on_shutdown


class Command(commands.Command):
    help = "Send the queue and run the sweeps, with no broker. Several may run."

    def handle(self, **options: Any) -> None:
        on_shutdown(jobs.stopping.set)
        require_ready_database()
        connection.close()
        end_if_database_changes()
        if not settings.TELEGRAM_BOT_TOKEN:
            self.stderr.write("TELEGRAM_BOT_TOKEN is not set, so messages will stay queued.")
        self.stdout.write("Working. Ctrl-C finishes the calls in flight and stops.")
        for thread in background.start_threads():
            thread.join()
