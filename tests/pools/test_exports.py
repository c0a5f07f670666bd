import csv
import json

import pytest

from pools.claiming import collect
from pools.door.passes import pass_of
from pools.exports.files import claims_csv, claims_json, unused_codes_csv
from pools.kit.spreadsheets import constant_text
from pools.locks import lock_holders
from tests.pools.rig import ask, claims_of, make_pool

pytestmark = pytest.mark.usefixtures("audited")


@pytest.fixture
def pool(clock):
    pool = make_pool(codes=["00123", "AB_CD*<9>", "007", "-1"], time_zone="Europe/Berlin")
    lock_holders({"tg:7123456789": ("Жанна", "zh"), "tg:2": ("=1+1", "")})
    collect(claims_of(pool, 7123456789))
    ask(pool, 2)
    return pool


def as_shown(lines):
    """The rows as a spreadsheet shows them. A cell that it would work out fails the test."""
    first, *rest = lines
    assert first.startswith("\ufeff")
    rows = list(csv.DictReader([first[1:], *rest]))
    for row in rows:
        for name, cell in row.items():
            row[name] = constant_text(cell) or cell
            assert constant_text(cell) or not cell.startswith(("=", "+", "-", "@", "00"))
    return rows


def test_a_spreadsheet_shows_names_ids_and_codes_as_typed(pool):
    rows = as_shown(claims_csv(pool, with_codes=True))
    assert [(row["holder"], row["name"], row["code"]) for row in rows] == [
        ("tg:7123456789", "Жанна", "00123"),
        ("tg:2", "=1+1", "AB_CD*<9>"),
    ]


def test_json_has_times_in_the_pools_zone(pool):
    first, second = json.loads("".join(claims_json(pool, with_codes=True)))
    assert first == {
        "id": pool.claims.earliest("pk").pk,
        "holder": "tg:7123456789",
        "name": "Жанна",
        "username": "zh",
        "state": "granted",
        "code": "00123",
        "price_stars": 0,
        "claimed_at": "2027-03-01T13:00:00+01:00",
        "collected_at": "2027-03-01T13:00:00+01:00",
        "ended_at": None,
        "ticket": None,
        "checked_in_at": None,
        "party": 1,
        "source": "",
        "ref": "",
        "pass": pass_of(pool.claims.earliest("pk")),
        "came": None,
        "place": None,
        "prize": None,
        "chances": None,
        "price": "",
        "is_paid": False,
        "metadata": None,
        "reference": None,
        "answers": {},
    }
    assert (second["name"], second["collected_at"]) == ("=1+1", None)


@pytest.mark.parametrize("export", [claims_csv, claims_json])
def test_codes_can_be_left_out(pool, export):
    text = "".join(export(pool, with_codes=False))
    assert "Жанна" in text
    assert "AB_CD" not in text


def test_unused_codes_are_those_in_stock(pool):
    assert as_shown(unused_codes_csv(pool)) == [{"code": "007"}, {"code": "-1"}]


def test_an_empty_pool_exports_an_empty_list(pool):
    assert json.loads("".join(claims_json(make_pool(slug="empty"), with_codes=True))) == []
