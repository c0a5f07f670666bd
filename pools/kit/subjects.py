"""Finding the parts of subjects.

A subject is a folder of an app, such as `pools/draws/`. Its parts have the same names in every
subject, so a new subject needs no mention anywhere: `models`, `hooks`, `privacy`, `admin`, `texts`
and `warnings` are each imported from all the folders that have them.
"""

from functools import cache
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from types import ModuleType

from django.apps import AppConfig

ROOT = Path(__file__).parents[2]


@cache
def import_parts(app: str, part: str) -> list[ModuleType]:
    """Import this part of each subject. Where the part is a folder, import all its modules."""
    folder = ROOT / app
    found = sorted([*folder.glob(f"*/{part}.py"), *folder.glob(f"*/{part}/__init__.py")])
    subjects = [path.relative_to(folder).parts[0] for path in found]
    # The kit has base classes under these names, and registers nothing.
    parts = [import_module(f"{app}.{name}.{part}") for name in subjects if name != "kit"]
    return parts + [
        import_module(f"{package.__name__}.{module.name}")
        for package in parts
        for module in iter_modules(getattr(package, "__path__", []))
    ]


class WithSubjects(AppConfig):
    """An app whose subjects have models of their own."""

    default = False

    def import_models(self) -> None:
        super().import_models()
        import_parts(self.name, "models")

    def ready(self) -> None:
        import_parts(self.name, "hooks")
        import_parts(self.name, "privacy")
