"""Lets SQLite take a list of any length in an `__in` filter or a `prefetch_related`.

Django gives each value a variable, of which SQLite allows 32,766. For a prefetch of a foreign key
it even chains the values with OR, and SQLite refuses a chain of 1,000. Mending both here means that
no caller has to know how large its list can get.
"""

import json
from typing import Any

from django.db.models.fields.tuple_lookups import TupleIn  # type: ignore[import-untyped]
from django.db.models.lookups import In

# A shorter list stays as Django writes it, so that the planner can see its values.
LONG_LIST = 500


def _in(lookup: Any, compiler: Any, connection: Any) -> Any:
    is_list = lookup.rhs_is_direct_value()
    if isinstance(lookup, TupleIn) and is_list and len(lookup.lhs) == 1:
        (column,) = lookup.lhs
        return _in(In(column, [value for (value,) in lookup.rhs]), compiler, connection)
    if is_list and len(lookup.rhs) >= LONG_LIST and not _has_several_columns(lookup):
        variables, values = lookup.process_rhs(compiler, connection)
        is_plain = variables == f"({', '.join(['%s'] * len(values))})"
        if is_plain and all(_survives_json(value) for value in values):
            column, params = lookup.process_lhs(compiler, connection)
            return f"{column} IN (SELECT value FROM json_each(%s))", [*params, json.dumps(values)]
    return lookup.as_sql(compiler, connection)


def _has_several_columns(lookup: Any) -> bool:
    return hasattr(lookup.lhs, "__len__")


def _survives_json(value: object) -> bool:
    return isinstance(value, int) or (isinstance(value, str) and "\0" not in value)


# Django documents `as_<vendor>` as the way to change an expression for one database.
In.as_sqlite = _in  # type: ignore[attr-defined]
