"""The first release stops in the middle of its work, and this version migrates and finishes it."""

from collections import Counter
from datetime import timedelta

import pytest
from django.apps import apps
from django.contrib import admin
from django.test import Client

from bot.broadcasts.models import Broadcast
from bot.inbox import failed
from bot.models import Message, SeenUpdate
from pools.audit import audit
from pools.models import Claim, Event, Payment, Pool
from tests.compatibility.upgrading import Release
from tests.pools import rig
from tests.support.driver import buttons
from tests.webhooks.rig import follow

pytestmark = pytest.mark.both

RELEASE = Release(1)
CHANNEL, DATA, STOPPED_AT = RELEASE.channel, RELEASE.data, RELEASE.stopped_at
CHARGE_OF = {payer: charge for charge, payer, _ in DATA["charges"]}


@pytest.fixture(scope="module", autouse=True)
def upgraded_database(django_db_setup, django_db_blocker, postgres, tmp_path_factory):
    with django_db_blocker.unblock(), RELEASE.upgraded(postgres, tmp_path_factory.mktemp("old")):
        yield


@pytest.fixture
def dibs(dibs, settings, time_machine):
    RELEASE.restart(dibs.telegram, settings, time_machine)
    yield dibs
    assert audit() == []


def standing(slug):
    return rig.standing(Pool.objects.get(slug=slug))


def old_message(chat, position=-1):
    return RELEASE.messages(chat)[position]


def sent_to(dibs, chat):
    """The texts of new messages, less the broadcast."""
    calls = dibs.telegram.calls_to("sendMessage")
    texts = [call.params["text"] for call in calls if call.params["chat_id"] == chat]
    return [text for text in texts if text != "Big news"]


def press_old(dibs, person, label, position=0):
    message = old_message(person, position)
    return dibs.press(dibs.telegram.person(person), buttons(message)[label], message)


def confirm_cancelling(dibs, number):
    person = dibs.telegram.person(number)
    question = next(message for message in reversed(person.messages) if buttons(message))
    (yes,) = (data for data in buttons(question).values() if not data.startswith("keep"))
    dibs.press(person, yes, question)


def refunded(dibs):
    calls = dibs.telegram.calls_to("refundStarPayment")
    return sorted(call.params["telegram_payment_charge_id"] for call in calls)


@pytest.mark.parametrize("label", RELEASE.tables)
def test_migrating_changes_no_value_that_the_release_wrote(db, label):
    RELEASE.assert_unchanged(label)


def test_queued_news_goes_once_and_doubtful_news_never_again(dibs, time_machine):
    dibs.drain()
    assert sent_to(dibs, 15) == ["You got it! A slot in free is yours."]
    assert sent_to(dibs, 12) == ["picnic has been called off."]
    time_machine.shift(timedelta(minutes=5))
    dibs.drain()
    # The answer about 13's news was lost, and the call for 14's was in flight.
    unknown = Message.objects.filter(state="unknown")
    assert sorted(unknown.values_list("chat_id", flat=True)) == [13, 14]
    for person in (13, 14):
        (pointer,) = sent_to(dibs, person)
        assert "/mine" in pointer
    assert not Message.objects.filter(state__in=[*Message.PENDING, "failed"]).exists()

    press_old(dibs, 13, "Cancel")
    assert [message.chat_id for message in unknown.all()] == [14]
    confirm_cancelling(dibs, 13)
    assert standing("free") == {14: "granted", 15: "granted"}


def test_the_feed_has_the_events_of_the_release(dibs):
    stored = list(Event.objects.order_by("pk").values_list("pk", flat=True))
    assert stored
    assert [event["id"] for event in follow(limit=7)[0]] == stored


def test_a_half_queued_broadcast_reaches_each_subscriber_once(dibs):
    dibs.drain()
    chats = (dibs.telegram.person(number) for number in range(1, 18))
    copies = Counter(
        each.id for each in chats for m in each.messages if m.get("text") == "Big news"
    )
    # 2 never started the bot, and 17 said /stop.
    assert copies == Counter({1, *range(3, 17)})
    assert Broadcast.objects.get().state == "done"


def test_owed_refunds_are_made_once_and_a_called_off_pool_stays_shut(dibs):
    dibs.drain()
    assert refunded(dibs) == sorted([CHARGE_OF[9], CHARGE_OF[11]])
    states = dict(Payment.objects.values_list("charge_id", "state"))
    assert states == {CHARGE_OF[8]: "kept", CHARGE_OF[9]: "refunded", CHARGE_OF[11]: "refunded"}

    buyer, invoice = dibs.telegram.person(12), old_message(12)
    assert not dibs.post(buyer.checkout(invoice, deliver=False))["ok"]
    dibs.post(buyer.charge(invoice, deliver=False))
    dibs.say(buyer, "/claim picnic")
    assert (standing("picnic"), len(refunded(dibs)), dibs.telegram.balance) == ({}, 3, 25)


