"""A base for the models of which a crowd makes several rows for each person."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from django.db import models
from django.db.models.base import ModelState


class CrowdModel(models.Model):
    """Django sets each field of a new object by itself, which is slow for a wide table.

    This fills them all at once. It sends neither `pre_init` nor `post_init`.
    """

    class Meta:
        abstract = True

    def __init__(self, *row: Any, **given: Any) -> None:
        fields = _fields_of(type(self))
        if len(row) == len(fields.defaults) and not given and models.DEFERRED not in row:
            vars(self).update(zip(fields.defaults, row, strict=True), _state=ModelState())
        elif not row and given.keys() <= fields.names:
            vars(self).update(fields.defaults, _state=ModelState())
            vars(self).update((name, make()) for name, make in fields.made if name not in given)
            for name, value in given.items():
                setattr(self, name, value)
        else:
            super().__init__(*row, **given)


class _Fields(NamedTuple):
    names: set[str]
    # Of every column, in order. Those that are made anew for each object have None.
    defaults: dict[str, Any]
    made: list[tuple[str, Callable[[], Any]]]


@cache
def _fields_of(model: type[models.Model]) -> _Fields:
    fields = model._meta.concrete_fields
    made = {f.attname: f.get_default for f in fields if f.has_default() and callable(f.default)}
    return _Fields(
        {name for field in fields for name in (field.name, field.attname)},
        {f.attname: None if f.attname in made else f.get_default() for f in fields},
        list(made.items()),
    )
