"""The reads and writes of a rush, where building a query in the ORM costs more than running it."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import Any, TypeVar

import msgspec
import psycopg
from django.db import DEFAULT_DB_ALIAS, connections, models, transaction
from django.db.backends.utils import CursorWrapper

M = TypeVar("M", bound=models.Model)

# Rows a statement: with twenty columns it stays under SQLite's 32,766 parameters.
CHUNK = 1000
# With JIT on, the cost of a scan that cannot be avoided would have it compiled.
_PLANNER_SETTINGS = """
    SET LOCAL enable_seqscan = off;
    SET LOCAL jit = off;
    SET LOCAL plan_cache_mode = force_generic_plan
"""

_keeps_plans = ContextVar("keeps_plans", default=False)


def insert(
    model: type[models.Model],
    fields: Sequence[str],
    rows: Sequence[Sequence[Any]],
    then: str = "",
) -> list[tuple[Any, ...]]:
    """Insert rows in the order given. `then` is an ON CONFLICT or RETURNING clause.

    `bulk_create` can neither update conditionally nor say which rows were new.
    """
    returned: list[tuple[Any, ...]] = []
    connection, table = connections[DEFAULT_DB_ALIAS], model._meta.db_table
    for start in range(0, len(rows), CHUNK):
        chunk, columns = rows[start : start + CHUNK], _quoted(fields)
        if connection.vendor == "postgresql":
            source = f"SELECT {columns} FROM json_populate_recordset(NULL::{table}, %s)"
            params = [_as_json(fields, chunk)]
        else:
            source = "VALUES " + ", ".join([f"({', '.join(['%s'] * len(fields))})"] * len(chunk))
            params = [value for row in _for_sqlite(model, fields, chunk) for value in row]
        with _cursor() as cursor:
            cursor.execute(f"INSERT INTO {table} ({columns}) {source} {then}", params)
            if "RETURNING" in then:
                returned += cursor.fetchall()
    return returned


def insert_all(objects: Sequence[models.Model], then: str = "RETURNING id") -> None:
    """Insert new objects of one model, which get their ids unless `then` says otherwise."""
    if not objects:
        return
    fields = _fields_but_id(type(objects[0]))
    for each in objects:
        # A related object may have got its id since it was assigned.
        for name, related in each._state.fields_cache.items():
            if related and f"{name}_id" in fields:
                vars(each)[f"{name}_id"] = related.pk
    rows = [[vars(each)[name] for name in fields] for each in objects]
    # Ids are drawn in the order of the rows, whatever order they are returned in.
    ids = sorted(insert(type(objects[0]), fields, rows, then))
    for each, (pk,) in zip(objects, ids, strict=False):
        each.pk, each._state.adding, each._state.db = pk, False, DEFAULT_DB_ALIAS


def update(model: type[models.Model], fields: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """Write these fields. Each row ends with its id. `bulk_update`'s CASE costs far more."""
    if not rows:
        return
    connection, table = connections[DEFAULT_DB_ALIAS], model._meta.db_table
    with _cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(
                f"UPDATE {table} SET {', '.join(f'{name} = given.{name}' for name in fields)} "
                f"FROM json_populate_recordset(NULL::{table}, %s) given "
                f"WHERE {table}.id = given.id "
                # The planner cannot see into the JSON, and might walk the table to join it.
                f"AND {table}.id = ANY(%s)",
                [_as_json([*fields, "id"], rows), _as_array([row[-1] for row in rows])],
            )
        else:
            assignments = ", ".join(f"{name} = %s" for name in fields)
            statement = f"UPDATE {table} SET {assignments} WHERE id = %s"
            cursor.executemany(statement, _for_sqlite(model, fields, rows))


def update_all(objects: Sequence[models.Model], fields: Sequence[str]) -> None:
    if objects:
        rows = [[*(getattr(each, name) for name in fields), each.pk] for each in objects]
        update(type(objects[0]), fields, rows)


def select(model: type[M], condition: str, *params: Any) -> list[M]:
    """Like `raw()`, which works out its columns anew each time."""
    connection = connections[DEFAULT_DB_ALIAS]
    names, converters = _reader(model)
    query = f"SELECT {_quoted(names)} FROM {model._meta.db_table} WHERE {condition}"
    with _cursor() as cursor:
        cursor.execute(query, params)
        rows = [list(row) for row in cursor.fetchall()]
    for position, convert, column in converters:
        for row in rows:
            row[position] = convert(row[position], column, connection)
    return [model.from_db(DEFAULT_DB_ALIAS, names, row) for row in rows]


def select_in(model: type[M], column: str, ids: Collection[int], also: str = "") -> list[M]:
    if not ids:
        return []
    if connections[DEFAULT_DB_ALIAS].vendor == "postgresql":
        return select(model, f"{column} = ANY(%s) {also}", _as_array(ids))
    return select(model, f"{column} IN ({_numbers(ids)}) {also}")


@contextmanager
def rush() -> Iterator[None]:
    """A transaction in which PostgreSQL prefers indexes, and keeps the plans of this module.

    A rush fills tables faster than PostgreSQL gathers statistics. Believing them small, it would
    read them whole for each batch, and keep such plans for checking foreign keys.
    """
    connection = connections[DEFAULT_DB_ALIAS]
    with transaction.atomic():
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute(_PLANNER_SETTINGS)
        token = _keeps_plans.set(connection.vendor == "postgresql")
        try:
            yield
        finally:
            _keeps_plans.reset(token)


def _cursor() -> CursorWrapper:
    connection = connections[DEFAULT_DB_ALIAS]
    cursor = connection.cursor()
    # Only in a rush: a plan made elsewhere may read a small table whole, and would be kept.
    if _keeps_plans.get():
        # Django's cursor pastes the values into the text, so that no statement ever repeats.
        cursor.cursor = psycopg.Cursor(connection.connection)
    return cursor


def _as_array(ids: Collection[int]) -> str:
    return f"{{{_numbers(ids)}}}"


def _quoted(names: Sequence[str]) -> str:
    return '"' + '", "'.join(names) + '"'


def _numbers(ids: Collection[int]) -> str:
    return ", ".join(f"{number:d}" for number in ids)


def _as_json(fields: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    """One parameter for all rows: psycopg parses a statement's placeholders in Python."""
    return msgspec.json.encode([dict(zip(fields, row, strict=True)) for row in rows]).decode()


def _for_sqlite(
    model: type[models.Model], fields: Sequence[str], rows: Sequence[Sequence[Any]]
) -> list[list[Any]]:
    connection, prepared = connections[DEFAULT_DB_ALIAS], [list(row) for row in rows]
    for position, name in enumerate(fields):
        field = model._meta.get_field(name)
        # Numbers and text go to the driver as they are.
        if isinstance(field, models.DateTimeField | models.JSONField):
            for row in prepared:
                row[position] = field.get_db_prep_save(row[position], connection)
    return prepared


@lru_cache
def _fields_but_id(model: type[models.Model]) -> list[str]:
    return [field.attname for field in model._meta.concrete_fields if field.name != "id"]


@lru_cache
def _reader(model: type[models.Model]) -> tuple[list[str], list[tuple[int, Any, Any]]]:
    """A model's columns, and Django's converters for those whose values need one."""
    connection = connections[DEFAULT_DB_ALIAS]
    fields = model._meta.concrete_fields
    converters = [
        (position, convert, column)
        for position, column in enumerate(field.cached_col for field in fields)
        for convert in connection.ops.get_db_converters(column)
        + column.get_db_converters(connection)
    ]
    return [field.attname for field in fields], converters
