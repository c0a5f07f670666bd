"""What needs an operator. A healthy install has no warning, and every warning can end.

Each module here is one subject, and registers what it looks for with `@finder`.
"""

from importlib import import_module
from pkgutil import iter_modules

from config.monitoring.figures import Figures
from config.monitoring.warnings.concern import FINDERS, Concern
from config.monitoring.warnings.updates import RECENT_WEBHOOK_ERROR

__all__ = ["RECENT_WEBHOOK_ERROR", "Concern", "find_warnings"]

for _subject in iter_modules(__path__):
    import_module(f"{__name__}.{_subject.name}")


def find_warnings(figures: Figures) -> list[Concern]:
    """Those that stop everything come first."""
    in_order = sorted(FINDERS, key=lambda find: (FINDERS[find], find.__module__))
    return [concern for find in in_order for concern in find(figures)]
