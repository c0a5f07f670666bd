"""Parties in the API, the commands and the admin."""

import csv
import json

import pytest
from django.core.management import CommandError, call_command

from pools.admin.display import page_of
from pools.models import Claim, Pool
from tests.config.accounts import read
from tests.parties.rig import ask_for, seats
from tests.pools.admin.pages import download, fields, operate, submit
from tests.pools.api.caller import error_of
from tests.pools.rig import counts, fresh, holder, make_pool


def claim(api, holder, route="claims", **body):
    return api.post(f"pools/seats/{route}/", {"holder": holder, **body})


def test_the_api_claims_and_resizes(api):
    assert api.create(capacity=5, max_party=4)["max_party"] == 4
    first = claim(api, "a", party=3)
    assert (first.status_code, first.json()["party"]) == (201, 3)
    again = claim(api, "a", party=1)
    assert (again.status_code, again.json()["party"]) == (200, 3)
    assert "Free: 2" in error_of(claim(api, "b", party=3), 409, "no_room")["message"]
    assert "largest is 4" in error_of(claim(api, "b", party=5), 409, "party_size")["message"]
    assert claim(api, "b", "grants", party=2).json()["party"] == 2
    route = f"claims/{first.json()['id']}/"
    error_of(api.send("PATCH", route, {"party": 4}), 409, "no_room")
    assert api.send("PATCH", route, {"party": 1}).json()["party"] == 1
    assert api.pool()["remaining"] == 2
    last = api.get("pools/seats/ledger/").json()["results"][-1]
    assert [last[name] for name in ("kind", "party", "taken_change")] == ["party_changed", 1, -2]
    api.release(first.json())
    error_of(api.send("PATCH", route, {"party": 2}), 409, "no_claim")


@pytest.mark.parametrize("party", [0, -1, 1.5, True, None, "many", 10**30])
def test_the_api_names_a_bad_party(api, party):
    api.create(capacity=5, max_party=4)
    response = claim(api, "a", party=party)
    assert (response.status_code, list(response.json()["error"]["fields"])) == (400, ["party"])


def test_the_commands(capsys):
    call_command("createpool", "quiz", "--capacity", "5", "--max-party", "3")
    call_command("grant", "quiz", "tg:1", "--party", "3")
    for who, party, why in [(1, 2, "for 3 already"), (2, 3, "Free: 2"), (2, 0, "largest is 3")]:
        with pytest.raises(CommandError, match=why):
            call_command("grant", "quiz", f"tg:{who}", "--party", str(party))
    capsys.readouterr()
    call_command("exportclaims", "quiz", "--format", "json")
    assert [row["party"] for row in json.loads(capsys.readouterr().out)] == [3]
    call_command("status")
    assert "Pool quiz: 3 of 5 taken" in capsys.readouterr().out


def test_the_pools_page_counts_seats_and_says_in_how_many_claims(operator):
    pool = make_pool(6, max_party=4, waitlist=True)
    for person, party in enumerate([3, 2, 4], 1):
        ask_for(pool, person, party)
    page = read(operator, page_of(pool))
    assert "5 of 6 taken" in page
    assert "<b>5</b><span>Granted</span><small>in 2 claims</small>" in page
    assert "<b>4</b><span>Waiting</span><small>in 1 claim</small>" in page
    assert "9 in 3 claims" in page
    assert "2 claims not yet collected" in page
    assert "1, for 4 seats" in read(operator, "/admin/pools/pool/")
    assert "party&nbsp;of&nbsp;3" in read(operator, "/admin/pools/claim/")
    assert "A party of 4" in read(operator, page_of(holder(3)))
    rows = csv.DictReader(download(operator, pool, "claims.csv").splitlines())
    assert [row["party"] for row in rows] == ["3", "2", "4"]


def test_an_operator_sets_the_limit_grants_and_resizes(operator):
    submit(operator, "/admin/pools/pool/add/", title="Quiz", slug="quiz", capacity=5, max_party=3)
    pool = Pool.objects.get()
    operate(operator, holder(1), "grant", pool=pool.pk, party=3)
    assert "party of 2" in operate(operator, Claim.objects.get(), "resize", party=2)
    assert (seats(pool), counts(pool)) == ({1: ("granted", 2)}, (5, 3))
    without = {k: v for k, v in fields(operator, page_of(pool)).items() if k != "max_party"}
    assert operator.post(page_of(pool), without).status_code == 302
    assert fresh(pool).max_party == 3, "a script that does not know the field leaves it"
