"""Asking the database in one cheap statement whether any of several kinds of work is waiting.

A *sign* is a queryset that has a row while there is work. Building a query costs more than running
it, so each is built once, with a stand-in for the time. Nobody has to announce a change: whichever
process made it, the next look sees the rows.
"""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, cast

from django.core.exceptions import EmptyResultSet
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import DateTimeField, Expression, QuerySet

# A sign that something has just happened must hold for this long, so that no look misses it.
LATELY = timedelta(seconds=10)
# Asked for any one row, PostgreSQL may count on finding it early in a large table, and read it all.
_BY_INDEX = "SET LOCAL enable_seqscan = off; "


@dataclass(frozen=True)
class Absent:
    """The sign that there are no such rows."""

    rows: QuerySet[Any]


# A function is for what no query can tell. It is called at each look.
Sign = QuerySet[Any] | Absent | Callable[[], object]
# It is called once. Its argument can be put in a filter, and a timedelta added or subtracted.
Signs = Callable[[datetime], Iterable[Sign]]
_Condition = tuple[str, tuple[Any, ...]]


class _Now(Expression):
    def __init__(self, offset: timedelta = timedelta()) -> None:
        super().__init__(DateTimeField())
        self.offset = offset

    def __add__(self, span: Any) -> Any:
        return _Now(self.offset + span)

    def __sub__(self, span: Any) -> Any:
        return _Now(self.offset - span)

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        return "%s", [_Offset(self.offset)]


@dataclass(frozen=True)
class _Offset:
    from_now: timedelta


class Look:
    """Looks for the signs that have been given under each name."""

    def __init__(self, signs: Mapping[str, Signs]) -> None:
        self._signs = signs
        self._built: dict[str, tuple[list[_Condition], list[Callable[[], object]]]] = {}

    def seen(self, now: datetime, names: Iterable[str] | None = None) -> set[str]:
        """Those of these names, or of all, that have a sign now."""
        asked = {name: self._of(name) for name in (self._signs if names is None else names)}
        # Several names may share a sign, which is then asked for once.
        conditions = list(dict.fromkeys(each for own, _ in asked.values() for each in own))
        holding = {
            each for each, holds in zip(conditions, _ask(conditions, now), strict=True) if holds
        }
        return {
            name
            for name, (own, functions) in asked.items()
            if not holding.isdisjoint(own) or any(function() for function in functions)
        }

    def _of(self, name: str) -> tuple[list[_Condition], list[Callable[[], object]]]:
        if name not in self._built:
            conditions, functions = [], []
            for sign in self._signs[name](cast(datetime, _Now())):
                if isinstance(sign, Absent):
                    conditions.append(_condition("NOT EXISTS", sign.rows))
                elif callable(sign):
                    functions.append(sign)
                else:
                    with suppress(EmptyResultSet):
                        conditions.append(_condition("EXISTS", sign))
            self._built[name] = conditions, functions
        return self._built[name]


def any_of(signs: Signs) -> Callable[[datetime], bool]:
    """A quick test for a loop that mostly finds nothing. The signs must not depend on a setting."""
    look = Look({"": signs})
    return lambda now: bool(look.seen(now))


def _condition(test: str, rows: QuerySet[Any]) -> _Condition:
    statement, params = rows.query.exists().sql_with_params()
    return f"{test} ({statement})", tuple(params)


def _ask(conditions: list[_Condition], now: datetime) -> tuple[Any, ...]:
    if not conditions:
        return ()
    connection = connections[DEFAULT_DB_ALIAS]
    adapt = connection.ops.adapt_datetimefield_value
    statement = "SELECT " + ", ".join(text for text, _ in conditions)
    given = (param for _, params in conditions for param in params)
    params = [adapt(now + p.from_now) if isinstance(p, _Offset) else p for p in given]
    with connection.cursor() as cursor:
        # Two statements in one message are a transaction, with which the setting ends.
        if connection.vendor == "postgresql" and not connection.in_atomic_block:
            cursor.execute(_BY_INDEX + statement, params)
            cursor.nextset()
        else:
            cursor.execute(statement, params)
        return tuple(cursor.fetchone())
