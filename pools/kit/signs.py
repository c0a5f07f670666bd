"""Asking the database in one cheap statement whether any of several kinds of work is waiting.

A *sign* is a queryset that has a row while there is work. Building a query costs more than running
it, so each is built once, with a stand-in for the time. Nobody has to announce a change: whichever
process made it, the next look sees the rows.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache, lru_cache
from itertools import compress
from typing import Any, NamedTuple, cast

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


class _Built(NamedTuple):
    conditions: list[_Condition]
    functions: list[Callable[[], object]]


class _Question:
    """One statement for the signs of several names. A sign that they share is asked for once."""

    def __init__(self, signs: Mapping[str, _Built]) -> None:
        self._signs = signs
        self._conditions = list(dict.fromkeys(c for own in signs.values() for c in own.conditions))
        self._statement = "SELECT " + ", ".join(text for text, _ in self._conditions)
        self._params = [param for _, params in self._conditions for param in params]

    def ask(self, now: datetime) -> set[str]:
        holding = set(compress(self._conditions, self._row(now))) if self._conditions else set()
        return {
            name
            for name, (conditions, functions) in self._signs.items()
            if (holding and not holding.isdisjoint(conditions)) or any(each() for each in functions)
        }

    def _row(self, now: datetime) -> Sequence[object]:
        connection = connections[DEFAULT_DB_ALIAS]
        adapt = connection.ops.adapt_datetimefield_value
        params = [adapt(now + p.from_now) if isinstance(p, _Offset) else p for p in self._params]
        with connection.cursor() as cursor:
            # Two statements in one message are a transaction, with which the setting ends.
            if connection.vendor == "postgresql" and not connection.in_atomic_block:
                cursor.execute(_BY_INDEX + self._statement, params)
                cursor.nextset()
            else:
                cursor.execute(self._statement, params)
            return tuple(cursor.fetchone())


class Look:
    """Looks for the signs that have been given under each name."""

    def __init__(self, signs: Mapping[str, Signs]) -> None:
        self._signs = signs
        built = cache(lambda name: _build(signs[name]))
        self._question = lru_cache(lambda names: _Question({name: built(name) for name in names}))

    def seen(self, now: datetime, names: Iterable[str] | None = None) -> set[str]:
        """Those of these names, or of all, that have a sign now."""
        return self._question(tuple(self._signs if names is None else names)).ask(now)


def any_of(signs: Signs) -> Callable[[datetime], bool]:
    """A quick test for a loop that mostly finds nothing. The signs must not depend on a setting."""
    look = Look({"": signs})
    return lambda now: bool(look.seen(now))


def _build(signs: Signs) -> _Built:
    built = _Built([], [])
    for sign in signs(cast(datetime, _Now())):
        if isinstance(sign, Absent):
            built.conditions.append(_condition("NOT EXISTS", sign.rows))
        elif callable(sign):
            built.functions.append(sign)
        else:
            with suppress(EmptyResultSet):
                built.conditions.append(_condition("EXISTS", sign))
    return built


def _condition(test: str, rows: QuerySet[Any]) -> _Condition:
    statement, params = rows.query.exists().sql_with_params()
    return f"{test} ({statement})", tuple(params)
