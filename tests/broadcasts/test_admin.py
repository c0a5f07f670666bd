from datetime import UTC, datetime

import pytest

from bot.broadcasts.models import Broadcast
from bot.broadcasts.sending import STOPPED
from bot.models import Message
from bot.sandbox import Cut, Error
from pools.lifecycle import create_pool
from pools.operating import grant
from tests.bot.admin.conftest import ann as ann
from tests.config.accounts import read, told
from tests.pools.admin.pages import submit

BROADCASTS = "/admin/bot/broadcast/"


@pytest.fixture
def people(dibs, telegram):
    people = [telegram.person(n, username=f"user{n}") for n in (7, 8, 9)]
    for person in people:
        dibs.say(person, "/start")
    return people


def write(client, **fields):
    response = client.post(f"{BROADCASTS}add/", {"key": "news", "text": "<b>News</b>", **fields})
    assert "draft is saved" in told(response)
    return response.url.removesuffix("change/")


def start(client, broadcast):
    seen = client.get(f"{broadcast}do/start/").context["form"].digest
    return told(client.post(f"{broadcast}do/start/", {"seen": seen}))


def readers(dibs, people):
    dibs.drain()
    return [person.id for person in people for m in person.messages if m["text"] == "News"]


def test_from_draft_to_done(ann, dibs, people):
    broadcast = write(ann, paid="on")
    question = read(ann, f"{broadcast}do/start/")
    for fact in ("<b>News</b>", "3 people", "0.3 Stars"):
        assert fact in question
    start(ann, broadcast)
    assert "already been started" in start(ann, broadcast)
    ann.post(f"{broadcast}do/pause/")
    assert readers(dibs, people) == []
    ann.post(f"{broadcast}do/resume/")
    assert readers(dibs, people) == [7, 8, 9]
    assert "<strong>3</strong> of 3 sent" in read(ann, f"{broadcast}change/")
    assert Broadcast.objects.get().created_by == "admin:ann"


def test_it_can_go_to_one_pools_holders(ann, dibs, people):
    pool = create_pool("seats", "command", capacity=1)
    grant(pool, "tg:8", "command")
    start(ann, write(ann, pool=pool.pk))
    assert readers(dibs, people) == [8]


def test_a_schedule_is_in_the_admins_zone_and_can_be_cancelled(ann, dibs, people, settings):
    settings.TIME_ZONE = "Asia/Tokyo"
    broadcast = write(ann, start_at="2099-01-01T09:00")
    assert start(ann, broadcast) == "It is scheduled."
    assert Broadcast.objects.get().start_at == datetime(2099, 1, 1, tzinfo=UTC)
    assert "09:00:00 JST" in read(ann, f"{broadcast}change/")
    assert readers(dibs, people) == []
    assert told(ann.post(f"{broadcast}do/cancel/")) == "It is cancelled."


def test_a_test_goes_to_one_chat(ann, dibs, people):
    test = f"{write(ann)}do/send_test/"
    assert "knows nobody" in ann.post(test, {"to": "@stranger"}).text
    ann.post(test, {"to": "@User8"})
    ann.post(test, {"to": "9"})
    assert readers(dibs, people) == [8, 9]
    assert Broadcast.objects.get().state == "draft"


def test_what_starts_is_what_was_read(ann):
    broadcast = write(ann)
    seen = ann.get(f"{broadcast}do/start/").context["form"].digest
    ann.post(f"{broadcast}change/", {"text": "Edited"})
    assert "Read it again" in ann.post(f"{broadcast}do/start/", {"seen": seen}).text
    start(ann, broadcast)
    too_late = ann.post(f"{broadcast}change/", {"text": "Too late"})
    assert "not saved" in told(too_late)
    assert Broadcast.objects.get().params == {"text": "Edited"}


@pytest.mark.parametrize(
    ("text", "why"), [("<b>Open", "is never closed"), ("x" * 4097, "Telegram allows 4,096")]
)
def test_bad_text_is_refused_and_kept_for_mending(ann, text, why):
    new = ann.post(f"{BROADCASTS}add/", {"key": "news", "text": text})
    edited = ann.post(f"{write(ann)}change/", {"text": text})
    for response in (new, edited):
        assert why in response.text
        assert response.context["adminform"].form["text"].value() == text
    assert Broadcast.objects.get().params["text"] == "News"


def test_saving_twice_makes_one_draft(ann):
    write(ann)
    assert "already exists" in ann.post(f"{BROADCASTS}add/", {"key": "news", "text": "Other"}).text


