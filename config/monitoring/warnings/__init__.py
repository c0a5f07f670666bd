"""What needs an operator. A healthy install has no warning, and every warning can end.

The modules here watch the machinery, and each subject's `warnings` watches that subject. They all
register what they look for with `@finder`.
"""

from django.db import DatabaseError, InterfaceError

from bot.models import Chore
from config.monitoring.figures import Figures
from config.monitoring.warnings.updates import RECENT_WEBHOOK_ERROR
from pools.concerns import FINDERS, Concern, Finder
from pools.kit import jobs
from pools.kit.subjects import import_parts

__all__ = ["RECENT_WEBHOOK_ERROR", "Concern", "find_warnings"]

MODULES = [module for app in ("pools", "bot", "config") for module in import_parts(app, "warnings")]


def find_warnings(figures: Figures) -> list[Concern]:
    """Those that stop everything come first."""
    in_order = sorted(FINDERS, key=lambda find: (FINDERS[find], find.__module__))
    return [concern for find in in_order for concern in _found_by(find, figures)]


def _found_by(find: Finder, figures: Figures) -> list[Concern]:
    """A finder that raises must neither hide the others' warnings nor pass for good news."""
    try:
        return list(find(figures))
    except (DatabaseError, InterfaceError):
        raise
    except Exception as error:
        subject = find.__name__.strip("_")
        jobs.log_failure(f"checking {subject}", error)
        return [
            Concern(
                f"check_failing:{subject}",
                f"The check “{subject.replace('_', ' ')}” fails, so a trouble there would not show",
                f"This is a bug in Dibs. The log has the traceback of a {type(error).__name__}.",
                Chore,
            )
        ]
