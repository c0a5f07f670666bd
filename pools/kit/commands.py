"""What all of Dibs's management commands share."""

import signal
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management.base import BaseCommand, CommandError
from django.utils.module_loading import import_string

from pools.kit.errors import Refused

ACTOR = "command"


class Command(BaseCommand):
    """A failure is one line that names its cause, and exit status 1."""

    # Django's checks import the whole admin, which takes longer than most commands do.
    # `doctor` runs them instead.
    requires_system_checks = []

    def execute(self, *args: Any, **options: Any) -> str | None:
        # The check belongs to a higher layer, which this one may not import.
        check: Callable[[str], None] = import_string(settings.CHECK_BEFORE_COMMAND)
        check(self.__module__.rpartition(".")[2])
        try:
            return super().execute(*args, **options)
        except ValidationError as error:
            by_field = getattr(error, "message_dict", {"": error.messages})
            lines = (f"{field}: {' '.join(why)}".lstrip(": ") for field, why in by_field.items())
            raise CommandError(" ".join(lines)) from None
        except Refused as error:
            raise CommandError(str(error)) from None
        except BrokenPipeError:
            # The reader, such as `head`, has had enough.
            raise SystemExit(128 + signal.SIGPIPE) from None


def on_shutdown(then: Callable[[], object]) -> None:
    """Have Ctrl-C and SIGTERM call `then`, so that they interrupt no work half way."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: then())
