import pytest
from django.core.management import call_command
from django.core.signing import Signer

from bot.claims.invoices import SALT, is_another_bots, order_of
from bot.models import Message
from pools import operating
from pools.lifecycle import change_pool
from pools.models import Claim
from pools.payments.charges import Order
from tests.parties.rig import ask_for, seats
from tests.pools.rig import ACTOR, cancel, counts, make_pool
from tests.support.driver import buttons

CHANNEL = -1001234


@pytest.fixture
def pool(dibs):
    return make_pool(5, title="Quiz", max_party=4)


@pytest.fixture
def paid(pool):
    return change_pool(pool, ACTOR, price_stars=10)


def labels(message):
    return [[each["text"] for each in row] for row in message["reply_markup"]["inline_keyboard"]]


def tap(dibs, person, message, label):
    return dibs.press(person, buttons(message)[label], message)


@pytest.mark.parametrize("typed", ["3", " 3 people", '"3"', "3!", "۳", "\n3"])
def test_the_size_as_people_type_it(dibs, pool, ann, typed):
    (card,) = dibs.say(ann, f"/claim drop {typed}")
    assert card["text"].startswith("You got it! A slot in Quiz is yours.\n\nSeats: 3\n")
    assert counts(pool) == (5, 2)


@pytest.mark.parametrize("typed", ["0", "5", "-1", "+2", "2+1", "2 or 3", "1.5", "two", "9" * 99])
def test_any_other_size_is_asked_about(dibs, pool, ann, typed):
    (question,) = dibs.say(ann, f"/claim drop {typed}")
    assert question["text"] == "How many seats do you want in Quiz? You can ask for up to 4."
    assert not Claim.objects.exists()
    assert tap(dibs, ann, question, "2 seats")["text"] == "You have 2 seats."


def test_a_pool_without_parties_refuses_one_and_ignores_other_words(dibs, ann, bob):
    pool = make_pool(5, title="Quiz")
    (refusal,) = dibs.say(ann, "/claim drop 2")
    assert (refusal["text"], seats(pool)) == ("In Quiz it is one a person.", {})
    tap(dibs, ann, refusal, "Claim")
    (card,) = dibs.say(bob, "/claim drop please")
    assert card["text"] == "You got it! A slot in Quiz is yours."
    assert seats(pool) == {1: ("granted", 1), 2: ("granted", 1)}


def test_the_link_makes_one_seat_safe_and_the_card_adds_more(dibs, pool, ann):
    (card,) = dibs.say(ann, "/start drop")
    assert labels(card) == [["2 seats", "3 seats", "4 seats"], ["Cancel"]]
    for _ in range(2):
        assert tap(dibs, ann, card, "3 seats")["text"] == "You have 3 seats."
    old, new = ann.messages
    assert "has changed to 3" in new["text"]
    assert (buttons(old), labels(new)[0]) == ({}, ["1 seat", "2 seats", "4 seats"])
    tap(dibs, ann, new, "1 seat")
    assert counts(pool) == (5, 4)


def test_an_old_button_resizes_neither_a_newer_claim_nor_anothers(dibs, pool, ann, bob):
    (card,) = dibs.say(ann, "/claim drop 2")
    data = buttons(card)["4 seats"]
    assert "out of date" in dibs.press(bob, data, dibs.say(bob, "/help")[0])["text"]
    dibs.say(ann, "/cancel drop")
    tap(dibs, ann, ann.messages[-1], "Claim again")
    assert "out of date" in dibs.press(ann, data, card)["text"]
    assert seats(pool) == {1: ("granted", 2)}


def test_a_card_that_a_resize_has_overtaken_is_not_sent(dibs, pool, ann):
    for party in (3, 2):
        dibs.post(ann.say(f"/claim drop {party}", deliver=False))
    dibs.drain()
    (card,) = ann.messages
    assert "has changed to 2" in card["text"]
    assert Message.objects.get(state="cancelled", kind="news").error.endswith("size since.")


def test_too_large_a_party_is_offered_what_is_left(dibs, pool, ann):
    ask_for(pool, 9, 3)
    (refusal,) = dibs.say(ann, "/claim drop 3")
    assert refusal["text"] == "Quiz has only 2 seats left."
    assert labels(refusal) == [["1 seat", "2 seats"]]
    tap(dibs, ann, refusal, "2 seats")
    (refusal,) = dibs.say(ann, "/claim drop 4")
    assert refusal["text"].endswith("no room for so many. Your number of seats stays at 2.")