def test_an_old_invoice_is_paid_and_an_unpaid_one_lapses(dibs, time_machine):
    buyer, invoice = dibs.telegram.person(7), old_message(7, 0)
    assert dibs.post(buyer.checkout(invoice, deliver=False))["ok"]
    dibs.post(buyer.charge(invoice, deliver=False))
    dibs.drain()
    assert standing("gig") == {7: "granted", 8: "granted", 10: "held"}
    assert len(sent_to(dibs, 7)) == 1

    time_machine.shift(timedelta(hours=1))
    dibs.drain()
    assert standing("gig") == {7: "granted", 8: "granted"}
    assert dibs.telegram.balance == 2 * 25


def test_an_old_button_cancels_a_purchase_and_refunds_it(dibs):
    press_old(dibs, 8, "Cancel and refund", position=1)
    assert standing("gig")[8] == "granted"
    confirm_cancelling(dibs, 8)
    press_old(dibs, 8, "Cancel and refund", position=1)
    assert 8 not in standing("gig")
    assert refunded(dibs) == sorted(CHARGE_OF.values())


def test_an_old_offer_is_accepted_and_the_waitlist_keeps_its_order(dibs):
    press_old(dibs, 3, "Cancel")
    assert standing("seats") == {4: "offered", 5: "waiting", 6: "waiting"}
    press_old(dibs, 4, "Accept", position=1)
    dibs.say(dibs.telegram.person(20), "/claim seats")
    assert standing("seats") == {4: "granted", 5: "waiting", 6: "waiting", 20: "waiting"}
    press_old(dibs, 5, "Leave the waitlist")
    dibs.say(dibs.telegram.person(4), "/cancel seats")
    assert standing("seats") == {6: "offered", 20: "waiting"}


def test_an_old_offer_lapses_at_its_old_time(dibs, time_machine):
    time_machine.shift(timedelta(minutes=50))
    dibs.drain()
    assert standing("seats")[4] == "offered"
    time_machine.shift(timedelta(minutes=6))
    dibs.drain()
    assert standing("seats") == {5: "offered", 6: "waiting"}


def test_an_old_post_takes_claims_and_keeps_its_count(dibs, time_machine):
    post = old_message(CHANNEL)
    (data,) = buttons(post).values()
    dibs.press(dibs.telegram.person(20, started=True), data, post)
    time_machine.shift(timedelta(minutes=1))
    dibs.drain()
    assert standing("keys") == {1: "granted", 2: "granted", 20: "granted"}
    (edited,) = dibs.telegram.messages(CHANNEL)
    assert ("2 of 4" in post["text"], "1 of 4" in edited["text"]) == (True, True)


def test_an_uncollected_code_is_shown_when_its_winner_starts_the_bot(dibs):
    replies = dibs.say(dibs.telegram.person(2), "/start keys")
    assert sum("K-2" in reply["text"] for reply in replies) == 1
    assert Claim.objects.get(holder__key="tg:2").collected_at > STOPPED_AT


def test_old_updates_are_not_handled_again_but_a_failed_one_can_be(dibs):
    dibs.drain()
    before = (Claim.objects.count(), Payment.objects.count(), Message.objects.count())
    for update in DATA["handled_updates"]:
        dibs.post(update)
    assert (Claim.objects.count(), Payment.objects.count(), Message.objects.count()) == before
    assert SeenUpdate.objects.filter(redeliveries=1).count() == 2

    assert failed.run_again(SeenUpdate.objects.get(state="failed"))
    dibs.drain()
    assert (standing("free")[16], len(sent_to(dibs, 16))) == ("granted", 1)


def test_an_old_api_key_reads_the_old_pools(dibs):
    answer = Client().get("/api/v1/pools/", headers={"Authorization": f"Bearer {DATA['api_key']}"})
    left = {pool["slug"]: pool["remaining"] for pool in answer.json()["results"]}
    assert left == {"keys": 2, "seats": 0, "gig": 1, "picnic": 2, "free": 7}


def test_the_admin_shows_old_rows_of_every_sort(dibs, admin_client):
    shown = [
        model for model in map(apps.get_model, RELEASE.tables) if admin.site.is_registered(model)
    ]
    assert {Pool, Claim, Message, Broadcast, SeenUpdate} <= set(shown)
    assert admin_client.get("/admin/").status_code == 200
    for model in shown:
        section = f"/admin/{model._meta.app_label}/{model._meta.model_name}/"
        assert admin_client.get(section).status_code == 200, section
        for row in one_of_each_sort(model):
            assert admin_client.get(f"{section}{row.pk}/change/").status_code == 200, row


def one_of_each_sort(model):
    rows = model._base_manager.all()
    return {
        tuple(getattr(row, n, None) for n in ("slug", "kind", "state")): row for row in rows
    }.values()
