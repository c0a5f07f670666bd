"""Keeping released names importable from where they were.

Each package has one table. A key is an old module or `module:name`, and its value is where that is
now. A name goes by its own line if it has one, and else by its module's.
"""

import sys
from collections.abc import Mapping, Sequence
from functools import partial
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pkgutil import resolve_name
from types import ModuleType
from typing import Any


def keep_importable(table: Mapping[str, str]) -> None:
    sys.meta_path.insert(0, _Finder(table))


class _Finder(MetaPathFinder, Loader):
    def __init__(self, table: Mapping[str, str]) -> None:
        self._table = table
        self._modules = {key.partition(":")[0] for key in table}

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in self._modules:
            return None
        # A folder that an upgrade has emptied, but for its `__pycache__`, has no origin.
        spec = PathFinder.find_spec(name, path)
        if not spec or not spec.origin:
            return ModuleSpec(name, self, is_package=True)
        spec.loader = _Forwarding(name, spec.origin, partial(self._look_up, name))
        return spec

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = partial(self._look_up, module.__name__)

    def _look_up(self, module: str, name: str) -> Any:
        if place := self._table.get(f"{module}:{name}"):
            return resolve_name(place)
        if (home := self._table.get(module)) and not name.startswith("_"):
            return getattr(resolve_name(home), name)
        raise AttributeError(f"module {module!r} has no attribute {name!r}")


class _Forwarding(SourceFileLoader):
    """For a module that still exists, and has lost some names."""

    def __init__(self, name: str, path: str, look_up: Any) -> None:
        super().__init__(name, path)
        self._look_up = look_up

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        vars(module)["__getattr__"] = self._look_up
