from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from django.utils import timezone

from bot.models import Message, SeenUpdate
from pools import operating
from pools.audit import audit
from pools.lifecycle import change_pool, create_pool
from pools.locks import lock_holder
from pools.models import Claim
from tests.support.driver import buttons

GROUP, CHANNEL = -4001, -1001234


@pytest.fixture
def ann(dibs):
    return dibs.telegram.person(7, first_name="Ann")


@pytest.fixture
def bob(dibs):
    return dibs.telegram.person(8, first_name="Bob")


@pytest.fixture
def seats(db):
    return create_pool("seats", "test", title="Seats", capacity=1)


def states():
    return list(Claim.objects.order_by("pk").values_list("state", flat=True))


@pytest.mark.parametrize(
    "text",
    ["/start seats", "/claim SEATS", "/CLAIM@dibssandboxbot  seats ", "/claim seats\nplease"],
)
def test_a_command_takes_a_slot_and_the_person_is_told_once(dibs, ann, seats, text):
    (news,) = dibs.say(ann, text)
    assert news["text"] == "You got it! A slot in Seats is yours."
    assert states() == ["granted"]
    (again,) = dibs.say(ann, text)
    assert "already yours" in again["text"]


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"capacity": 0}, "Sold out"),
        ({"paused": True}, "is paused"),
        ({"closes_at": datetime(2020, 1, 1, tzinfo=UTC)}, "is closed"),
        (
            {"opens_at": datetime(2097, 3, 26, 17, tzinfo=UTC), "time_zone": "Europe/Berlin"},
            "opens at 26 Mar 2097, 18:00 UTC+1",
        ),
    ],
)
def test_each_refusal_says_why(dibs, ann, seats, changes, reason):
    change_pool(seats, "test", title="T" * 100, **changes)
    assert reason in dibs.say(ann, "/claim seats")[0]["text"]
    assert reason in dibs.press(ann, "claim:seats")["text"]
    assert len(ann.messages) == 1
    assert not states()


def test_an_answer_is_cut_to_telegrams_limit(dibs, ann, seats):
    change_pool(seats, "test", title="😀" * 100, capacity=0)
    text = dibs.press(ann, "claim:seats")["text"]
    assert text.startswith("Sold out")
    assert len(text.encode("utf-16-le")) <= 400


def test_a_banned_person_and_an_unknown_pool_are_refused(dibs, ann, seats):
    assert "no pool by that name" in dibs.say(ann, "/start ../<b>")[0]["text"]
    operating.set_banned(lock_holder("tg:7"), True, "test")
    assert "barred" in dibs.say(ann, "/claim seats")[0]["text"]


def test_one_press_under_two_ids_takes_one_slot_and_both_are_answered(dibs, ann):
    """Field case 2."""
    create_pool("keys", "test", capacity=5)
    press = ann.press("claim:keys", deliver=False)
    answers = [dibs.post({**press, "update_id": update_id}) for update_id in (7002, 7040)]
    assert [answer["text"] for answer in answers] == [
        "You got it! The slot is yours.",
        "A slot is already yours.",
    ]
    assert (states(), Message.objects.count()) == (["granted"], 1)


def test_an_old_cancel_button_cannot_end_a_new_claim(dibs, ann, seats):
    """Field case 3."""
    cancel = buttons(dibs.say(ann, "/claim seats")[0])["Cancel"]
    dibs.press(ann, cancel)
    confirm = buttons(ann.messages[-1])["Yes, give it up"]
    assert dibs.press(ann, confirm)["text"] == "Cancelled."
    dibs.say(ann, "/claim seats")
    for data in (cancel, confirm):
        assert "out of date" in dibs.press(ann, data)["text"]
    assert states() == ["released", "granted"]


def test_a_forged_button_cannot_touch_anothers_claim(dibs, ann, bob, seats):
    dibs.say(ann, "/claim seats")
    claim_id = Claim.objects.get().pk
    actions = ("cancel", "giveup", "keep", "accept", "invoice", "paid", "block", "checkout")
    for data in (*(f"{action}:{claim_id}" for action in actions), "cancel:", "giveup:seats", "x"):
        assert "out of date" in dibs.press(bob, data)["text"]
    assert states() == ["granted"]


@pytest.mark.parametrize("reverse_arrival", [False, True])
@pytest.mark.parametrize("commands", [("/claim", "/cancel"), ("/cancel", "/claim")])
def test_commands_apply_in_the_order_they_were_written(dibs, ann, seats, commands, reverse_arrival):
    updates = [ann.say(f"{command} seats", deliver=False) for command in commands]
    updates[1]["message"]["date"] = updates[0]["message"]["date"]
    for update in reversed(updates) if reverse_arrival else updates:
        dibs.post(update)
    assert ("granted" in states()) == (commands[1] == "/claim")


