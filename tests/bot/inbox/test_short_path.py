"""The short path answers as the handlers do, and leaves the same rows."""

import json
import random
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from bot.inbox import shortpath
from bot.models import CommandMark, Contact, Message, SeenUpdate
from bot.registration import refresh_profile
from bot.sponsors.models import Visit
from bot.telegram.updates import parse_update
from pools import operating
from pools.events import series
from pools.lifecycle import change_pool, find_pool
from pools.lineups.changing import create_lineup
from pools.models import Claim, Holder
from tests.pools.rig import ACTOR, ask, holder, make_pool
from tests.support.load import channel_press, command

PEOPLE = range(1, 41)
COLUMNS = {
    SeenUpdate: "update_id state outcome answer payload redeliveries user_id kind",
    Holder: "key name username language app_language",
    Contact: "chat_id bot_id blocked blocked_date subscribed greeted",
    CommandMark: "holder__key pool_id date chat_id message_id",
    Message: "chat_id kind priority line state key drawn_for params__text",
    Claim: "holder__key pool__slug state party source",
    Visit: "holder__key pool_id chat_id",
}


def together(dibs, updates):
    parsed = [parse_update(json.dumps(update).encode()) for update in updates]
    return [result.result() for result in dibs.intake.submit_together(parsed)]


def furnish(clock):
    """Pools that refuse for every reason, and a few people who are special in some way."""
    later = timezone.now() + timedelta(days=1)
    full = {
        "plain": {},
        "party": {"max_party": 2},
        "gated": {"required_chat": "-1001"},
        "rules": {"entry_rules": ["premium"]},
        "links": {"personal_only": True},
        "dated": {"starts_at": later},
        "option": {},
    }
    for number, (slug, terms) in enumerate(full.items(), 1):
        operating.grant(make_pool(1, slug, **terms), f"tg:{number}", ACTOR)
    series.repeat(find_pool("dated"), "FREQ=WEEKLY", ACTOR)
    create_lineup("choice", ACTOR, [find_pool("option"), make_pool(3, "open")])
    shared = [make_pool(3, "left"), make_pool(3, "right"), make_pool(3, "line", waitlist=True)]
    create_lineup("room", ACTOR, shared, capacity=2)
    for number in (15, 16):
        operating.grant(find_pool("left"), f"tg:{number}", ACTOR)
    make_pool(1, "soon", opens_at=later), change_pool(make_pool(1, "paused"), ACTOR, paused=True)
    make_pool(1, "gift", is_draw=True, opens_at=later, closes_at=later + timedelta(1), invites=2)
    (
        ask(make_pool(1, "held", price_stars=5), 8),
        ask(make_pool(1, "lapsed", price_stars=5, hold_seconds=1), 9),
    )
    operating.set_banned(holder(10), True, ACTOR), operating.erase(holder(11), ACTOR)
    Holder.objects.filter(pk=holder(12).pk).update(language="de")
    holder(13), holder(14), clock.shift(5)
    options = ["open", "left", "right", "right", "line"]
    return [*full, *options, "soon", "paused", "gift", "held", "lapsed", "plain--tag", "none"]


def a_rush(chance, slugs):
    updates = []
    for number in range(1, 151):
        person, slug = chance.choice(PEOPLE), chance.choice([*slugs, *["plain"] * 6])
        if chance.random() < 0.5:
            update = channel_press(number, person, slug)
        else:
            text = chance.choice([f"/start {slug}"] * 8 + [f"/claim {slug} 2", f"/cancel {slug}"])
            update = command(number, person, text, chance.randrange(1, 9))
        sender = next(part for part in update.values() if isinstance(part, dict))["from"]
        sender["language_code"] = chance.choice(["en", "en", "ru", "xx"])
        updates += [update, *chance.sample(updates[-5:], min(len(updates), chance.random() < 0.15))]
    while updates:
        size = chance.randrange(1, 7)
        yield updates[:size]
        del updates[:size]


def outcome_of(dibs, batches):
    with transaction.atomic():
        answers = [together(dibs, batch) for batch in batches]
        rows = {
            m.__name__: sorted(map(repr, m.objects.values_list(*c.split())))
            for m, c in COLUMNS.items()
        }
        transaction.set_rollback(True)
    return answers, rows


@pytest.mark.both
@pytest.mark.parametrize("seed", range(2))
def test_any_rush_ends_as_it_does_without_the_short_path(dibs, clock, monkeypatch, seed):
    refresh_profile()
    batches, settled = list(a_rush(random.Random(seed), furnish(clock))), []
    settle = shortpath.settle
    monkeypatch.setattr(
        shortpath, "settle", lambda rows: settled.append(settle(rows)) or dict(settled[-1])
    )
    short = outcome_of(dibs, batches)
    assert sum(map(len, settled)) > 15
    monkeypatch.setattr(shortpath, "foresee", lambda requests: [None] * len(requests))
    ordinary = outcome_of(dibs, batches)
    assert short[1] == ordinary[1]
    assert short[0] == ordinary[0]


def test_a_full_lineup_refuses_newcomers_by_the_short_path_and_lets_holders_switch(
    dibs, clock, monkeypatch
):
    refresh_profile(), furnish(clock)
    batches = [
        [channel_press(1, 100, "right"), command(2, 101, "/start right")],
        [channel_press(3, 15, "right")],
        [command(4, 102, "/claim right 2")],
    ]
    with CaptureQueriesContext(connection) as made:
        outcome_of(dibs, batches[:1])
    assert not [query for query in made if "UPDATE bot_seenupdate" in query["sql"]]
    short = outcome_of(dibs, batches)
    assert ["Sold out" in str(batch[0]) for batch in short[0][:2]] == [True, False]
    monkeypatch.setattr(shortpath, "foresee", lambda requests: [None] * len(requests))
    assert outcome_of(dibs, batches) == short


def test_a_refused_crowd_costs_one_read_of_its_pool_and_one_write_of_its_seen_rows(dibs):
    refresh_profile(), ask(make_pool(1, "keys"), 1000), holder(3)
    with CaptureQueriesContext(connection) as made:
        answers = together(dibs, [channel_press(number, number, "keys") for number in PEOPLE])
    assert {answer["text"] for answer in answers} == {"Sold out: no slot is left in keys."}
    tables = ("FROM pools_pool", "bot_seenupdate")
    assert [sum(table in query["sql"] for query in made) for table in tables] == [1, 1]
