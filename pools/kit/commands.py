"""What all of Dibs's management commands share."""

import signal
from collections.abc import Callable
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management.base import BaseCommand, CommandError
from django.dispatch import Signal

from pools.kit.errors import Refused

ACTOR = "command"

# The deployment receives these, and raises CommandError if this process is not fit to go on.
# `joining`: it is about to serve, so it needs every migration and the deployment's secrets.
joining = Signal()
# `signing`: it is about to sign or read invoices, so it needs the deployment's SECRET_KEY.
signing = Signal()
# It has started, and stays up until it is stopped.
staying = Signal()


class Command(BaseCommand):
    """A failure is one line that names its cause, and exit status 1."""

    # They import the whole admin, which costs more than most commands do. `doctor` runs them.
    requires_system_checks = []

    def execute(self, *args: Any, **options: Any) -> str | None:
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
    """Ctrl-C and SIGTERM ask for an orderly end instead of raising somewhere."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: then())
