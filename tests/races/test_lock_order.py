"""Every path that settles, cancels or decides messages takes holders, pools, then messages."""

from contextlib import contextmanager
from functools import partial

import psycopg
import pytest
from django.db import connection, transaction

from bot.broadcasts import running
from bot.claims.sending import send_pointers
from bot.models import Message, SeenUpdate
from bot.outbox import pacing, settling, unknown
from bot.outbox.queue import cancel_for_chat, enqueue_one
from bot.outbox.unknown import Sighting
from bot.sandbox import Cut, Error
from bot.telegram.outcomes import Outcome, Verdict
from config.deployment.restoring import freeze
from pools import operating
from pools.deadlines import lapse_overdue
from pools.lifecycle import call_off, create_pool
from pools.locks import lock_pools
from pools.models import Claim, Holder, Payment, Pool
from tests.bot.inbox.test_webhook import together
from tests.support.driver import buttons

pytestmark = [pytest.mark.postgresql, pytest.mark.usefixtures("transactional_db")]

ORDER = (SeenUpdate, Holder, Pool, Message)
GROUP = -4001


class Recorder:
    """After each statement, asks from outside which rows are locked, whatever SQL locked them."""

    def __init__(self, outside):
        self.outside, self.held = outside, set()
        self.taken, self.out_of_order = set(), []

    def __call__(self, execute, sql, params, many, context):
        result = execute(sql, params, many, context)
        held = {(rank, pk) for rank, model in enumerate(ORDER) for pk in self.locked(model)}
        for rank, _ in held - self.held:
            self.taken.add(ORDER[rank])
            later = [ORDER[each] for each, _ in held & self.held if each > rank]
            # A statement that waits for no lock can close no cycle.
            if later and "SKIP LOCKED" not in sql:
                self.out_of_order.append(f"{ORDER[rank].__name__} after {later[0].__name__}")
        self.held = held
        return result

    def locked(self, model):
        rows = f"SELECT id FROM {model._meta.db_table}"
        query = f"{rows} WHERE id NOT IN ({rows} FOR NO KEY UPDATE SKIP LOCKED)"
        return [pk for (pk,) in self.outside.execute(query)]


@contextmanager
def recording():
    with psycopg.connect(**connection.get_connection_params(), autocommit=True) as outside:
        recorder = Recorder(outside)
        with connection.execute_wrapper(recorder):
            yield recorder


@pytest.fixture
def buyer(dibs):
    """Holds a slot in each of two pools that require a group. Neither invoice has left."""
    person = dibs.telegram.person(7)
    for slug in ("one", "two"):
        create_pool(slug, "test", capacity=1, price_stars=5)
        dibs.post(person.say(f"/claim {slug}", deliver=False))
    Pool.objects.update(required_chat=str(GROUP))
    return person


def make_overdue():
    Claim.objects.update(expires_at="2020-01-01T00:00Z")


def a_group_gets_a_new_id(dibs, buyer):
    enqueue_one(Message(chat_id=GROUP, kind="post", params={"text": "A post"}))
    (attempt,) = pacing.lease(1)
    make_overdue()
    settling.settle([(attempt, Outcome(Verdict.REFUSED, status=400, migrate_to=-1004001))])


def a_send_is_forbidden(dibs, buyer):
    dibs.telegram.fail("sendMessage", Error(403, "Forbidden: bot was blocked by the user"))
    enqueue_one(Message(chat_id=7, kind="post", params={"text": "First in line"}))
    dibs.drain()


def a_card_is_forbidden(dibs, buyer):
    create_pool("keys", "test", codes=["K-1"])
    dibs.post(dibs.telegram.person(8).say("/claim keys", deliver=False))
    dibs.telegram.fail("sendMessage", Error(403, "Forbidden: bot was blocked by the user"))
    dibs.drain()
    assert Claim.objects.get(state="granted").collected_at is None


