"""A limited key or login finds no trace of another pool, on any route."""

import io
import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import Permission, User
from django.core.management import CommandError, call_command
from django.http import Http404, HttpResponse
from django.test import Client
from django.utils import timezone

from bot.broadcasts import running
from bot.operators.models import OperatorLink
from bot.posts.publishing import announce
from config.console.guards import guarded
from pools import operating
from pools.access import routes
from pools.access.rules import limit
from pools.door.passes import pass_of
from pools.events import series
from pools.lifecycle import call_off, copy_pool, create_pool
from pools.lineups.changing import create_lineup
from pools.links import issuing
from pools.locks import lock_holders
from pools.models import ApiKey, Claim, Event, Pool
from pools.receipts import confirming
from pools.webhooks import endpoints
from tests.config.accounts import logged_in
from tests.operators.test_from_telegram import invitation
from tests.pools.admin.pages import listed, operate, submit, under
from tests.pools.api.caller import Caller, error_of
from tests.pools.rig import ACTOR, ask, pay
from tests.privacy.walking import admin_paths, api_routes, paths_of, text_of

# Everything of the others' has this in its name.
FOREIGN = "outsider"
OWN = ["mine", "talks", "weekly", "solo"]


def event(slug, **fields):
    return create_pool(
        slug, ACTOR, capacity=5, starts_at=timezone.now() + timedelta(days=2), **fields
    )


@pytest.fixture
def world(dibs, telegram, audited, ann):
    """Ann is in pools on both sides. `talks` needs a foreign pool, and `solo` is among some."""
    theirs = create_pool("outsider-keys", ACTOR, ["OUTSIDER-1", "OUTSIDER-2"])
    paid = event("outsider-paid", price_stars=5)
    bank = event("outsider-bank", price="5.00 EUR", pay_note="Outsider bank")
    mine = copy_pool(paid, "mine", ACTOR)
    Pool.objects.filter(pk=mine.pk).update(title="Mine")
    create_lineup("talks", ACTOR, [event("talk")], needs=theirs)
    create_lineup("outsider-lineup", ACTOR, [event("solo"), event("outsider-option")])
    series.repeat(event("weekly"), "FREQ=WEEKLY;COUNT=2", ACTOR)
    lock_holders({"tg:77": ("Outsider Stranger", "outsider")})
    for slug in ("outsider-keys", "talk", "solo"):
        dibs.say(ann, f"/claim {slug}")
    for number, pool in ((1, mine), (1, paid), (77, paid)):
        pay(ask(pool, number).claim, f"{pool.slug}-{number}")
    confirming.confirm(ask(bank, 77).claim, ACTOR, "outsider-transfer")
    for pool in (theirs, mine):
        issuing.issue(pool, f"{pool.slug}-ref")
        running.save_draft(f"{pool.slug}-news", "Hello", ACTOR, pool=pool)
        announce(pool, -100, ACTOR)
    call_off(create_pool("outsider-gone", ACTOR), ACTOR)
    endpoints.add("https://outsider.example.org/", name="outsider")


@pytest.fixture
def key(world, settings):
    settings.API_RATE = 10**6
    caller = Caller("partner")
    limit(caller.key, OWN)
    return caller


@pytest.fixture
def login(world):
    client = logged_in("pat", "Operator")
    user = User.objects.get(username="pat")
    user.user_permissions.set(Permission.objects.all())
    limit(user, OWN)
    return client


def foreign_history():
    return list(Event.objects.filter(pool__slug__startswith=FOREIGN).values_list("pk", flat=True))


@pytest.mark.once
def test_every_route_of_the_api(key):
    before, answered = foreign_history(), set()
    # The reads go first, since a write with no body can call a pool off.
    for wanted in ({"get"}, {"post", "put", "patch", "delete"}):
        for route, methods in api_routes():
            for path in paths_of(route):
                for method in wanted.intersection(methods):
                    response = key.send(method.upper(), path.removeprefix("/api/v1/"))
                    assert FOREIGN not in text_of(response).lower(), (method, path)
                    assert response.status_code < 500
                    if FOREIGN in path:
                        error_of(response, 404, "not_found")
                    if response.status_code == 200:
                        answered.add(route.removeprefix("/api/v1/"))
    assert foreign_history() == before
    assert {
        "events/",
        "payments/<int:id>/",
        "claims/<int:id>/",
        "lineups/",
        "broadcasts/",
    } <= answered
    assert not any(route.startswith(("endpoints", "erasures", "subscribers")) for route in answered)
    known = {route.removeprefix("/api/v1/") for route, _ in api_routes()}
    assert {*routes.OPEN, *routes.READABLE} <= known


@pytest.mark.once
def test_every_page_of_the_admin(login):
    before, shown, traces = foreign_history(), set(), []
    for path in admin_paths():
        response = login.get(path)
        traces += [
            (path, line) for line in text_of(response).lower().split("\n") if FOREIGN in line
        ]
        assert response.status_code < 500
        if response.status_code == 200:
            shown.add(re.sub(r"\d+", "N", path.removeprefix("/admin/")))
        elif response.status_code == 404 and "/do/" in path:
            assert login.post(path).status_code == 404, path
    assert traces == []
    assert foreign_history() == before
    for model in ("pool", "lineup", "claim", "holder", "payment", "event", "personallink"):
        assert {f"pools/{model}/", f"pools/{model}/N/change/"} <= shown
    assert {"door/mine/", "door/talks/", "pools/holder/N/do/grant/"} <= shown
    assert not any(
        page.startswith(("auth/", "bot/message", "pools/apikey", "telegram")) for page in shown
    )


