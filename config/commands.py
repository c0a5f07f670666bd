"""What all of Dibs's management commands share."""

import signal
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management.base import BaseCommand, CommandError

from pools.errors import Refused

ACTOR = "command"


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
