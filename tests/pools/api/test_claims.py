import pytest

from pools import claiming, lifecycle, operating
from pools.models import Claim, Code, Holder, Pool
from tests.pools.api.caller import error_of


def test_a_claim_is_new_then_existing_and_the_next_is_refused(api):
    api.create(capacity=1)
    first, again = api.claim("ann"), api.claim(" ann ", "SEATS")

    assert (first.status_code, again.status_code) == (201, 200)
    claim = first.json()
    assert (claim["pool"], claim["holder"], claim["state"]) == ("seats", "ann", "granted")
    assert claim == again.json() == api.get(f"claims/{claim['id']}/").json()
    error_of(api.claim("bob"), 409, "sold_out")
    assert [holder.key for holder in Holder.objects.all()] == ["ann"]


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"paused": True}, "paused"),
        ({"opens_at": "2900-01-01T00:00Z"}, "not_open"),
        ({"closes_at": "2000-01-01T00:00Z"}, "closed"),
        ({"price_stars": 5}, "priced"),
        ({"required_chat": "@members"}, "gated"),
    ],
)
def test_a_refusal_gives_its_reason(api, fields, code):
    api.create(capacity=1, **fields)
    error_of(api.claim("ann"), 409, code)
    assert api.pool()["remaining"] == 1


def test_a_price_set_during_the_request_still_refuses_it(api, monkeypatch):
    api.create(capacity=1)
    claim_slot = claiming.claim_slot

    def priced_first(pool, *arguments):
        lifecycle.change_pool(pool, "command", price_stars=5)
        return claim_slot(pool, *arguments)

    monkeypatch.setattr(claiming, "claim_slot", priced_first)
    error_of(api.claim("ann"), 409, "priced")
    assert not Claim.objects.exists()


@pytest.mark.once
@pytest.mark.parametrize(
    "holder",
    [
        *("", " ", "x" * 201, "a\nb", "a\0b", "a\u200bb", 7, None, ["a"]),
        *("tg:", "tg:0", "tg:007", "tg:-5", "tg:+5", "tg: 5", "tg:٥", "TG:5", "tg:" + "9" * 17),
    ],
)
def test_a_bad_holder_key_is_refused(api, holder):
    api.create(capacity=1)
    assert list(error_of(api.claim(holder), 400, "invalid")["fields"]) == ["holder"]


@pytest.mark.parametrize("holder", ["tg:7123456789", "Жанна <3 & _x", "é" * 200, "a@b.example"])
def test_a_holder_key_is_kept_as_given(api, holder):
    api.create(capacity=1)
    api.claim(holder)
    (claim,) = api.get("pools/seats/claims/", holder=holder).json()["results"]
    assert claim["holder"] == holder


def test_a_release_offers_the_slot_on_and_claiming_accepts(api):
    api.create(capacity=1, waitlist=True, offer_seconds=600)
    ann, bob, eve = (api.claim(holder).json() for holder in ("ann", "bob", "eve"))
    assert [claim["place"] for claim in (ann, bob, eve)] == [None, 1, 2]

    released, again = api.release(ann), api.release(ann)

    assert (released.status_code, released.json()["state"]) == (200, "released")
    assert (again.status_code, again.json()) == (200, released.json())
    offer = api.get(f"claims/{bob['id']}/").json()
    assert offer["state"] == "offered"
    assert offer["expires_at"]
    accepted = api.claim("bob")
    assert accepted.status_code == 200
    assert (accepted.json()["id"], accepted.json()["state"]) == (bob["id"], "granted")
    assert api.claim("ann").status_code == 201
    assert api.get(f"claims/{eve['id']}/").json()["place"] == 1


@pytest.mark.parametrize("holder", ["ann", "tg:5"])
def test_a_code_that_was_shown_never_returns_to_stock(api, holder):
    api.create(codes=["AB_CD*<9>", "SECOND"])
    claim = api.claim(holder).json()
    assert claim["code"] == "AB_CD*<9>"

    api.release(claim)

    assert Code.objects.get(value="AB_CD*<9>").state == "retired"
    error_of(api.claim(holder), 409, "had_code")
    assert api.claim("bob").json()["code"] == "SECOND"


def test_reading_shows_no_code_that_could_return_to_stock(api):
    api.create(codes=["UNSEEN"])
    claim = operating.grant(Pool.objects.get(), "tg:5", "command")

    assert api.get(f"claims/{claim.pk}/").json()["code"] is None
    assert api.get("pools/seats/claims/").json()["results"][0]["code"] is None
    assert api.release({"id": claim.pk}).json()["code"] is None
    assert Code.objects.get().state == "stock"


def test_claiming_again_collects_a_code_that_was_granted_elsewhere(api):
    api.create(codes=["UNSEEN"])
    claim = operating.grant(Pool.objects.get(), "tg:5", "command")

    response = api.claim("tg:5")

    assert (response.status_code, response.json()["code"]) == (200, "UNSEEN")
    assert api.get(f"claims/{claim.pk}/").json()["code"] == "UNSEEN"
    api.release(response.json())
    assert Code.objects.get().state == "retired"


def test_a_read_only_key_sees_no_code(api, reader):
    api.create(codes=["SECRET"])
    claim = api.claim("ann").json()
    pool_routes = [f"pools/seats/{rest}" for rest in ("", "claims/", "ledger/")]

    for route in ("pools/", f"claims/{claim['id']}/", *pool_routes):
        response = reader.get(route)
        assert response.status_code == 200
        assert b"SECRET" not in response.content
    assert b"SECRET" in api.get("pools/seats/claims/").content


def test_claims_are_filtered_and_paged(api):
    api.create("other", capacity=1)
    api.claim("b", "other")
    api.create(capacity=2, waitlist=True)
    for holder in "abcde":
        api.claim(holder)

    def listed(**query):
        page = api.get("pools/seats/claims/", **query).json()
        return "".join(claim["holder"] for claim in page["results"]), page["has_more"], page

    assert listed()[:2] == ("abcde", False)
    assert listed(holder="b")[:2] == ("b", False)
    assert listed(holder="b", state="waiting")[:2] == ("", False)
    holders, has_more, page = listed(state="waiting", limit=2)
    assert (holders, has_more) == ("cd", True)
    assert listed(state="waiting", limit=1, cursor=page["cursor"])[:2] == ("e", False)


@pytest.mark.parametrize("route", ["pools/seats/claims/", "pools/seats/ledger/", "pools/"])
def test_a_longer_list_takes_no_more_queries(api, route, django_assert_max_num_queries):
    api.create(codes=list("ABCDEF"))
    for holder in "abcdef":
        api.create(holder)
        api.claim(holder)
    with django_assert_max_num_queries(5):
        assert len(api.get(route).json()["results"]) >= 6