def test_lists_have_exactly_what_is_theirs_and_grow_with_a_series(key, login):
    expected = set(Pool.objects.exclude(slug__startswith=FOREIGN).values_list("slug", flat=True))
    assert len(expected) == 5
    assert {pool["slug"] for pool in key.get("pools/").json()["results"]} == expected
    assert {pool.slug for pool in listed(login, "pool")} <= expected
    theirs = key.get("holders/tg:1/claims/").json()["results"]
    assert {claim["pool"] for claim in theirs} == {"mine", "talk", "solo"}
    assert login.get("/admin/")["Location"] == "/admin/pools/pool/"


def test_what_is_out_of_reach_is_answered_like_what_does_not_exist(key, login):
    solo, foreign = (Claim.objects.get(pool__slug=slug) for slug in ("solo", "outsider-keys"))
    asks = [
        lambda slug: key.get(f"pools/{slug}/"),
        lambda slug: key.get("payments/", pool=slug),
        lambda slug: key.post(f"claims/{solo.pk}/switch/", {"pool": slug}),
        lambda slug: key.post("broadcasts/", {"key": "k", "text": "Hi", "pool": slug}),
    ]
    for ask_about in asks:
        errors = [
            error_of(ask_about(slug), 404, "not_found") for slug in ("outsider-option", "none")
        ]
        assert errors[0] == errors[1]
    error_of(key.post("broadcasts/", {"key": "k", "text": "To all"}), 404, "not_found")
    error_of(
        key.post("broadcasts/", {"key": "outsider-keys-news", "text": "Hi", "pool": "mine"}),
        409,
        "refused",
    )
    metrics = Client().get("/metrics", headers={"Authorization": f"Bearer {key.secret}"})
    assert metrics.status_code == 404

    for term in ("OUTSIDER-1", "Stranger", "outsider-keys-ref", "outsider-transfer"):
        for model in ("holder", "claim", "code", "payment", "receipt", "personallink"):
            assert listed(login, model, q=term) == []
    scan = login.post("/admin/door/mine/scan/", {"text": pass_of(foreign)})
    assert FOREIGN not in scan.text.lower()
    login.post("/admin/pools/claim/do/release/", {"rows": f"{foreign.pk}:0"})
    grant = {"pool": Pool.objects.get(slug="outsider-bank").pk}
    assert "valid choice" in login.post(under(solo.holder, "do/grant/"), grant).text
    foreign.refresh_from_db()
    assert foreign.is_live
    assert operate(login, solo, "release") == "The claim is released."


def test_one_date_gives_nothing_of_its_series(key):
    later = Pool.objects.exclude(series=None).latest("pk").slug
    limit(key.key, [later])
    assert key.change(later, title="Alone").status_code == 200
    for response in (key.change(later, title="All", later=True), key.get(f"pools/{later}/series/")):
        error_of(response, 404, "not_found")
    error_of(key.get("pools/weekly/"), 404, "not_found")


@pytest.mark.parametrize("size", [1, 1000])
def test_the_feed_has_each_of_their_events_once_and_the_erasure_of_their_people(key, size):
    for claim in Claim.objects.filter(pool__slug="outsider-paid"):
        operating.erase(claim.holder, ACTOR)
    events, page = [], {"cursor": 0, "has_more": True}
    while page["has_more"]:
        page = key.get("events/", cursor=page["cursor"], limit=size).json()
        events += page["results"]
    ours = Event.objects.exclude(pool=None).exclude(pool__slug__startswith=FOREIGN)
    assert sorted(e["id"] for e in events if e["pool"]) == sorted(ours.values_list("pk", flat=True))
    assert [(e["type"], e["holder"]) for e in events if not e["pool"]] == [
        ("holder.erased", "tg:1")
    ]


def test_a_route_or_a_page_that_knows_nothing_of_limits_is_closed(key, login, monkeypatch):
    monkeypatch.delitem(routes.OPEN, "pools/<slug:slug>/ledger/")
    error_of(key.get("pools/mine/ledger/"), 404, "not_found")
    request = login.get("/admin/pools/pool/").wsgi_request
    request.resolver_match.url_name = "pools_pool_brand_new"
    with pytest.raises(Http404):
        guarded(lambda request: HttpResponse())(request)


def test_the_command_and_the_admin_set_limits(dibs, ann):
    event("mine"), event("other")
    with pytest.raises(CommandError, match="no pool named nope"):
        call_command("createapikey", "partner", "--pool=mine", "--pool=nope")
    assert not ApiKey.objects.exists()
    call_command(
        "createapikey", "partner", "--pool=MINE", stdout=io.StringIO(), stderr=io.StringIO()
    )
    root = Client()
    root.force_login(User.objects.create_superuser("root"))
    root.post("/admin/pools/apikey/add/", {"name": "second", "limited_to": "mine"})
    assert [key.access.names() for key in ApiKey.objects.all()] == [["mine"]] * 2

    pat, user = logged_in("pat", "Operator"), User.objects.get(username="pat")
    dibs.say(ann, invitation(pat))
    page = f"/admin/auth/user/{user.pk}/change/"
    assert "cannot be limited" in submit(root, page, limited_to="mine", is_superuser="on").text
    submit(root, page, limited_to="mine")
    assert [pool.slug for pool in listed(pat, "pool")] == ["mine"]
    assert not OperatorLink.objects.exists()
    submit(root, page, limited_to=[])
    assert len(listed(pat, "pool")) == 2