def test_the_date_orders_commands_from_different_chats(dibs, ann, seats):
    dibs.telegram.add_chat(GROUP, type="group")
    claim = ann.say("/claim seats", GROUP, deliver=False)
    claim["message"].update(date=1000, message_id=900)
    cancel = ann.say("/cancel seats", deliver=False)
    cancel["message"].update(date=1001, message_id=2)
    dibs.post(cancel)
    dibs.post(claim)
    assert not states()


def test_a_command_under_a_new_id_cannot_undo_a_later_press(dibs, ann, seats):
    claim = ann.say("/claim seats", deliver=False)
    dibs.post(claim)
    dibs.press(ann, f"giveup:{Claim.objects.get().pk}:granted")
    dibs.post(dibs.telegram.renumber(claim))
    assert states() == ["released"]


@pytest.mark.parametrize(
    "change",
    [
        {"forward_origin": {"type": "hidden_user", "date": 1, "sender_user_name": "x"}},
        {"forward_date": 1},
        {"via_bot": {"id": 9, "is_bot": True, "first_name": "x"}},
        {"sender_chat": {"id": GROUP, "type": "supergroup"}},
        {"from": {"id": 9, "is_bot": True, "first_name": "x"}},
        {"from": None},
        {"text": "/claim@OtherBot seats"},
        {"chat": {"id": GROUP, "type": "group"}, "text": "do /claim seats"},
    ],
)
def test_only_a_persons_own_command_counts(dibs, ann, seats, change):
    update = ann.say("/claim seats", deliver=False)
    update["message"].update(change)
    dibs.post(update)
    assert (states(), Message.objects.count()) == ([], 0)
    assert SeenUpdate.objects.get().state == "ignored"


@pytest.mark.parametrize("kind", ["edited_message", "channel_post", "business_message"])
def test_edits_and_posts_take_no_slot(dibs, ann, seats, kind):
    dibs.post({"update_id": 1, kind: ann.say("/claim seats", deliver=False)["message"]})
    assert not states()
    assert SeenUpdate.objects.values_list("kind", "state", "user_id").get() == (kind, "ignored", 7)


def test_every_character_of_a_name_title_and_code_arrives_unchanged(dibs):
    """Field case 7."""
    code, words = 'AB_CD*<9>  &amp;"', "{name} won {title}: {code} <b>"
    pool = create_pool("keys", "test", codes=[code, "B"], title="{0} R&D", win_message=words)
    mia = dibs.telegram.person(7123456789, first_name="Mia <3 & _x {code}")
    (news,) = dibs.say(mia, "/start keys")
    assert news["text"] == f"Mia <3 & _x {{code}} won {{0}} R&D: {code} <b>"
    change_pool(pool, "test", win_message="")
    (card,) = dibs.say(mia, "/mine")
    assert card["text"] == f"You have a slot in {{0}} R&D.\n\nYour code: {code}"
    for message in (news, card):
        assert buttons(message) == {
            "Copy the code": {"text": "Copy the code", "copy_text": {"text": code}}
        }
        (span,) = [entity for entity in message["entities"] if entity["type"] == "code"]
        assert message["text"][span["offset"] :][: span["length"]] == code


def test_own_words_without_the_placeholder_still_give_the_code(dibs, ann):
    create_pool("keys", "test", codes=["K-1"], win_message="Enjoy.")
    assert dibs.say(ann, "/claim keys")[0]["text"] == "Enjoy.\n\nYour code: K-1"


def test_a_revealed_code_cannot_be_swapped_by_its_holder_but_can_by_an_operator(dibs, ann):
    create_pool("keys", "test", codes=["K-1", "K-2"], win_message="Enjoy {code}")
    dibs.say(ann, "/claim keys")
    assert "cannot be cancelled" in dibs.say(ann, "/cancel keys")[0]["text"]
    operating.replace_code(Claim.objects.get(), "test")
    dibs.drain()
    assert "replaced" in ann.messages[-1]["text"]
    assert "K-2" in ann.messages[-1]["text"]


def test_a_group_never_sees_a_code(dibs, ann):
    create_pool("keys", "test", codes=["K-1"])
    dibs.telegram.add_chat(GROUP, type="group")
    for text in ("/claim keys", "/claim keys", "/mine", "/roll"):
        assert not dibs.say(ann, text, chat_id=GROUP)
    won, already, private = dibs.telegram.messages(GROUP)
    assert buttons(won)["Open the bot"]["url"] == "https://t.me/DibsSandboxBot?start=keys"
    assert "already yours" in already["text"]
    assert "private chat" in private["text"]
    assert "K-1" not in str(dibs.telegram.calls)
    assert "K-1" in dibs.say(ann, "/start keys")[0]["text"]


