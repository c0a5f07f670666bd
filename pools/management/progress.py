"""Waiting for a long action in a command."""

from django.core.management import CommandError
from rich.console import Console
from rich.progress import Progress

from pools.actions import running
from pools.kit import jobs
from pools.models import LongAction


def wait_for(action: LongAction) -> LongAction:
    """With a progress bar on a terminal."""
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task(action.get_kind_display(), total=action.total)
        try:
            return running.finish(action, lambda now: progress.update(task, completed=now.done))
        except Exception as error:
            cause = jobs.log_failure(str(action), error)
            raise CommandError(
                f"{cause}. It is not over: Dibs tries again in the background."
            ) from None
