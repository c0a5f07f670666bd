from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from pools import scope
from pools.kit import commands
from pools.lifecycle import find_pool
from pools.posts import designs
from pools.posts.flags import add_post_options, design_changes


class Command(commands.Command):
    help = "Change the photo, text or button of a pool's post. An empty text restores the usual."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        add_post_options(parser)
        parser.add_argument("--no-photo", action="store_true", help="later posts have no photo")
        scope.add_later_option(parser)

    def handle(self, *, slug: str, no_photo: bool, **options: Any) -> None:
        pool = find_pool(slug)
        if no_photo and options["photo"]:
            raise CommandError("Give --photo or --no-photo, not both.")
        changes = design_changes(options) | ({"photo_id": None} if no_photo else {})
        if not (changes or options["later"]):
            raise CommandError(
                "Give --photo, --no-photo, --post-text, --button, --no-buttons or --list-guests."
            )
        designs.change_design(pool, commands.ACTOR, **changes)
        dates = scope.apply(pool, "post", commands.ACTOR, later=options["later"])
        notes = [*designs.notes_on(pool), *dates]
        self.stdout.write(" ".join([f"The post of {pool.slug} is saved.", *notes]))