def test_a_channel_press_queues_nothing_for_those_who_never_started_the_bot(dibs, ann, bob):
    create_pool("keys", "test", codes=["K-1"])
    post = {"message_id": 1, "date": 0, "chat": {"id": CHANNEL, "type": "channel"}}
    assert dibs.press(ann, "claim:keys", post)["url"] == "https://t.me/DibsSandboxBot?start=keys"
    refusal = dibs.press(bob, "claim:keys", post)
    assert refusal["text"].startswith("Sold out")
    assert "url" not in refusal
    assert not Message.objects.exists()
    assert Claim.objects.get().collected_at is None
    assert dibs.say(ann, "/start keys")[0]["text"].endswith("is yours.\n\nYour code: K-1")
    assert Claim.objects.get().collected_at


def test_fifty_claims_do_not_queue_fifty_replies(dibs, ann, bob, seats):
    for person in (ann, bob):
        for _ in range(50):
            dibs.post(person.say("/claim seats", deliver=False))
    dibs.drain()
    assert (len(ann.messages), len(bob.messages)) == (2, 1)


@pytest.fixture
def line(dibs, ann, bob, seats):
    """Ann has the seat, and Bob and then Cat wait for an offer of a minute."""
    change_pool(seats, "test", waitlist=True, offer_seconds=60)
    cat = dibs.telegram.person(9)
    told = [dibs.say(person, "/claim seats")[0]["text"] for person in (ann, bob, cat)]
    assert "number 1" in told[1]
    assert "number 2" in told[2]
    return cat


def test_an_offer_is_accepted_or_declined_by_button(dibs, ann, bob, line):
    dibs.say(ann, "/cancel seats")
    assert "within 1 minute," in bob.messages[-1]["text"]
    dibs.press(bob, buttons(bob.messages[-1])["Decline"])
    assert "You got it" in dibs.press(line, buttons(line.messages[-1])["Accept"])["text"]
    assert states() == ["released", "released", "granted"]
    assert not audit()


def test_a_late_accept_loses_although_no_sweep_has_run(dibs, ann, bob, line):
    dibs.say(ann, "/cancel seats")
    with time_machine.travel(timezone.now() + timedelta(seconds=61)):
        press = bob.press(buttons(bob.messages[-1])["Accept"], deliver=False)
        assert "out of date" in dibs.post(press)["text"]
    assert states() == ["released", "expired", "offered"]


def test_an_offer_does_not_lapse_while_its_news_is_queued(dibs, ann, bob, line):
    dibs.post(ann.say("/cancel seats", deliver=False))
    with time_machine.travel(timezone.now() + timedelta(hours=1)) as clock:
        dibs.sweep()
        dibs.drain()
        clock.shift(50)
        dibs.drain()
        assert states()[1] == "offered"
        clock.shift(11)
        dibs.drain()
    assert states() == ["released", "expired", "offered"]
    assert "lapsed" in bob.messages[-1]["text"]


def test_leaving_the_waitlist_moves_the_others_up(dibs, bob, line):
    dibs.press(bob, buttons(bob.messages[-1])["Leave the waitlist"])
    assert "You left" in bob.messages[-1]["text"]
    assert "number 1" in dibs.say(line, "/mine")[0]["text"]


def test_a_flood_in_a_group_loses_refusals_but_never_a_winners_reply(dibs):
    create_pool("seats", "test", capacity=25)
    dibs.telegram.add_chat(GROUP, type="group")
    for user_id in range(1, 31):
        dibs.post(dibs.telegram.person(user_id).say("/claim seats", GROUP, deliver=False))
    assert [m.params["text"][:10] for m in Message.objects.all()] == ["You got it"] * 25


def test_a_hold_that_is_cancelled_at_once_sends_no_invoice(dibs, ann, seats):
    change_pool(seats, "test", price_stars=5)
    dibs.post(ann.say("/claim seats", deliver=False))
    (message,) = dibs.say(ann, "/cancel seats")
    assert message["text"].startswith("Cancelled")


def test_a_repeated_invoice_states_the_true_deadline(dibs, ann, seats):
    change_pool(seats, "test", price_stars=5)
    dibs.say(ann, "/claim seats")
    hold = Claim.objects.get()
    dibs.press(ann, f"invoice:{hold.pk}")
    first, again = (message["invoice"]["description"] for message in ann.messages)
    assert "for 10 minutes" in first
    assert f"{hold.expires_at.astimezone(seats.zone):%H:%M} UTC-" in again
