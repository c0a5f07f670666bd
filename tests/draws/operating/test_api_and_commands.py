import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.test import Client

from config.monitoring.doctor import examine
from pools.draws.models import Draw
from pools.models import Event, Pool
from tests.pools.api.caller import Caller, error_of

LATER = "2099-01-01T18:00"


def run(*arguments):
    call_command(*arguments, stdout=(output := StringIO()))
    return output.getvalue()


def test_a_whole_giveaway_through_the_api(giveaways, api):
    fields = {"is_draw": True, "closes_at": LATER, "collect_seconds": 600}
    api.create("prize", codes=["CODE-1"], **fields)
    assert api.change("prize", exclude_winners_days=30).json()["exclude_winners_days"] == 30
    entered = [api.claim(holder, "prize") for holder in ("ann", "bob", "cy", "ann")]
    assert [(r.status_code, r.json()["state"], r.json()["ticket"]) for r in entered] == [
        *((201, "entered", 1), (201, "entered", 2), (201, "entered", 3), (200, "entered", 1))
    ]
    for withdrawing in entered[1:3]:
        assert api.release(withdrawing.json()).json()["state"] == "released"
    back = api.claim("bob", "prize")
    assert (back.status_code, back.json()["ticket"], api.pool("prize")["entries"]) == (201, 2, 2)
    assert api.get("pools/prize/draw/").json()["stage"] == "open"
    error_of(api.get("pools/prize/draw/proof/"), 404, "not_found")
    error_of(Caller("viewer", read_only=True).post("pools/prize/draw/"), 403, "read_only")

    assert [api.post("pools/prize/draw/").status_code for _ in range(2)] == [202, 202]
    error_of(api.claim("dee", "prize"), 409, "closed")
    error_of(api.release(back.json()), 409, "refused")
    assert list(error_of(api.change("prize", closes_at=LATER), 400, "invalid")["fields"]) == [
        "closes_at"
    ]
    (ticket,) = giveaways.draw()

    draw, proof = api.get("pools/prize/draw/").json(), api.get("pools/prize/draw/proof/").json()
    assert [draw[name] for name in ("stage", "entries", "prizes", "winners")] == ["drawn", 2, 1, 1]
    assert (draw["digest"], draw["round"]) == (proof["digest"], proof["round"])
    assert proof == Client().get(draw["page"] + "proof.json").json()
    (winner,) = api.get("pools/prize/draw/winners/").json()["results"]
    assert (winner["place"], winner["claim"]["ticket"]) == (1, ticket)
    assert (winner["claim"]["state"], winner["claim"]["code"]) == ("offered", None)
    collected = api.claim(winner["claim"]["holder"], "prize")
    assert (collected.status_code, collected.json()["code"]) == (200, "CODE-1")
    (loser,) = api.get("pools/prize/claims/", state="lost").json()["results"]
    assert api.get(f"claims/{loser['id']}/").json()["reserve"] == 1


def test_a_drop_has_no_draw_and_a_giveaway_no_price(api):
    api.create("seats", capacity=1)
    assert api.claim("ann").json()["ticket"] is None
    for route in ("draw/", "draw/winners/", "draw/proof/"):
        error_of(api.get(f"pools/seats/{route}"), 404, "not_found")
    error_of(api.post("pools/seats/draw/"), 404, "not_found")
    priced = api.post("pools/", {"slug": "paid", "is_draw": True, "price_stars": 5})
    assert set(error_of(priced, 400, "invalid")["fields"]) == {"closes_at", "price_stars"}


def test_createpool_and_drawnow(giveaways):
    flags = ["--exclude-winners-days=30", "--collect-seconds=600", "--show-winners"]
    made = run("createpool", "prize", "--capacity=2", "--draw", f"--closes={LATER}", *flags)
    assert "2 prizes" in made and "/draws/prize/" in made
    pool = giveaways.pool
    assert (pool.exclude_winners_days, pool.collect_seconds, pool.show_winners) == (30, 600, True)
    assert "sealing the entries" in run("drawnow", "PRIZE")
    giveaways.draw()
    assert "Stage: drawn" in run("drawnow", "prize")
    assert Event.objects.filter(kind="sealed").count() == Draw.objects.count() == 1
    run("createpool", "seats", "--capacity=2")
    with pytest.raises(CommandError, match="seats is not a giveaway"):
        run("drawnow", "seats")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--draw", "--draw needs --closes"),
        ("--show-winners", "--show-winners needs --draw"),
        (f"--draw --closes={LATER} --waitlist", "--waitlist does not go with --draw"),
        (f"--draw --closes={LATER} --exclude-winners-days=-1", "greater than or equal to 0"),
    ],
)
def test_createpool_names_the_flag_that_does_not_fit(db, flags, cause):
    with pytest.raises(CommandError, match=cause):
        run("createpool", "prize", "--capacity=2", *flags.split())
    assert not Pool.objects.exists()


def test_status_and_metrics_follow_a_draw(giveaways, api):
    giveaways.make()
    assert "Giveaway prize: 5 entries for 2 prizes; taking entries" in run("status")
    giveaways.draw()
    assert "Giveaway prize: 5 entries, 2 winners; drawn" in run("status")
    assert json.loads(run("status", "--json"))["draws"] == [
        {"slug": "prize", "stage": "drawn", "entries": 5, "winners": 2}
    ]
    metrics = Client().get("/metrics", HTTP_AUTHORIZATION=f"Bearer {api.secret}").text.splitlines()
    wanted = {'dibs_draw_entries{pool="prize"} 5.0', 'dibs_draws{stage="drawn"} 1.0'}
    assert wanted | {'dibs_draws{stage="open"} 0.0'} <= set(metrics)


def test_doctor_asks_the_beacon_only_while_a_draw_is_pending(giveaways, telegram, settings):
    def found():
        *_, finding = examine(["beacon"])
        return f"{finding.verdict}: {finding.text}"

    assert found().startswith("ok") and not telegram.beacon.requests
    giveaways.make()
    assert found().startswith("warn: DIBS_BEACON_KEY is not quicknet's")
    for telegram.beacon.fault in ("down", "lying", "wrong_round"):
        assert found().startswith("FAIL: No relay gives a valid round")
    telegram.clear_faults()
    telegram.beacon.ahead = 30
    assert found().startswith("FAIL: This machine's clock is behind")
    giveaways.draw()
    telegram.beacon.fault = "down"
    assert found().startswith("ok")
