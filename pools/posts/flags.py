"""The flags that say how a pool's post looks."""

from argparse import ArgumentParser, BooleanOptionalAction
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import CommandError

from pools.posts import photos

BUTTONS_HELP = "--no-buttons posts the link alone, since buttons hide a channel's comments"


def add_post_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--photo", type=Path, metavar="FILE", help=f"for its post: {photos.ACCEPTED}")
    add("--post-text", metavar="HTML", help="formatted, in the post in place of the description")
    add("--button", metavar="TEXT", help="the label of the post's button, in place of Claim")
    add("--buttons", action=BooleanOptionalAction, help=BUTTONS_HELP)
    add("--list-guests", action=BooleanOptionalAction, help="in a group, it names who is coming")


def design_changes(options: dict[str, Any]) -> dict[str, Any]:
    """For `change_design`. A photo is stored on the way."""
    given = {"text": options["post_text"], "button": options["button"]}
    changes = {name: value.strip() for name, value in given.items() if value is not None}
    if options["buttons"] is not None:
        changes["no_buttons"] = not options["buttons"]
    if options["list_guests"] is not None:
        changes["lists_guests"] = options["list_guests"]
    if options["photo"]:
        changes["photo_id"] = stored_photo(options["photo"])
    return changes


def stored_photo(path: Path | str) -> str:
    try:
        with Path(path).open("rb") as file:
            return photos.store(file)
    except OSError as error:
        raise CommandError(f"Cannot read {path}: {error.strerror}.") from None
    except ValidationError as error:
        raise CommandError(f"{path}: {error.messages[0]}") from None
