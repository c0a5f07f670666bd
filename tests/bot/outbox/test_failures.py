"""A fault of Dibs's own in one send is shown, and stops no other."""

import pytest
from django.db import OperationalError

from bot import queries
from bot.models import Chore, Message
from bot.outbox import contacts, failures, rule, unknown
from bot.payments import sending
from bot.sandbox import Error
from bot.telegram import client
from pools.models import Claim
from pools.operating import release
from tests.bot.shop import payment_states


def states():
    return dict(Message.objects.values_list("chat_id", "state"))


def shown():
    return "".join(Chore.objects.filter(pk=failures.SHOWN_AS).values_list("error", flat=True))


def break_for(monkeypatch, owner, name, is_victim, error=None):
    sound = getattr(owner, name)

    def broken(*args, **kwargs):
        if is_victim(*args):
            raise error or ValueError("a bug")
        return sound(*args, **kwargs)

    monkeypatch.setattr(owner, name, broken)


def has_8(rows, *fields):
    return any(row.chat_id == 8 for row in rows)


@pytest.mark.parametrize(
    "fault",
    [(client, "submit", lambda _, params: params["chat_id"] == 8), (rule, "objections", has_8)],
    ids=["in making the call", "in the rule"],
)
def test_a_message_that_raises_fails_alone_and_shows_until_it_is_dealt_with(
    dibs, queue, clock, caplog, fault
):
    messages = [queue(chat_id) for chat_id in (7, 8, 9)]
    with pytest.MonkeyPatch.context() as patch:
        break_for(patch, *fault)
        dibs.drain()
    assert states() == {7: "sent", 8: "failed", 9: "sent"}
    assert "Traceback" in caplog.text
    clock.shift(3600)
    dibs.drain()
    assert shown() == f"Dibs failed on message {messages[1].pk}: ValueError: a bug"
    assert unknown.resend(Message.objects.get(chat_id=8), "admin:ann")
    dibs.drain()
    assert (len(dibs.telegram.messages(8)), shown()) == (1, "")


def test_an_answer_that_cannot_be_stored_still_counts_as_sent(dibs, queue, clock, monkeypatch):
    def has_its_id(rows, *fields):
        return any(row.chat_id == 8 and row.telegram_message_id for row in rows)

    break_for(monkeypatch, queries, "save_messages", has_its_id)
    for chat_id in (7, 8, 9):
        queue(chat_id)
    dibs.drain()
    assert states() == {7: "sent", 8: "sent", 9: "sent"}
    assert Message.objects.get(telegram_message_id=None).chat_id == 8
    assert "the outcome of message" in shown()
    clock.shift(failures.SHOWN_FOR)
    dibs.drain()
    assert (shown(), len(dibs.telegram.calls_to("sendMessage"))) == ("", 3)


def test_an_outcome_that_cannot_be_written_at_all_ends_unknown(dibs, queue, clock):
    with pytest.MonkeyPatch.context() as patch:
        break_for(patch, queries, "save_attempts", has_8)
        for chat_id in (7, 8, 9):
            queue(chat_id)
        dibs.drain()
    assert (states(), dibs.sender.in_flight) == ({7: "sent", 8: "sending", 9: "sent"}, {})
    clock.shift(80)
    dibs.drain()
    assert states()[8] == "unknown"


def test_a_consequence_that_raises_leaves_the_verdict(dibs, queue, monkeypatch):
    break_for(monkeypatch, contacts, "note_forbidden", lambda *_: True)
    dibs.telegram.fail("sendMessage", Error(403, "Forbidden: bot was blocked by the user"))
    queue(7), queue(8)
    dibs.drain()
    assert sorted(states().values()) == ["failed", "sent"]
    assert "a bug" in shown()


def test_a_refund_that_cannot_be_booked_is_asked_for_again(shop, dibs, ann, time_machine):
    shop.pay(ann, shop.invoice(ann))
    release(Claim.objects.get(), "test")
    with pytest.MonkeyPatch.context() as patch:
        break_for(patch, sending, "record_refund", lambda *_: True)
        dibs.drain()
    assert (payment_states(), "a bug" in shown()) == (["refund_owed"], True)
    time_machine.shift(failures.SHOWN_FOR)
    dibs.drain()
    assert (payment_states(), shown()) == (["refunded"], "")


def test_an_answer_is_kept_while_the_database_is_away(dibs, queue):
    queue(8)
    with pytest.MonkeyPatch.context() as patch:
        break_for(patch, queries, "save_attempts", has_8, OperationalError("gone"))
        with pytest.raises(OperationalError):
            dibs.drain()
    dibs.drain()
    assert (Message.objects.get().telegram_message_id is not None, shown()) == (True, "")
