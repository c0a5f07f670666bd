"""Server settings behind a transaction pooler, which neither passes on nor keeps a session's."""

import re
from collections.abc import Mapping
from typing import Any

from django.db.backends.postgresql import base
from psycopg import ClientCursor, sql
from psycopg.pq import TransactionStatus

# Two statements in one message are a transaction, in which these cannot run. The empty one is the
# connection pool's health check.
RUNS_ALONE = re.compile(
    r"\s*($|VACUUM\b|(CREATE|DROP) DATABASE\b|(CREATE|DROP|REINDEX)\b.*\bCONCURRENTLY\b)", re.I
)


def cursor_that_sets(values: Mapping[str, str]) -> type[ClientCursor[Any]]:
    """The settings go in one message with each transaction's first statement.

    That costs no round trip, and also covers a lone statement outside `atomic`.
    """
    preamble = "".join(_set_local(name, value) for name, value in values.items())

    class SettingCursor(base.Cursor):  # type: ignore[name-defined,misc]
        def execute(self, query: Any, params: Any = None, **options: Any) -> Any:
            if self.connection.info.transaction_status != TransactionStatus.IDLE:
                return super().execute(query, params, **options)
            statement = self.mogrify(query, params)
            if RUNS_ALONE.match(statement):
                return super().execute(statement, **options)
            super().execute(preamble + statement, **options)
            for _ in values:
                self.nextset()
            return self

    return SettingCursor


def _set_local(name: str, value: str) -> str:
    # Quoted whole, a list of schemas would be one schema's name.
    parts = [part.strip(' "') for part in value.split(",")] if name == "search_path" else [value]
    statement = sql.SQL("SET LOCAL {} = {}; ")
    return statement.format(sql.Identifier(*name.split(".")), sql.SQL(", ").join(parts)).as_string()
