"""Deleting rows a chunk at a time, so that no claim waits long for the database."""

from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet

from pools import queries
from pools.kit import chunks, jobs

CHUNK = 500
# On a table that was never analysed, each search reads all of it. So one search serves many chunks.
IDS_A_SEARCH = 200 * CHUNK


def delete_in_chunks(rows: QuerySet[Any]) -> int:
    """Return how many were deleted. It ends early if the process is stopping."""
    deleted = 0
    for ids in chunks.paced(_ids_of(rows)):
        if jobs.stopping.is_set():
            break
        with queries.kept_plans():
            # The filter is applied again, because an operator may have just resent a message.
            by_model = rows.filter(pk__in=ids).only("pk").delete()[1]
        deleted += by_model.get(rows.model._meta.label, 0)
    return deleted


def _ids_of(rows: QuerySet[Any]) -> Iterator[list[Any]]:
    while True:
        ids = sorted(rows.values_list("pk", flat=True)[:IDS_A_SEARCH])
        yield from chunks.split(ids, CHUNK)
        if len(ids) < IDS_A_SEARCH:
            return
