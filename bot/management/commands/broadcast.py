from argparse import ArgumentParser
from datetime import datetime
from typing import Any

from django.core.management import CommandError
from django.utils import timezone

from bot.models import Broadcast
from bot.outbox import broadcasts
from pools.kit import commands
from pools.kit.localtime import in_zone
from pools.lifecycle import find_pool

CONTROLS = {"pause": broadcasts.pause, "resume": broadcasts.resume, "cancel": broadcasts.cancel}


class Command(commands.Command):
    help = "Send a text to all subscribers or a pool's holders. The same key never sends twice."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--key", required=True, help="names this broadcast for ever")
        parser.add_argument("--text", help="in Telegram's HTML. Without it, progress is shown")
        parser.add_argument("--pool", metavar="SLUG", help="only to those with a slot in it")
        parser.add_argument("--at", type=datetime.fromisoformat, help="start then, in TIME_ZONE")
        parser.add_argument("--paid", action="store_true", help="up to 1,000 a second, for Stars")
        instead = parser.add_mutually_exclusive_group()
        instead.add_argument("--preview", action="store_true", help="show text, count and cost")
        instead.add_argument("--test", type=int, metavar="CHAT_ID", help="send to one chat only")
        for name in CONTROLS:
            instead.add_argument(f"--{name}", action="store_const", const=name, dest="control")

    def handle(self, *, key: str, text: str | None, control: str | None, **options: Any) -> None:
        if text is None or control:
            self._control(key, control)
            return
        pool = find_pool(options["pool"]) if options["pool"] else None
        start_at = options["at"] and in_zone(options["at"], timezone.get_default_timezone())
        broadcast = broadcasts.save_draft(
            key, text, commands.ACTOR, pool=pool, paid=options["paid"], start_at=start_at
        )
        count = broadcasts.recipients(pool).count()
        cost = f", for up to {count * broadcasts.STARS_PER_PAID_MESSAGE:,.1f} Stars"
        audience = f"{count:,} recipients{cost if broadcast.paid else ''}"
        if options["preview"]:
            self.stdout.write(f"{broadcasts.parse_text(text).text}\n\nIt would go to {audience}.")
        elif options["test"]:
            broadcasts.send_test(broadcast, options["test"])
            self.stdout.write(f"A test is queued for {options['test']}.")
        elif not broadcasts.start(broadcast):
            same = (broadcast.text, broadcast.pool) == (text, pool)
            other = "" if same else ", with another text or audience"
            self.stdout.write(f"The key {key} has been used{other}. Nothing more is queued.")
            self._print_progress(broadcast)
        elif start_at and start_at > timezone.now():
            self.stdout.write(f"Scheduled for {timezone.localtime(start_at):%F %R %Z}: {audience}.")
        else:
            while broadcasts.queue_chunk(broadcast):
                pass
            self.stdout.write(f"Queued for {audience}.")

    def _control(self, key: str, control: str | None) -> None:
        broadcast = Broadcast.objects.filter(key=key).first()
        if not broadcast:
            raise CommandError(f"There is no broadcast with the key {key}. Give its --text.")
        if control and not CONTROLS[control](broadcast):
            raise CommandError(f"Cannot {control} {key}: it is {broadcast.state}.")
        self._print_progress(broadcast)

    def _print_progress(self, broadcast: Broadcast) -> None:
        counts = (f"{count:,} {state}" for state, count in broadcasts.progress(broadcast).items())
        self.stdout.write(f"{broadcast.key} is {broadcast.state}: {', '.join(counts)}.")