def a_refund_is_made(dibs, buyer):
    dibs.drain()
    dibs.post(buyer.charge(buyer.messages[0], deliver=False))
    operating.release(Claim.objects.get(state="granted"), "test")
    dibs.drain()
    assert Payment.objects.get().state == "refunded"


def a_batch_blocks_proves_and_claims(dibs, buyer):
    create_pool("free", "test", capacity=5)
    other, third = dibs.telegram.person(8), dibs.telegram.person(9)
    Message.objects.update(due_at="2099-01-01T00:00Z")
    dibs.telegram.fail("sendMessage", Cut())
    (card,) = dibs.say(other, "/claim free")
    press = other.press(next(iter(buttons(card).values())), card, deliver=False)
    together(dibs, buyer.block(deliver=False), press, third.say("/claim free", deliver=False))
    assert Message.objects.filter(decisions__action="proved").exists()


def a_batch_cancels_in_two_pools(dibs, buyer):
    together(dibs, *(buyer.say(f"/cancel {slug}", deliver=False) for slug in ("two", "one")))


def holds_lapse(dibs, buyer):
    make_overdue()
    lapse_overdue()


def a_person_is_banned(dibs, buyer):
    operating.set_banned(Holder.objects.get(), True, "test")


def a_person_is_erased(dibs, buyer):
    operating.erase(Holder.objects.get(), "test")


def a_pool_is_called_off(dibs, buyer):
    call_off(Pool.objects.get(slug="one"), "test")


def a_backup_is_restored(dibs, buyer):
    make_overdue()
    freeze()


def a_lease_runs_out_and_an_operator_decides(dibs, buyer):
    (attempt,) = pacing.lease(1)
    attempt.message.attempts.update(busy_until="2020-01-01T00:00Z")
    settling.expire_leases()
    Message.objects.filter(state="unknown").update(settled_at="2020-01-01T00:00Z")
    send_pointers()
    assert unknown.resend(attempt.message, "test")
    assert unknown.give_up(attempt.message, "test")


def a_broadcast_is_cancelled(dibs, buyer):
    broadcast = running.save_draft("news", "News", "test")
    running.start(broadcast)
    running.queue_chunk(broadcast)
    running.cancel(broadcast)
    running.advance_all()


@pytest.mark.parametrize(
    "path",
    [
        a_group_gets_a_new_id,
        a_send_is_forbidden,
        a_card_is_forbidden,
        a_refund_is_made,
        a_batch_blocks_proves_and_claims,
        a_batch_cancels_in_two_pools,
        holds_lapse,
        a_person_is_banned,
        a_person_is_erased,
        a_pool_is_called_off,
        a_backup_is_restored,
        a_lease_runs_out_and_an_operator_decides,
        a_broadcast_is_cancelled,
    ],
)
def test_locks_are_taken_in_order(dibs, buyer, path):
    with recording() as recorder:
        path(dibs, buyer)
        dibs.drain()
    assert Message in recorder.taken
    assert recorder.out_of_order == []


def test_the_recorder_sees_a_pool_taken_after_a_message(buyer):
    with recording() as recorder, transaction.atomic():
        cancel_for_chat(7, "A test")
        lock_pools([Pool.objects.earliest("pk").pk])
    assert recorder.out_of_order == ["Pool after Message"]


def test_presses_that_race_with_their_messages_answers_do_not_deadlock(dibs, race):
    def prove(sightings):
        with transaction.atomic():
            unknown.prove_arrival(sightings)

    for first in range(100, 400, 100):
        chats = range(first, first + 30)
        for chat_id in chats:
            enqueue_one(Message(chat_id=chat_id, kind="news", params={"text": "Yours"}))
        sent = Outcome(Verdict.SENT, result={"message_id": 1})
        ended = [(attempt, sent) for attempt in pacing.lease(30)]
        seen = [Sighting(chat_id, 1, "Yours") for chat_id in chats]
        race(partial(prove, seen[:20]), partial(prove, seen[10:]), partial(settling.settle, ended))
    assert list(Message.objects.values_list("state", "telegram_message_id")) == [("sent", 1)] * 90
