import time
from argparse import ArgumentParser
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from django.core.management import CommandError
from django.utils import timezone

from bot.broadcasts import audiences, running
from bot.broadcasts.models import Broadcast
from bot.models import Chore, Message
from bot.telegram.markup import TAG_LIST
from pools.kit import chunks, commands
from pools.kit.counts import counted
from pools.kit.localtime import in_zone
from pools.languages import english_name, require_language, translated
from pools.lineups.changing import find_needed
from pools.models import Lineup
from pools.posts import photos
from pools.posts.flags import stored_photo

State = Broadcast.State
FATES: dict[str, str] = {
    Message.State.QUEUED: "has not left yet",
    Message.State.SENDING: "is on its way",
    Message.State.SENT: "was sent",
    Message.State.UNKNOWN: "may or may not have arrived",
    Message.State.FAILED: "failed",
    Message.State.CANCELLED: "was cancelled",
}
CONTROLS = {
    "pause": running.pause,
    "resume": running.resume,
    "cancel": running.cancel,
    "retry": running.retry,
}
# A test goes ahead of every broadcast, so a worker that is running soon has its answer.
TEST_WAIT = timedelta(seconds=15)


class Command(commands.Command):
    help = "Send a text to all subscribers or a pool's holders. The same key never sends twice."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--key", required=True, help="names this broadcast for ever")
        parser.add_argument(
            "--text", help=f"in Telegram's HTML: {TAG_LIST}. Without it, progress is shown"
        )
        parser.add_argument(
            "--translated-text",
            nargs=2,
            action="append",
            default=[],
            metavar=("CODE", "TEXT"),
            help="what readers of that language get instead; repeat it for others",
        )
        parser.add_argument("--language", metavar="CODE", help="the version that --test sends")
        parser.add_argument("--pool", metavar="SLUG", help="only to this pool's or lineup's people")
        parser.add_argument("--photo", type=Path, metavar="FILE", help=photos.ACCEPTED)
        parser.add_argument(
            "--button",
            nargs=2,
            default=["", ""],
            metavar=("LABEL", "TO"),
            help="it leads to a link, or claims in the pool or lineup of that name",
        )
        parser.add_argument(
            "--audience",
            choices=[name for name in Broadcast.Audience.values if name],
            default="",
            help="which of the pool's people, if not those with a slot",
        )
        parser.add_argument(
            "--about-slot",
            action="store_true",
            help="news about the slot itself, which also reaches holders who sent /stop",
        )
        parser.add_argument("--at", type=datetime.fromisoformat, help="start then, in TIME_ZONE")
        parser.add_argument("--paid", action="store_true", help="up to 1,000 a second, for Stars")
        instead = parser.add_mutually_exclusive_group()
        instead.add_argument("--preview", action="store_true", help="show text, count and cost")
        instead.add_argument("--test", type=int, metavar="CHAT_ID", help="send to one chat only")
        for name in CONTROLS:
            instead.add_argument(f"--{name}", action="store_const", const=name, dest="control")

    def handle(self, *, key: str, text: str | None, control: str | None, **options: Any) -> None:
        versions = [(code, "text", version) for code, version in options["translated_text"]]
        if versions and text is None:
            raise CommandError("Give --text too, for the readers of other languages.")
        if options["language"] and not options["test"]:
            raise CommandError("--language picks the version for --test. It limits no audience.")
        if text is None or control:
            self._control(key, control)
            return
        subject = find_needed(options["pool"]) if options["pool"] else None
        start_at = options["at"] and in_zone(options["at"], timezone.get_default_timezone())
        if not Broadcast.objects.filter(key=key).exclude(state=State.DRAFT).exists():
            running.check_time(start_at)
        chosen = {name: options[name] for name in ("paid", "about_slot", "audience")}
        chosen["lineup" if isinstance(subject, Lineup) else "pool"] = subject
        chosen["button"], chosen["button_to"] = options["button"]
        chosen["photo_id"] = options["photo"] and stored_photo(options["photo"])
        chosen["translations"] = translated({}, versions)
        language = options["language"] and require_language(options["language"])
        broadcast = running.save_draft(key, text, commands.ACTOR, start_at=start_at, **chosen)
        audience = _audience(broadcast)
        if options["preview"]:
            for code, params in running.contents_of(Broadcast(text=text, **chosen)).items():
                heading = f"In {english_name(code)}:\n" if code else ""
                self.stdout.write(f"{heading}{params['text']}\n\n")
            self.stdout.write(f"It would go to {audience}.")
        elif options["test"]:
            self._await_test(running.send_test(broadcast, options["test"], language))
        elif not running.start(broadcast):
            given = {name: value for name, value in chosen.items() if name != "paid"}
            same = all(getattr(broadcast, n) == v for n, v in (given | {"text": text}).items())
            other = "" if same else ", with another text or audience"
            self.stdout.write(f"The key {key} has been used{other}. Nothing more is queued.")
            self._print_progress(broadcast)
        elif broadcast.awaits_draw:
            self.stdout.write(f"It waits for the draw. So far it is for {audience}.")
        elif broadcast.is_early:
            at = timezone.localtime(broadcast.leaves_at)
            self.stdout.write(f"Scheduled for {at:%F %R %Z}: {audience}.")
        else:
            chunks.run(lambda: running.queue_chunk(broadcast), urgent=True)
            self.stdout.write(f"Queued for {audience}.")

    def _await_test(self, test: Message) -> None:
        self.stdout.write(f"A test is queued for {test.chat_id}.")
        asked_at = timezone.now()
        worker = Chore.objects.filter(pk="heartbeat", ran_at__gt=asked_at - TEST_WAIT).exists()
        while worker and not test.settled_at and timezone.now() < asked_at + TEST_WAIT:
            time.sleep(0.1)
            test.refresh_from_db()
        if test.state == Message.State.SENT:
            self.stdout.write("It was sent.")
        elif test.settled_at:
            raise CommandError(_test_line(test))
        else:
            self.stdout.write("It has not left yet. To see how it ends, give --key alone.")

    def _control(self, key: str, control: str | None) -> None:
        broadcast = Broadcast.objects.filter(key=key).first()
        if not broadcast:
            raise CommandError(f"There is no broadcast with the key {key}. Give its --text.")
        if control and not CONTROLS[control](broadcast):
            also = " Only an ended one with failed copies can be." if control == "retry" else ""
            raise CommandError(f"Cannot {control} {key}: it is {broadcast.state}.{also}")
        self._print_progress(broadcast)

    def _print_progress(self, broadcast: Broadcast) -> None:
        say, heading = self.stdout.write, f"{broadcast.key} is {broadcast.state}"
        if not running.is_unstarted(broadcast):
            counts = running.progress(broadcast).items()
            say(f"{heading}: {', '.join(f'{count:,} {state}' for state, count in counts)}.")
        elif broadcast.state == State.CANCELLED:
            say(f"{heading}. Nothing was sent.")
        else:
            at = broadcast.leaves_at and timezone.localtime(broadcast.leaves_at)
            when = f", and set for {at:%F %R %Z}" if at else ""
            say(f"{heading}{when}. Nothing is queued yet. It is for {_audience(broadcast)}.")
        if broadcast.skipped:
            say(f"Holders skipped for /stop: {broadcast.skipped:,}.")
        if broadcast.paid_refused:
            say(f"It fell back to the free rate: {broadcast.paid_refused}")
        if broadcast.last_test:
            say(_test_line(broadcast.last_test))
        for error, count in running.commonest_errors(broadcast):
            say(f"{count:,} failed: {error}")
        if broadcast.state == State.FAILED:
            raise CommandError("It reached nobody. Mend the cause, then give --retry.")


def _audience(broadcast: Broadcast) -> str:
    by_language = audiences.count_by_language(broadcast)
    count = sum(readers for _, readers in by_language)
    audience = counted(count, "recipient")
    if by_language[1:]:
        audience += f" ({', '.join(f'{english_name(code)} {n:,}' for code, n in by_language)})"
    if broadcast.paid:
        audience += f", for up to {count * running.STARS_PER_PAID_MESSAGE:,.1f} Stars"
    if skipped := audiences.count_skipped(broadcast):
        audience += f". Holders skipped for /stop, whom --about-slot would reach: {skipped:,}"
    if audiences.lacks_check_ins(broadcast):
        audience += ". Nobody has been let in at the door, so Dibs cannot tell who came"
    return audience


def _test_line(test: Message) -> str:
    return f"The test to {test.chat_id} {FATES[test.state]}. {test.error}".rstrip()
