"""Deleting rows a few at a time, so that intake never waits long."""

import time
from collections.abc import Callable
from typing import Any

from django.db import connection
from django.db.models import QuerySet

from pools import queries
from pools.kit.giving_way import rest_after

CHUNK = 500
LOOK = 200 * CHUNK


def delete_in_chunks(rows: QuerySet[Any], stopping: Callable[[], bool]) -> int:
    deleted = 0
    while not stopping():
        # Many chunks at once: on a table that was never analysed, each look reads all of it.
        ids = sorted(rows.values_list("pk", flat=True)[:LOOK])
        for start in range(0, len(ids), CHUNK):
            started = time.monotonic()
            with queries.kept_plans():
                # Filtered again: an operator may have just resent one.
                by_model = rows.filter(pk__in=ids[start : start + CHUNK]).only("pk").delete()[1]
            deleted += by_model.get(rows.model._meta.label, 0)
            if stopping() or start + CHUNK >= len(ids):
                break
            worked = time.monotonic() - started
            # SQLite has one write lock, which even a lone update must get.
            time.sleep(rest_after(worked, usually=worked if connection.vendor == "sqlite" else 0))
        if len(ids) < LOOK:
            break
    return deleted