def test_a_waiting_party_is_not_told_that_the_pool_is_full(dibs, pool, ann):
    change_pool(pool, ACTOR, waitlist=True)
    ask_for(pool, 9, 3)
    (card,) = dibs.say(ann, "/claim drop 4")
    assert card["text"].startswith("Quiz has no room for your whole party. You are number 1")
    assert tap(dibs, ann, card, "2 seats")["text"] == "You have 2 seats."
    assert [each["text"].split("\n")[:3:2] for each in ann.messages[1:]] == [
        ["A slot in Quiz came free, and it is yours.", "Seats: 2"]
    ]


def test_an_offer_is_for_the_whole_party_and_can_be_taken_in_part(dibs, paid, ann):
    change_pool(paid, ACTOR, waitlist=True, offer_seconds=600)
    ask_for(paid, 9, 4)
    dibs.say(ann, "/claim drop 3")
    cancel(paid, 9)
    dibs.drain()
    assert "It costs 30 ⭐" in ann.messages[-1]["text"]
    assert counts(paid) == (5, 2)
    (invoice,) = dibs.say(ann, "/claim drop 2")
    assert (invoice["invoice"]["total_amount"], counts(paid)) == (20, (5, 3))


def test_a_post_offers_the_sizes_that_fit(dibs, pool, ann, time_machine):
    dibs.telegram.add_chat(CHANNEL, username="drops")
    call_command("announce", "drop", "--chat", "@drops")
    dibs.drain()
    (post,) = dibs.telegram.messages(CHANNEL)
    assert labels(post) == [["Claim"], ["2 seats", "3 seats", "4 seats"]]
    dibs.say(ann, "/start")
    assert tap(dibs, ann, post, "3 seats")["text"] == "You have 3 seats."
    assert tap(dibs, ann, post, "Claim")["text"] == "You have 3 seats."
    time_machine.move_to(Claim.objects.get().claimed_at.timestamp() + 60)
    dibs.drain()
    (post,) = dibs.telegram.messages(CHANNEL)
    assert "2 of 5 left" in post["text"]
    assert labels(post) == [["Claim"], ["2 seats"]]


def test_whoever_was_away_learns_that_an_operator_resized_their_party(dibs, pool, ann):
    dibs.say(ann, "/claim drop 3")
    dibs.post(ann.block(deliver=False))
    operating.resize_party(Claim.objects.get(), 2, ACTOR)
    dibs.post(ann.unblock(deliver=False))
    dibs.drain()
    assert "has changed to 2" in ann.messages[-1]["text"]


def test_a_paid_party_is_asked_its_size_pays_for_it_and_keeps_it(dibs, paid, ann):
    change_pool(paid, ACTOR, buyer_may_cancel=True)
    (question,) = dibs.say(ann, "/start drop")
    assert question["text"].endswith("up to 4, at 10 ⭐ each.")
    assert "Seats held for you: 3" in tap(dibs, ann, question, "3 seats")["text"]
    invoice = ann.messages[-1]
    assert invoice["invoice"]["total_amount"] == 30
    assert invoice["invoice"]["description"].startswith("Seats: 3.")
    assert "cannot be changed" in tap(dibs, ann, question, "2 seats")["text"]
    assert dibs.post(ann.checkout(invoice, deliver=False))["ok"]
    dibs.post(ann.charge(invoice, deliver=False))
    (card,) = dibs.say(ann, "/mine")[-1:]
    assert labels(card) == [["Cancel and refund"]]
    assert "cannot be changed" in dibs.say(ann, "/claim drop 2")[0]["text"]
    assert "your 30 ⭐ back" in dibs.say(ann, "/cancel drop")[0]["text"]
    assert counts(paid) == (5, 5)


@pytest.mark.parametrize(("taken", "outcome"), [(2, {1: ("granted", 3)}), (3, {})])
def test_a_late_payment_gets_all_its_seats_or_none(dibs, paid, ann, time_machine, taken, outcome):
    (invoice,) = dibs.say(ann, "/claim drop 3")
    time_machine.move_to(Claim.objects.get().expires_at)
    operating.grant(paid, "tg:9", ACTOR, taken)
    dibs.post(ann.charge(invoice, deliver=False))
    dibs.drain()
    assert seats(paid) == {9: ("granted", taken), **outcome}
    assert paid.payments.get().state == ("kept" if outcome else "refunded")


def test_invoices_with_and_without_a_party_are_both_dibss(settings):
    settings.DIBS_FORWARD_URL = "http://127.0.0.1:1/"
    single, party = (Signer(salt=SALT).sign(order) for order in ("1:2:3:25", "1:2:3:75:3"))
    assert [order_of(single), order_of(party)] == [
        Order(1, 2, "tg:3", 25, party=1),
        Order(1, 2, "tg:3", 75, party=3),
    ]
    assert not is_another_bots(party)
