import random
import re
from pathlib import Path

import psycopg
import pytest
from django.db import connection, transaction

from pools import operating
from pools.audit import audit
from pools.feed import positions
from pools.feed.api import FeedEventSerializer
from pools.feed.models import FeedRun
from pools.feed.types import TYPES
from pools.models import Claim, Event
from tests.pools.api.caller import error_of
from tests.pools.rig import ACTOR, ask, claims_of, holder, make_pool, pay
from tests.webhooks.rig import follow

MANUAL = Path(__file__).parents[2] / "docs/reference/integrations.md"


def ids(events):
    return [event["id"] for event in events]


def ledger():
    return list(Event.objects.order_by("pk").values_list("pk", flat=True))


def first_column(heading):
    section = MANUAL.read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return set(re.findall(r"`([\w.]+)`", " ".join(re.findall(r"^\| (.+?) \|", section, re.M))))


@pytest.mark.once
def test_every_kind_has_a_type_of_its_own_and_the_manual_has_each():
    assert set(TYPES) == set(Event.Kind.values)
    assert len(set(TYPES.values())) == len(TYPES)
    assert first_column("Types") == set(TYPES.values())


def test_an_event_has_the_fields_of_the_schema_and_the_manual(audited, reader):
    hold = ask(make_pool(price_stars=5), 7).claim
    payment = pay(hold)
    Claim.objects.update(source="ads")
    operating.set_banned(holder(8), True, ACTOR)

    created, held, granted, paid, banned = reader.get("events/").json()["results"]
    assert set(paid) == set(FeedEventSerializer().fields) == first_column("The feed")
    assert (created["type"], created["pool"], created["holder"]) == ("pool.created", "drop", None)
    assert (held["type"], held["taken_change"], held["party"]) == ("claim.held", 1, 1)
    assert granted.items() >= {"type": "claim.granted", "holder": "tg:7", "source": "ads"}.items()
    assert (paid["claim"], paid["payment"], paid["amount"]) == (hold.pk, payment.pk, 5)
    assert (banned["type"], banned["pool"], banned["party"]) == ("holder.banned", None, None)
    for old in reader.get("pools/drop/ledger/").json()["results"]:
        (new,) = [event for event in (created, held, granted, paid) if event["id"] == old["id"]]
        assert {name: new[name] for name in old if new[name] is not None}.items() <= old.items()


@pytest.mark.both
def test_a_reader_pages_to_the_end_and_resumes_there(audited, reader):
    assert reader.get("events/").json() == {"results": [], "cursor": 0, "has_more": False}
    one, two = make_pool(5, "one"), make_pool(5, "two")
    ask(one, 1), ask(two, 1)
    first = reader.get("events/", limit=3, cursor="").json()
    last = reader.get("events/", limit=1, cursor=first["cursor"]).json()
    assert (first["has_more"], last["has_more"]) == (True, False)
    idle = reader.get("events/", cursor=last["cursor"]).json()
    assert idle == {"results": [], "cursor": last["cursor"], "has_more": False}

    ask(one, 2)
    more = reader.get("events/", cursor=idle["cursor"]).json()
    assert ids(first["results"] + last["results"] + more["results"]) == ledger()
    assert FeedRun.objects.count() == 1
    error = error_of(reader.get("events/", cursor=more["cursor"] + 1), 400, "invalid")
    assert "not an event's id" in error["fields"]["cursor"][0]


@pytest.mark.both
@pytest.mark.parametrize("limit", [1, 2, 4])
def test_an_old_ledger_with_holes_comes_in_steps(audited, monkeypatch, limit):
    monkeypatch.setattr(positions, "EVENTS_A_STEP", 5)
    Event.objects.bulk_create(Event(kind="banned", actor="old") for _ in range(40))
    Event.objects.filter(pk__in=random.Random(limit).sample(ledger(), 12)).delete()
    events, cursor = follow(limit=limit)
    assert ids(events) == ledger()
    assert (positions.end(), positions.count_after(3)) == (cursor, 25)
    assert positions.current_head().gaps == []


def test_the_audit_finds_an_event_that_the_feed_has_passed_by(db):
    claims_of(make_pool(2), 1, 2)
    positions.advance()
    FeedRun.objects.update(length=2)
    assert audit() == ["the feed: it has 2 positions for 3 events"]


@pytest.fixture
def writer(transactional_db, postgres):
    """Opens another connection."""
    opened = []

    def connect():
        opened.append(psycopg.connect(postgres.url(connection.settings_dict["NAME"])))
        return opened[-1]

    yield connect
    for each in opened:
        each.close()


def write(other):
    columns = "kind, reason, actor, capacity_change, taken_change, at"
    statement = f"INSERT INTO pools_event ({columns}) VALUES ('banned', '', '', 0, 0, now())"
    return other.execute(f"{statement} RETURNING id").fetchone()[0]


@pytest.mark.postgresql
def test_an_event_that_commits_late_is_still_seen(writer):
    slow, doomed = writer(), writer()
    late, _ = write(slow), write(doomed)
    early = make_pool().events.get().pk
    events, cursor = follow()
    # This is where a reader who went by ids would lose one.
    assert late < early
    assert ids(events) == [early]
    assert follow(cursor) == ([], cursor)

    slow.commit()
    events, cursor = follow(cursor)
    assert ids(events) == [late]
    assert positions.current_head().gaps[-1] == [late + 1, late + 1]
    doomed.rollback()
    assert follow(cursor) == ([], cursor)
    assert positions.current_head().gaps == []
    assert ids(follow()[0]) == [early, late]
    assert audit() == []


@pytest.mark.postgresql
@pytest.mark.parametrize("guarded", [True, False])
def test_any_order_of_commits_and_rollbacks_gives_each_event_once(writer, monkeypatch, guarded):
    monkeypatch.setattr(positions, "EVENTS_A_STEP", 4)
    if not guarded:
        monkeypatch.setattr(positions, "_others_are_writing", lambda: False)
    dice, writers = random.Random(1), [writer() for _ in range(4)]
    seen, cursor = [], 0
    for _ in range(80):
        other = dice.choice(writers)
        for _ in range(dice.randrange(3)):
            write(other)
        dice.choice([other.commit, other.commit, other.rollback, lambda: None, lambda: None])()
        events, cursor = follow(cursor, limit=dice.randint(1, 3))
        seen += events
    for other in writers:
        other.commit()
    seen += follow(cursor, limit=3)[0]

    assert (sorted(ids(seen)) == ledger()) == guarded
    assert ids(seen) != sorted(ids(seen))
    assert follow(limit=3)[0] == seen


@pytest.mark.sqlite
def test_a_reader_at_the_end_takes_no_write_lock(db, monkeypatch):
    make_pool()
    _, cursor = follow()
    monkeypatch.setattr(transaction, "atomic", None)
    assert follow(cursor) == ([], cursor)
