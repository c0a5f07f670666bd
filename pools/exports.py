"""A pool's claims and unused codes as streams of text, in constant memory."""

import json
from collections.abc import Iterator
from typing import Any

from pools.kit.spreadsheets import csv_lines
from pools.models import Code, Pool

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
}


def claims_csv(pool: Pool, *, with_codes: bool) -> Iterator[str]:
    rows = _claims(pool, with_codes)
    return csv_lines(list(COLUMNS), ([row[name] for name in COLUMNS] for row in rows))


def claims_json(pool: Pool, *, with_codes: bool) -> Iterator[str]:
    yield "["
    for number, row in enumerate(_claims(pool, with_codes)):
        yield f"{',' if number else ''}\n{json.dumps(row, ensure_ascii=False)}"
    yield "\n]\n"


def unused_codes_csv(pool: Pool) -> Iterator[str]:
    stock = pool.codes.filter(state=Code.State.STOCK).order_by("pk")
    return csv_lines(["code"], stock.values_list("value").iterator())


def _claims(pool: Pool, with_codes: bool) -> Iterator[dict[str, Any]]:
    for values in pool.claims.order_by("pk").values_list(*COLUMNS.values()).iterator():
        row = dict(zip(COLUMNS, values, strict=True))
        for name in ("claimed_at", "collected_at", "ended_at"):
            row[name] = row[name] and row[name].astimezone(pool.zone).isoformat(timespec="seconds")
        if not with_codes:
            row["code"] = None
        yield row
