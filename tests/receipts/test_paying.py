"""A price that is paid outside Telegram, and a reservation that a backend confirms."""

from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone

from pools import money, operating
from pools.audit import audit
from pools.errors import Refused
from pools.lifecycle import change_pool, create_pool, find_pool
from pools.lineups.changing import switch
from pools.models import Claim
from pools.receipts.confirming import claim_with, confirm, mark_repaid
from pools.receipts.models import Receipt
from tests.approvals.test_applying import told
from tests.lineups.rig import ACTOR, claim, has, lineup_of, live
from tests.pools.api.caller import error_of
from tests.support.driver import buttons

pytestmark = pytest.mark.usefixtures("audited")
TERMS = {"price": "12.50 EUR", "pay_note": "IBAN DE02 <1203>"}


@pytest.fixture
def gala(db, time_machine):
    time_machine.move_to(timezone.now())
    link = "https://pay.example/?to={reference}&sum={amount}"
    return create_pool("gala", ACTOR, capacity=2, max_party=2, pay_url=link, **TERMS)


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        *[(each, "25.00 EUR") for each in ("25 eur", "EUR 25", "25,0EUR", " 25.00\u00a0EUR")],
        *[("1500 JPY", "1500 JPY"), ("1.250 KWD", "1.250 KWD"), ("0.005 TON", "0.005 TON")],
    ],
)
def test_a_price_is_read_as_people_type_it(typed, stored):
    assert money.tidied(typed) == stored


@pytest.mark.parametrize(
    ("terms", "words"),
    [
        *[({"price": each}, "two ways") for each in ("1,000 EUR", "1.000 EUR", "1,250 KWD")],
        *[({"price": each}, "code of its currency") for each in ("25", "€25", "-5 EUR")],
        ({"price": "1.5 JPY"}, "at most 0 decimal"),
        ({"price": "0 EUR"}, "empty"),
        ({"price_stars": 5}, "not both"),
        ({"uses_codes": True}, "only Stars for digital goods"),
        ({"pay_note": ""}, "Say how to pay"),
        ({"pay_url": "https://pay.example/{name}"}, "Braces"),
        ({"pay_url": "javascript:1"}, "full address"),
    ],
)
def test_bad_terms_are_refused_with_the_reason(terms, words):
    with pytest.raises(ValidationError, match=words):
        create_pool("gala", ACTOR, **TERMS | terms)


def test_the_time_to_pay_follows_the_kind_of_price_unless_it_was_chosen(gala):
    assert gala.hold_seconds == 3 * 24 * 3600
    assert change_pool(gala, ACTOR, price="").hold_seconds == 600
    change_pool(gala, ACTOR, hold_seconds=900)
    assert change_pool(gala, ACTOR, price="5 EUR").hold_seconds == 900


def test_a_reference_has_the_check_digits_of_iso_11649(gala):
    assert Claim(pk=539007547034).reference == "RF18539007547034"
    claim(1, "gala")
    reference = live(1, "gala").reference
    assert claim_with(f"{reference[:4]} {reference[4:]}".lower()) == live(1, "gala")
    assert claim_with(f"RF00{reference[4:]}") is None


def test_a_buyer_is_told_how_to_pay_reminded_once_and_then_has_the_slot(
    dibs, gala, ann, time_machine
):
    assert "Each costs 12.50 EUR" in dibs.say(ann, "/claim gala")[0]["text"]
    (card,) = dibs.say(ann, "/claim gala 2")
    hold = live(1, "gala")
    for words in ("pay 25.00 EUR", "IBAN DE02 <1203>", hold.reference, "held until"):
        assert words in card["text"]
    assert buttons(card)["Pay"]["url"] == f"https://pay.example/?to={hold.reference}&sum=25.00"
    assert told(dibs, ann, lambda: time_machine.shift(timedelta(hours=47))) == []
    (reminder,) = told(dibs, ann, lambda: time_machine.shift(timedelta(hours=2)))
    assert reminder.startswith("A reminder") and hold.reference in reminder
    assert told(dibs, ann, lambda: time_machine.shift(timedelta(hours=2))) == []

    (news,) = told(
        dibs, ann, lambda: [confirm(hold, ACTOR, each) for each in ("", "tx", hold.reference)]
    )
    assert "at the door" not in news and has(1) == {"gala": "granted"}
    assert Receipt.objects.get().price == "25.00 EUR"


