"""The entry of `DATABASES` for a PostgreSQL URL."""

import re
from collections.abc import Mapping
from typing import Any

# Half of the 20 s that an update may wait, which leaves time for a second try. No query of Dibs's
# gains from being compiled, and one over a large table would spend most of a second on that.
OWN_OPTIONS = "-c lock_timeout=10s -c jit=off"
# In libpq's `options`: `-c name=value`, `-cname=value` or `--name=value`. A backslash escapes.
SERVER_SETTING = re.compile(r"(?<!\S)(?:-c\s*|--)([\w.-]+)=((?:\\.|[^\s\\])*)")


def postgresql(parsed: Mapping[str, Any], *, pgbouncer: bool) -> dict[str, Any]:
    theirs = dict(parsed.get("OPTIONS", {}))
    # The last value of a name counts, so the URL's own lock timeout wins.
    startup = f"{OWN_OPTIONS} {theirs.pop('options', '')}".strip()
    options = {
        # With intake's own connection that makes nine, so several processes fit in PostgreSQL's
        # default hundred. A worker allows one more for each chore, in case they hang.
        # The timeout is only the first wait: see `DatabaseWrapper.get_new_connection`.
        "pool": {"min_size": 1, "max_size": 8, "timeout": 0.5, "reconnect_timeout": 5},
        "connect_timeout": 5,
        # Only `pools.kit.sql.kept_plans` binds values on the server, so nothing else is prepared.
        "prepare_threshold": 2,
        "options": startup,
        **theirs,
    }
    database = {**parsed, "ENGINE": "config.database", "CONN_HEALTH_CHECKS": True}
    if pgbouncer:
        # Each transaction may get another server connection, so nothing may outlast one.
        database["DISABLE_SERVER_SIDE_CURSORS"] = True
        database["SET_LOCAL"] = _server_settings(startup)
        options["prepare_threshold"] = None
        # What is left is for the pooler, such as the name of a hosted database.
        options["options"] = SERVER_SETTING.sub("", startup).strip()
    return {**database, "OPTIONS": options}


def _server_settings(startup: str) -> dict[str, str]:
    return {
        name.replace("-", "_").lower(): re.sub(r"\\(.)", r"\1", value)
        for name, value in SERVER_SETTING.findall(startup)
    }
