"""A pool's claims and unused codes as streams of text."""

import json
from array import array
from collections.abc import Iterator
from contextlib import nullcontext
from datetime import datetime
from itertools import starmap
from typing import Any

from django.db.models import QuerySet

from pools import stock
from pools.books import open_books
from pools.door import attendance
from pools.door.days import days_of
from pools.door.doors import pools_at
from pools.door.passes import pass_for
from pools.draws.results import awards_of
from pools.kit.spreadsheets import csv_lines
from pools.models import Claim, Code, Lineup, Pool
from pools.queries import CHUNK
from pools.questions import answering
from pools.revealing import revealing

COLUMNS = {
    "id": "pk",
    "holder": "holder__key",
    "name": "holder__name",
    "username": "holder__username",
    "state": "state",
    "code": "code__value",
    "price_stars": "price_stars",
    "claimed_at": "claimed_at",
    "collected_at": "collected_at",
    "ended_at": "ended_at",
    "ticket": "ticket",
    "checked_in_at": "checked_in_at",
    "party": "party",
    "source": "source",
    "ref": "ref",
    "price": "price",
    "is_paid": "is_paid",
    "metadata": "metadata",
}
TIMES = ("claimed_at", "collected_at", "ended_at", "checked_in_at")
# These are worked out for each row, and follow its columns.
DERIVED = ("pass", "came", "place", "prize", "chances", "reference")


def claims_csv(source: Pool | Lineup, *, with_codes: bool) -> Iterator[str]:
    """A lineup's export has the claims of all its options, and a first column that names each."""
    pools = pools_at(source)
    wordings = list(dict.fromkeys(each for pool in pools for each in answering.wordings(pool)))
    days = sorted({str(day) for pool in pools for day in attendance.counts_by_day(pool)})

    def cells(pool: Pool, row: dict[str, Any]) -> list[Any]:
        answers, entries = row.pop("answers"), row.pop("days", {})
        if row["metadata"] is not None:
            row["metadata"] = json.dumps(row["metadata"], ensure_ascii=False)
        more = [*map(entries.get, days), *map(answers.get, wordings)]
        return [*row.values(), pool.time_zone, *more]

    header = [*(["option"] if isinstance(source, Lineup) else []), *COLUMNS, *DERIVED, "time_zone"]
    # The prefixes keep a question such as "name" from passing for that column.
    header += [*(f"day: {day}" for day in days), *(f"answers: {each}" for each in wordings)]
    return csv_lines(header, starmap(cells, _rows_of(source, pools, with_codes)))


def _rows_of(
    source: Pool | Lineup, pools: list[Pool], with_codes: bool
) -> Iterator[tuple[Pool, dict[str, Any]]]:
    for pool in pools:
        option = {"option": pool.slug} if isinstance(source, Lineup) else {}
        yield from ((pool, option | row) for row in _claims(pool, with_codes))


def claims_json(source: Pool | Lineup, *, with_codes: bool) -> Iterator[str]:
    yield "["
    for number, (_, row) in enumerate(_rows_of(source, pools_at(source), with_codes)):
        text = json.dumps(row, ensure_ascii=False, default=datetime.isoformat)
        yield f"{',' if number else ''}\n{text}"
    yield "\n]\n"


def unused_codes_csv(pool: Pool) -> Iterator[str]:
    """The codes that `withdraw_unused` would remove."""
    with open_books(pool.pk, "clock") as books:
        spare = stock.spare_codes(books)
    names = [prize["name"] for prize in pool.prizes]
    rows = ([value, *(names[rank - 1 : rank] if rank else [])] for value, rank in _values(spare))
    return csv_lines(["code", "prize"] if names else ["code"], rows)


def _values(codes: QuerySet[Code]) -> Iterator[tuple[str, int]]:
    last = 0
    while chunk := list(codes.filter(pk__gt=last).values_list("pk", "value", "prize")[:CHUNK]):
        last = chunk[-1][0]
        yield from (row[1:] for row in chunk)


def _claims(pool: Pool, with_codes: bool) -> Iterator[dict[str, Any]]:
    # The ids are all read first, because SQLite cannot mark a code while an older read is open.
    ids = array("q", pool.claims.order_by("pk").values_list("pk", flat=True).iterator())
    is_final = attendance.no_shows_are_known(pool)
    days = days_of(pool)
    entries = attendance.entries_by_day(pool, days) if days else {}
    for start in range(0, len(ids), CHUNK):
        chunk = ids[start : start + CHUNK].tolist()
        answers = answering.of_claims(pool, chunk, with_codes=with_codes)
        awards = awards_of(pool.claims.filter(pk__in=chunk)) if pool.is_draw else {}
        for values in _rows(chunk, pool, with_codes):
            row = dict(zip(COLUMNS, values, strict=True))
            for name in TIMES:
                row[name] = row[name] and _local(row[name], pool)
            if not with_codes:
                row["code"] = None
            shows_pass = with_codes and row["state"] == Claim.State.GRANTED
            row["pass"] = pass_for(pool, row["id"], row["claimed_at"]) if shows_pass else None
            row["came"] = attendance.came(row["state"], row["checked_in_at"], is_final)
            place, prize, chances = awards.get(row["id"], (0, "", 0))
            row |= {"place": place or None, "prize": prize or None, "chances": chances or None}
            row["reference"] = Claim(pk=row["id"]).reference if row["price"] else None
            if days:
                own = entries.get(row["id"], {}).items()
                row["days"] = {str(day): _local(at, pool) for day, at in own}
            yield row | {"answers": answers[row["id"]]}


def _local(moment: datetime, pool: Pool) -> datetime:
    return moment.astimezone(pool.zone).replace(microsecond=0)


def _rows(ids: list[int], pool: Pool, with_codes: bool) -> list[tuple[Any, ...]]:
    rows = Claim.objects.filter(pk__in=ids).order_by("pk").values_list(*COLUMNS.values())
    shows_codes = with_codes and (pool.uses_codes or pool.prizes)
    with revealing(pool.pk, ids) if shows_codes else nullcontext():
        return list(rows)
