"""aiogram's types and methods, each prepared when it is first used.

A plain import prepares several hundred models, which takes every test process eight seconds.
"""

import sys
from unittest import mock

from pydantic import BaseModel

with (
    mock.patch.object(BaseModel, "model_config", {"defer_build": True}),
    mock.patch.object(BaseModel, "model_rebuild"),
):
    from aiogram import methods, types
    from aiogram.client.default import Default

__all__ = ["methods", "types"]

# Its modules import one another for type checkers alone, and pydantic looks for the names there.
_names = {name: getattr(types, name) for name in types.__all__} | {"Default": Default}
for _name, _module in list(sys.modules.items()):
    if _name.startswith("aiogram.types."):
        vars(_module).update(_names | vars(_module))
