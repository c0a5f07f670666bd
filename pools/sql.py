"""Bulk writes that the ORM lacks or makes slowly, in SQL that both databases share."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections, models

# Rows a statement: with twenty columns it stays under SQLite's 32,766 parameters.
CHUNK = 1000


def insert(
    model: type[models.Model],
    fields: Sequence[str],
    rows: Sequence[Sequence[Any]],
    then: str = "",
) -> list[tuple[Any, ...]]:
    """Insert rows in the order given. `then` is an ON CONFLICT or RETURNING clause.

    `bulk_create` can neither update conditionally nor say which rows were new.
    """
    columns, prepare = _columns(model, fields)
    marks = f"({', '.join(['%s'] * len(fields))})"
    returned = []
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        for start in range(0, len(rows), CHUNK):
            chunk = rows[start : start + CHUNK]
            cursor.execute(
                f"INSERT INTO {model._meta.db_table} ({', '.join(columns)}) "
                f"VALUES {', '.join([marks] * len(chunk))} {then}",
                [value for row in chunk for value in prepare(row)],
            )
            if cursor.description:
                returned += cursor.fetchall()
    return returned


def insert_all(objects: Sequence[models.Model]) -> None:
    """Insert new objects of one model and give them their ids."""
    if objects:
        type(objects[0])._default_manager.bulk_create(objects, batch_size=CHUNK)


def update_all(objects: Sequence[models.Model], fields: Sequence[str]) -> None:
    """Write some fields of each object. `bulk_update` builds a CASE that costs far more."""
    if not objects:
        return
    model = type(objects[0])
    columns, prepare = _columns(model, fields)
    assignments = ", ".join(f"{column} = %s" for column in columns)
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.executemany(
            f"UPDATE {model._meta.db_table} SET {assignments} WHERE id = %s",
            [[*prepare([getattr(row, name) for name in fields]), row.pk] for row in objects],
        )


def _columns(
    model: type[models.Model], names: Sequence[str]
) -> tuple[list[str], Callable[[Sequence[Any]], list[Any]]]:
    connection = connections[DEFAULT_DB_ALIAS]
    fields = _fields(model, tuple(names))
    # Numbers and text go to the driver as they are.
    adapted = [
        (position, field)
        for position, field in enumerate(fields)
        if isinstance(field, models.DateTimeField | models.JSONField)
    ]

    def prepare(row: Sequence[Any]) -> list[Any]:
        values = list(row)
        for position, field in adapted:
            values[position] = field.get_db_prep_save(values[position], connection)
        return values

    return [f'"{field.column}"' for field in fields], prepare


@lru_cache
def _fields(model: type[models.Model], names: tuple[str, ...]) -> list["models.Field[Any, Any]"]:
    by_name = {field.attname: field for field in model._meta.concrete_fields}
    return [by_name[name] for name in names]
