"""Slots come free while crowds are being refused on the short path."""

import json
import threading
from itertools import count

from bot.inbox import shortpath
from bot.telegram.updates import parse_update
from pools.audit import audit
from pools.lifecycle import change_pool
from pools.models import Claim, Holder
from tests.pools.rig import ACTOR, ask, fresh, make_pool
from tests.support.driver import InlineIntake
from tests.support.load import channel_press

SLOTS = 8


def is_refused(writer, person):
    update = parse_update(json.dumps(channel_press(person, person, "drop")).encode())
    return "Sold out" in writer.submit(update).result().get("text", "")


def test_whoever_asks_after_a_slot_has_come_free_is_refused_only_if_it_is_gone(race, monkeypatch):
    pool, people, is_over = make_pool(1), count(10), threading.Event()
    ask(pool, 1)
    settle, settled, answers = shortpath.settle, threading.Semaphore(0), {}
    monkeypatch.setattr(
        shortpath, "settle", lambda rows: (rows and settled.release()) or settle(rows)
    )

    def crowd():
        writer = InlineIntake()
        while not is_over.is_set():
            person = next(people)
            answers[person] = is_refused(writer, person)

    def operator():
        writer = InlineIntake()
        try:
            for capacity in range(2, SLOTS + 1):
                assert settled.acquire(timeout=30)
                change_pool(pool, ACTOR, capacity=capacity)
                person = next(people)
                answers[person] = is_refused(writer, person)
                assert fresh(pool).remaining == 0
        finally:
            is_over.set()

    race(operator, crowd, crowd, crowd)
    winners = {Holder.key_of(person) for person, refused in answers.items() if not refused}
    assert {*Claim.objects.values_list("holder__key", flat=True)} == {"tg:1", *winners}
    assert len(winners) == SLOTS - 1
    assert audit() == []
