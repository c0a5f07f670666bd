from argparse import ArgumentParser
from typing import Any

from babel.messages.pofile import PoFileError
from django.core.management import CommandError

from bot.words import catalogues
from pools.kit import commands


class Command(commands.Command):
    help = "Update the .po files from the bot's texts, compile them, and list their faults."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--check", action="store_true", help="write nothing")

    def handle(self, *, check: bool, **options: Any) -> None:
        found = []
        for language in catalogues.translated_languages():
            try:
                if not check:
                    catalogues.refresh(language)
                found += [f"{language}: {problem}" for problem in catalogues.problems(language)]
            except (PoFileError, OSError, UnicodeError) as error:
                raise CommandError(f"{catalogues.path_of(language, 'po')}: {error}") from None
        self.stdout.write("\n".join(found) or "Every text is in every language.")
        if found:
            raise CommandError(f"To mend: {len(found):,}.")
