from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError
from django.db import transaction
from django.utils import timezone

from pools.codes.flags import add_file_options, import_file, read_file
from pools.draws import progress
from pools.events import flags as eventflags
from pools.events import series
from pools.events.times import read_times
from pools.gates.flags import add_chat_options, chat_fields
from pools.kit import commands
from pools.kit.counts import counted
from pools.languages import TRANSLATED, require_language, translated
from pools.lifecycle import create_pool
from pools.management.flags import add_settings, given_settings, refuse_other_kinds
from pools.models.questions import from_lines
from pools.posts.designs import change_design
from pools.posts.flags import add_post_options, design_changes
from pools.public.addresses import page_url


class Command(commands.Command):
    help = "Make a pool. It is open at once unless --opens is given."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("slug", help="up to 48 of a-z 0-9 _ -")
        size = parser.add_mutually_exclusive_group()
        size.add_argument("--capacity", type=int, metavar="N")
        size.add_argument("--codes", type=Path, metavar="FILE", help="text, CSV or xlsx")
        add_settings(parser)
        add_chat_options(parser)
        add(
            "--ask",
            action="append",
            default=[],
            metavar="TEXT",
            help="a question for whoever gets a slot; repeat it for up to five. "
            "Choices follow it, as in 'Your size? | S | M | L', or a type: [phone], [email], "
            "[number] or [photo]. '[de] TEXT' translates the question before it",
        )
        add(
            "--ask-first",
            action="append",
            default=[],
            metavar="TEXT",
            help="like --ask, but the slot is held until the question is answered",
        )
        for field in TRANSLATED:
            add(
                f"--translated-{field}",
                nargs=2,
                action="append",
                default=[],
                metavar=("CODE", "TEXT"),
                help=f"its {field} in that language; repeat it for others",
            )
        add_post_options(parser)
        add("--repeat", metavar="RRULE", help="repeat the event or giveaway, as in FREQ=WEEKLY")
        add_file_options(parser)

    def handle(self, *, slug: str, codes: Path | None, **options: Any) -> None:
        refuse_other_kinds(fields := given_settings(options))
        if not (codes or fields.keys() & {"capacity", "prizes"}):
            raise CommandError("Give --capacity or --codes, or for a giveaway --prize.")
        if options["repeat"] and not fields.keys() & {"starts_at", "is_draw"}:
            raise CommandError("--repeat needs --starts, or --draw.")
        fields |= chat_fields(options)
        fields = read_times(fields)
        questions = from_lines(options["ask_first"], required=True) + from_lines(options["ask"])
        fields |= _languages(options) | {"questions": questions}
        found = read_file(codes, options) if codes else None
        design = design_changes(options)
        with transaction.atomic():
            # Named prizes set the capacity, and their codes are dealt out among them.
            uses_codes = bool(found) and "prizes" not in fields
            pool = create_pool(slug, commands.ACTOR, uses_codes=uses_codes, **fields)
            if design:
                change_design(pool, commands.ACTOR, **design)
            report = import_file(pool, found, allow_shared=options["allow_shared"]) if found else ""
            series.repeat(pool, options["repeat"] or "", commands.ACTOR)
        pool.refresh_from_db()
        size = counted(pool.capacity, pool.kind.unit)
        page = f" Its page is {url}" if (url := page_url(pool)) else ""
        if pool.is_draw:
            page += f" Its draw can be checked at {progress.page_url(pool)}"
        self.stdout.write(f"Created {pool.slug} with {size}.{page}\n{report}")
        for question in pool.asks:
            self.stdout.write(question.as_sentence())
        if pool.series_id:
            self.stdout.write(eventflags.dates_of(pool))
        if not pool.is_unclosed(timezone.now()):
            passed = f"{timezone.localtime(pool.closing, pool.zone):%Y-%m-%d %H:%M %Z}"
            self.stderr.write(f"Warning: {pool.slug} is closed already, since {passed} has passed.")


def _languages(options: dict[str, Any]) -> dict[str, Any]:
    given = [(code, f, text) for f in TRANSLATED for code, text in options[f"translated_{f}"]]
    language = require_language(options["language"]) if options["language"] else ""
    return {"language": language, "translations": translated({}, given)}
