from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from bot.words import rewording
from bot.words.phrases import Phrase, rewordable_phrases
from bot.words.voice import Voice
from pools import scope
from pools.kit import commands
from pools.languages import require_language
from pools.lifecycle import find_pool


class Command(commands.Command):
    help = "Show the bot's texts, or put one in your own words."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("name", nargs="?", help="such as cards.won. Without it, all texts are shown")
        add("--language", metavar="CODE", help="default DIBS_LANGUAGE")
        add("--pool", metavar="SLUG", help="for this pool alone")
        change = parser.add_mutually_exclusive_group()
        change.add_argument(
            "--text",
            action="append",
            help="in Telegram's HTML; repeat it for each plural form, in the order shown",
        )
        change.add_argument("--reset", action="store_true")
        scope.add_later_option(parser)

    def handle(
        self, *, name: str | None, text: list[str] | None, reset: bool, **options: Any
    ) -> None:
        language = require_language(options["language"] or settings.DIBS_LANGUAGE)
        pool = find_pool(options["pool"]) if options["pool"] else None
        phrases = rewordable_phrases()
        if not name and not text and not reset:
            shown = [phrase for phrase in phrases.values() if phrase.is_about_a_pool or not pool]
        elif phrase := phrases.get(name or ""):
            shown = [phrase]
        else:
            raise CommandError("Name one of the texts that `dibs reword` shows.")
        if text:
            forms = rewording.plural_examples(shown[0], language)
            if len(text) != len(forms):
                raise CommandError(f"Give --text once for each of: {', '.join(forms)}.")
            texts = dict(zip(forms, text, strict=True))
            rewording.reword(shown[0], language, pool, texts, commands.ACTOR)
        elif reset:
            rewording.reset(shown[0], language, pool)
        if text or reset:
            for line in scope.apply(pool, "words", commands.ACTOR, later=options["later"]):
                self.stdout.write(line)
        self.stdout.write("\n".join(_described(each, Voice(language, pool)) for each in shown))


def _described(phrase: Phrase, voice: Voice) -> str:
    placeholders = "".join(f" {{{name}}}" for name in phrase.placeholders)
    lines = [f"== {phrase.name} ({phrase.form.label}){placeholders}"]
    for category, counts in rewording.plural_examples(phrase, voice.language).items():
        source = next(voice.sources(phrase, counts[0]))
        lines.append(f"{category}: {source}" if phrase.plural else source)
    return "\n".join(lines) + "\n"