@pytest.mark.parametrize(
    "html",
    [
        "🎉 <b>a <i>🎉</i></b><u>b</u> c",
        "<blockquote>a <code>&lt;img&gt;</code> b</blockquote>",
        '<a href="https://example.com/?a=&quot;&amp;b" rel="noreferrer">link</a>',
    ],
)
def test_the_preview_has_the_formatting_that_is_sent(ann, html):
    preview = ann.post(f"{BROADCASTS}preview/", {"text": html}).text
    assert f'"bubble" dir="auto">{html}</div>' in preview


def test_the_page_shows_how_the_last_test_ended(ann, dibs, people):
    broadcast = write(ann)
    saved = ann.post(f"{broadcast}change/", {"text": "Edited", "then": "send_test"})
    ann.post(saved.url, {"to": "99"})
    assert "has not left yet" in read(ann, f"{broadcast}change/")
    dibs.drain()
    assert "did not arrive: Bad Request: chat not found" in read(ann, f"{broadcast}change/")
    ann.post(saved.url, {"to": "7"})
    dibs.drain()
    assert people[0].messages[-1]["text"] == "Edited"
    assert "edited since" not in read(ann, f"{broadcast}change/")
    ann.post(f"{broadcast}change/", {"text": "Again"})
    assert "edited since" in read(ann, f"{broadcast}change/")


def test_a_time_that_has_passed_is_neither_saved_nor_started(ann):
    past = {"key": "news", "text": "News", "start_at": "2020-01-01T09:00"}
    assert "has passed" in ann.post(f"{BROADCASTS}add/", past).text
    broadcast = write(ann, start_at="2099-01-01T09:00")
    Broadcast.objects.update(start_at=datetime(2020, 1, 1, tzinfo=UTC))
    seen = ann.get(f"{broadcast}do/start/").context["form"].digest
    assert "Give a later time" in ann.post(f"{broadcast}do/start/", {"seen": seen}).text
    assert Broadcast.objects.get().state == "draft"


def test_one_that_has_not_begun_never_counts_0_of_0(ann, people):
    broadcast = write(ann, start_at="2099-01-01T09:00")
    start(ann, broadcast)
    ann.post(f"{broadcast}do/pause/")
    paused = read(ann, f"{broadcast}change/")
    assert "3 people" in paused
    assert "if it has been resumed by then" in paused
    ann.post(f"{broadcast}do/cancel/")
    cancelled = read(ann, f"{broadcast}change/")
    assert "Nothing was sent" in cancelled
    assert "of 0" not in paused + cancelled


def test_holders_who_sent_stop_are_counted_and_can_be_reached(ann, dibs, people):
    pool = create_pool("seats", "command", capacity=2)
    for person in people[:2]:
        grant(pool, f"tg:{person.id}", "command")
    dibs.say(people[1], "/stop")
    broadcast = write(ann, pool=pool.pk)
    assert "skips <strong>1 holder</strong>" in read(ann, f"{broadcast}do/start/")
    no_pool = submit(ann, f"{broadcast}change/", pool="", about_slot="on")
    assert "needs the pool" in no_pool.text
    ann.post(f"{broadcast}change/", {"text": "News", "pool": pool.pk, "about_slot": "on"})
    start(ann, broadcast)
    assert readers(dibs, people) == [7, 8]


def test_one_that_reached_nobody_says_why_and_can_be_retried(ann, dibs, people):
    broadcast = write(ann)
    start(ann, broadcast)
    dibs.telegram.fail("sendMessage", Error(400, "Bad Request: ENTITIES_TOO_LONG"), times=6)
    assert readers(dibs, people) == []
    assert 'badge-bad">Failed' in read(ann, BROADCASTS)
    assert "3 failed: Bad Request: ENTITIES_TOO_LONG" in read(ann, f"{broadcast}change/")
    ann.post(f"{broadcast}do/retry/")
    assert "Nothing was changed" in told(ann.post(f"{broadcast}do/retry/"))
    assert readers(dibs, people) == [7, 8, 9]
    assert Broadcast.objects.get().state == "done"


def test_resend_refuses_at_once_with_the_reason(ann, dibs, people):
    start(ann, write(ann))
    dibs.telegram.fail("sendMessage", Cut(accepted=False))
    dibs.drain()
    copy = Message.objects.get(state="unknown")
    dibs.say(dibs.telegram.person(copy.chat_id), "/stop")
    refused = ann.post(f"/admin/bot/message/{copy.pk}/do/resend/", {"attempt_number": 1})
    assert told(refused) == f"It cannot be resent. {STOPPED}"
