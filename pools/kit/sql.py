"""Statements for a crowd, where building a query in the ORM costs more than running it.

Only an app's `queries.py` calls these. Columns come from the models, so a new field needs no edit.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import Any, TypeVar

import msgspec
import psycopg
from django.db import DEFAULT_DB_ALIAS, connections, models, transaction
from django.db.backends.utils import CursorDebugWrapper, CursorWrapper
from django.db.models.sql import UpdateQuery

# Every process imports this module, so it is where the lookups for long lists are installed.
from pools.kit import chunks, lookups  # noqa: F401

M = TypeVar("M", bound=models.Model)
Rows = Sequence[Sequence[Any]]

# With this many rows and thirty columns, a statement stays under SQLite's 32,766 parameters.
CHUNK = 1000
# JIT is off because `enable_seqscan = off` gives an unavoidable scan a huge estimated cost, and
# PostgreSQL would then spend time compiling it.
_PLANNER = {"enable_seqscan": "off", "jit": "off", "plan_cache_mode": "force_generic_plan"}
# The values of these fields go to SQLite's driver as they are.
_PLAIN = (models.IntegerField, models.CharField, models.TextField, models.ForeignKey)

_keeps_plans = ContextVar("keeps_plans", default=False)


def insert(
    model: type[models.Model], fields: Sequence[str], rows: Rows, then: str = ""
) -> list[tuple[Any, ...]]:
    """Insert rows in the order given. Fields that are left out get one default for all rows.

    `then` is an ON CONFLICT or RETURNING clause. `bulk_create` can neither update conditionally
    nor say which rows were new.
    """
    if rows and (omitted := _omitted(model, tuple(fields))):
        fields = [*fields, *(field.attname for field in omitted)]
        defaults = [field.get_default() for field in omitted]
        rows = [[*row, *defaults] for row in rows]
    returned: list[tuple[Any, ...]] = []
    table, columns = model._meta.db_table, _quoted(fields)
    for chunk in chunks.split(rows, CHUNK):
        if _on_postgresql():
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


def upsert(model: type[M], fields: Sequence[str], rows: Rows, on_conflict: str) -> list[M]:
    """Insert, and return the rows that were written as they now stand."""
    returning = f"{on_conflict} RETURNING {_quoted(_reader(model)[0])}"
    return _objects(model, insert(model, fields, rows, returning))


def insert_all(objects: Sequence[models.Model], then: str = "RETURNING id") -> None:
    """Insert new objects of one model, which get their ids unless `then` says otherwise."""
    if not objects:
        return
    model = type(objects[0])
    fields, columns = written_columns(model), [vars(each) for each in objects]
    for field in model._meta.concrete_fields:
        if isinstance(field, models.ForeignKey):
            for each, values in zip(objects, columns, strict=True):
                # A related object may have got its id since it was assigned.
                if values[field.attname] is None and field.is_cached(each):
                    setattr(each, field.name, getattr(each, field.name))
    rows = [[values[name] for name in fields] for values in columns]
    # Ids are drawn in the order of the rows, whatever order they are returned in.
    for each, (pk,) in zip(objects, sorted(insert(model, fields, rows, then)), strict=False):
        each.pk, each._state.adding, each._state.db = pk, False, DEFAULT_DB_ALIAS


def update(model: type[models.Model], fields: Sequence[str], rows: Rows) -> None:
    """Write these fields. Each row ends with its id. This is far faster than `bulk_update`."""
    if not rows:
        return
    table = model._meta.db_table
    with _cursor() as cursor:
        if _on_postgresql():
            assignments = ", ".join(f'"{name}" = given."{name}"' for name in fields)
            cursor.execute(
                f"UPDATE {table} SET {assignments} "
                f"FROM json_populate_recordset(NULL::{table}, %s) given "
                f"WHERE {table}.id = given.id "
                # The planner cannot see into the JSON, and might walk the table to join it.
                f"AND {table}.id = ANY(%s)",
                [_as_json([*fields, "id"], rows), _as_array([row[-1] for row in rows])],
            )
        else:
            assignments = ", ".join(f'"{name}" = %s' for name in fields)
            statement = f"UPDATE {table} SET {assignments} WHERE id = %s"
            cursor.executemany(statement, _for_sqlite(model, fields, rows))


def update_all(objects: Sequence[models.Model], fields: Sequence[str]) -> None:
    if objects:
        rows = [[*(getattr(each, name) for name in fields), each.pk] for each in objects]
        update(type(objects[0]), fields, rows)


def compiled_update(rows: "models.QuerySet[Any]", **values: Any) -> Callable[[int], int]:
    """`rows.update(**values)`, built once to be run often.

    The result runs it so many times in one round trip, and returns the sum of their row counts.
    """
    query = rows.query.chain(UpdateQuery)
    assert isinstance(query, UpdateQuery)
    query.add_update_values(values)
    statement, params = query.get_compiler(DEFAULT_DB_ALIAS).as_sql()

    def run(times: int) -> int:
        with _cursor() as cursor:
            if times == 1:
                # The query log leaves out the values of `executemany`.
                cursor.execute(statement, params)
            else:
                cursor.executemany(statement, [params] * times)
            return int(cursor.rowcount)

    return run


def select(model: type[M], condition: str, *params: Any) -> list[M]:
    """This is faster than `raw()`, which works out its columns anew each time."""
    query = f"SELECT {_quoted(_reader(model)[0])} FROM {model._meta.db_table} WHERE {condition}"
    with _cursor() as cursor:
        cursor.execute(query, params)
        return _objects(model, cursor.fetchall())


def select_in(model: type[M], column: str, ids: Collection[int], also: str = "") -> list[M]:
    if not ids:
        return []
    if _on_postgresql():
        return select(model, f"{column} = ANY(%s) {also}", _as_array(ids))
    return select(model, f"{column} IN ({_numbers(ids)}) {also}")


def select_each(model: type[M], column: str, texts: Sequence[str]) -> list[M]:
    """Look up each of these texts, which must all differ, in the column's index.

    Given a long list and no statistics, PostgreSQL expects it to match most of the table, and reads
    all of that. `OFFSET 0` keeps it from making one join of the lookups.
    """
    if _on_postgresql():
        lookup = f"SELECT id FROM {model._meta.db_table} WHERE {column} = wanted OFFSET 0"
        ids = f"SELECT found.id FROM json_array_elements_text(%s) wanted, LATERAL ({lookup}) found"
        condition = f"id = ANY(ARRAY({ids}))"
    else:
        condition = f"{column} IN (SELECT value FROM json_each(%s))"
    return select(model, condition, msgspec.json.encode(texts).decode())


def delete(model: type[models.Model], ids: Sequence[int]) -> None:
    """Nothing cascades, so no row is loaded. The database refuses if another refers to one."""
    with _cursor() as cursor:
        for chunk in chunks.split(ids, CHUNK):
            cursor.execute(f"DELETE FROM {model._meta.db_table} WHERE id IN ({_numbers(chunk)})")


@lru_cache
def written_columns(model: type[models.Model]) -> list[str]:
    """Every column but the id, which the database assigns."""
    return [f.attname for f in model._meta.concrete_fields if f is not model._meta.auto_field]


@contextmanager
def kept_plans(lock_seconds: float = 0) -> Iterator[None]:
    """A transaction in which PostgreSQL prefers indexes, and keeps the plans of this module.

    A crowd fills tables faster than PostgreSQL gathers statistics. Believing them small, it would
    read them whole for each batch, and keep such plans for checking foreign keys.

    `lock_seconds` replaces the usual limit on the wait for each lock.
    """
    with transaction.atomic():
        token = _keeps_plans.set(_on_postgresql())
        try:
            limit = {"lock_timeout": f"{lock_seconds * 1000:.0f}"} if lock_seconds else {}
            _set_locally(_PLANNER | limit)
            yield
        finally:
            _keeps_plans.reset(token)


@contextmanager
def ordinary_plans() -> Iterator[None]:
    """Suspends `kept_plans`, for code whose queries were not written with it in mind."""
    _set_locally(dict.fromkeys(_PLANNER, "DEFAULT"))
    token = _keeps_plans.set(False)
    try:
        yield
    finally:
        _keeps_plans.reset(token)
    _set_locally(_PLANNER)


def _set_locally(values: dict[str, str]) -> None:
    if _keeps_plans.get():
        with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
            cursor.execute("; ".join(f"SET LOCAL {name} = {to}" for name, to in values.items()))


def _on_postgresql() -> bool:
    return connections[DEFAULT_DB_ALIAS].vendor == "postgresql"


def _cursor() -> CursorWrapper:
    connection = connections[DEFAULT_DB_ALIAS]
    # A plan made outside `kept_plans` may read a small table whole, and would be kept.
    if not _keeps_plans.get():
        return connection.cursor()
    # Django's cursor pastes the values into the text, so that no statement ever repeats.
    binding = psycopg.Cursor(connection.connection)
    return (_LoggedCursor if connection.queries_logged else CursorWrapper)(binding, connection)


class _LoggedCursor(CursorDebugWrapper):
    """Django would log the text as it was sent, with `$1` in place of each value."""

    def execute(self, sql: Any, params: Any = None) -> None:
        super().execute(sql, params)
        self.db.queries_log[-1]["sql"] = self.db.ops.compose_sql(sql, params)


def _as_array(ids: Collection[int]) -> str:
    return f"{{{_numbers(ids)}}}"


def _quoted(names: Sequence[str]) -> str:
    return '"' + '", "'.join(names) + '"'


def _numbers(ids: Collection[int]) -> str:
    return ", ".join(f"{number:d}" for number in ids)


def _as_json(fields: Sequence[str], rows: Rows) -> str:
    """All rows go in one parameter, because psycopg is slow to parse many placeholders."""
    return msgspec.json.encode([dict(zip(fields, row, strict=True)) for row in rows]).decode()


def _for_sqlite(model: type[models.Model], fields: Sequence[str], rows: Rows) -> list[list[Any]]:
    connection, prepared = connections[DEFAULT_DB_ALIAS], [list(row) for row in rows]
    for position, name in enumerate(fields):
        field = model._meta.get_field(name)
        if isinstance(field, models.Field) and not isinstance(field, _PLAIN):
            for row in prepared:
                row[position] = field.get_db_prep_save(row[position], connection)
    return prepared


@lru_cache
def _omitted(model: type[models.Model], given: tuple[str, ...]) -> list["models.Field[Any, Any]"]:
    rest = set(written_columns(model)) - set(given)
    # A column that defaults to NULL can be left out of the statement.
    fields = (f for f in model._meta.concrete_fields if f.has_default() or not f.null)
    return [field for field in fields if field.attname in rest]


def _objects(model: type[M], returned: Rows) -> list[M]:
    connection, (names, converters) = connections[DEFAULT_DB_ALIAS], _reader(model)
    rows = [list(row) for row in returned]
    for position, convert, column in converters:
        for row in rows:
            row[position] = convert(row[position], column, connection)
    return [model.from_db(DEFAULT_DB_ALIAS, names, row) for row in rows]


@lru_cache
def _reader(model: type[models.Model]) -> tuple[list[str], list[tuple[int, Any, Any]]]:
    """A model's columns, and Django's converters for those whose values need one."""
    connection = connections[DEFAULT_DB_ALIAS]
    fields = model._meta.concrete_fields
    converters = [
        (position, convert, column)
        for position, column in enumerate(field.get_col(model._meta.db_table) for field in fields)
        for convert in connection.ops.get_db_converters(column)
        + column.get_db_converters(connection)
    ]
    return [field.attname for field in fields], converters