def test_a_paid_claim_that_ends_is_owed_until_it_is_marked_repaid(dibs, gala, ann):
    dibs.say(ann, "/claim gala 1")
    receipt = confirm(live(1, "gala"), ACTOR)
    assert "paid" in dibs.say(ann, "/cancel gala")[-1]["text"] and has(1)
    with pytest.raises(Refused, match="not owed"):
        mark_repaid(receipt, ACTOR)
    (news,) = told(dibs, ann, lambda: operating.release(live(1, "gala"), ACTOR))
    assert "The organiser owes you the 12.50 EUR" in news and "⭐" not in news
    assert (Receipt.objects.get().state, audit()) == ("owed", [])
    (news,) = told(dibs, ann, lambda: [mark_repaid(receipt, ACTOR) for _ in "12"])
    assert "12.50 EUR is repaid" in news


@pytest.mark.parametrize(("rival", "state"), [(None, "kept"), (1, "kept"), (2, "owed")])
def test_late_money_gets_a_free_slot_and_is_otherwise_owed(
    dibs, gala, ann, time_machine, rival, state
):
    dibs.say(ann, "/claim gala 2")
    hold = live(1, "gala")
    assert (
        "no payment was noted" in told(dibs, ann, lambda: time_machine.shift(timedelta(days=4)))[-1]
    )
    if rival:
        claim(rival, "gala", party=2)
    news = told(dibs, ann, lambda: [confirm(hold, ACTOR) for _ in "12"])
    assert (Receipt.objects.get().state, bool(has(1))) == (state, state == "kept")
    assert ("owes you the 25.00 EUR" in news[-1]) == (state == "owed")


def test_a_reference_counts_once_and_a_second_payment_is_owed(gala):
    claim(1, "gala"), claim(2, "gala")
    confirm(live(1, "gala"), ACTOR, "tx-1")
    for reference in ("tx-1", live(1, "gala").reference):
        with pytest.raises(Refused, match="another claim"):
            confirm(live(2, "gala"), ACTOR, reference)
    assert confirm(live(1, "gala"), ACTOR, "tx-2").state == "owed"
    assert [has(1), has(2)] == [{"gala": "granted"}, {"gala": "held"}]


def test_paying_at_the_door_grants_at_once(dibs, ann):
    create_pool("gig", ACTOR, capacity=2, price="8 GBP", pay_at_door=True)
    assert "To pay at the door: 8.00 GBP" in dibs.say(ann, "/claim gig")[0]["text"]
    confirm(live(1, "gig"), ACTOR)
    assert "To pay" not in dibs.say(ann, "/mine")[0]["text"]
    assert operating.grant(find_pool("gig"), "tg:2", ACTOR).price == ""


def test_a_receipt_goes_along_with_a_switch():
    lineup_of("all", "ab", TERMS)
    claim(1, "a"), confirm(live(1, "a"), ACTOR)
    assert switch(live(1, "a"), find_pool("b"), ACTOR).changed
    assert (Receipt.objects.get().claim, live(1, "b").is_paid) == (live(1, "b"), True)


def test_a_backend_reserves_confirms_and_reads_its_own_data_in_the_feed(api):
    api.create(codes=["K-1"])
    asked = {"holder": "c1", "hold_seconds": 60, "metadata": {"order": {"id": 7}}}
    held = api.post("pools/seats/claims/", asked).json()
    assert (held["state"], held["awaits"], held["code"]) == ("held", "confirmation", None)
    assert api.post("pools/seats/claims/", asked).json()["id"] == held["id"]
    for _ in range(2):
        granted = api.post(f"claims/{held['id']}/confirm/", {"reference": "o-7"}).json()
        assert (granted["id"], granted["state"], granted["code"]) == (held["id"], "granted", "K-1")
    events = [each for each in api.get("events/").json()["results"] if each["claim"]]
    assert [each["type"] for each in events] == ["claim.held", "claim.granted", "receipt.received"]
    assert all(each["metadata"] == asked["metadata"] for each in events)


@pytest.mark.parametrize(("terms", "code"), [({}, "lapsed"), (TERMS, "owed")])
def test_a_confirmation_that_comes_after_the_slot_is_gone(api, clock, terms, code):
    api.create(capacity=1, **terms)
    held = api.post("pools/seats/claims/", {"holder": "c1", "hold_seconds": 60}).json()
    clock.shift(61)
    assert api.claim("c2").status_code == 201
    for _ in range(2):
        error_of(api.post(f"claims/{held['id']}/confirm/", {"reference": "o-7"}), 409, code)
    receipts = api.get("pools/seats/receipts/").json()["results"]
    assert [each["state"] for each in receipts] == ["owed"] * bool(terms)


@pytest.mark.parametrize("metadata", [[], "a", {"a": "x" * 2000}, {"a": "\0"}, {"a": "\ud800"}])
def test_metadata_is_a_small_object(api, metadata):
    api.create(capacity=1)
    answer = api.post("pools/seats/claims/", {"holder": "c1", "metadata": metadata})
    assert answer.status_code == 400 and not Claim.objects.exists()
