"""A pool that requires several chats, as a claimant and as a draw meet it."""

import asyncio
import json

import pytest
from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from bot.gates.findings import Findings
from bot.gates.invitations import invitations
from bot.gates.membership import Membership, check_members
from bot.gates.models import Gate
from bot.gates.refusing import where_to_join
from bot.gates.watching import refresh_gates
from bot.inbox.failed import run_again
from bot.inbox.intake import Intake
from bot.models import Message
from bot.sandbox import Error
from bot.sandbox.api import Api
from bot.telegram.markup import units
from bot.telegram.updates import parse_update
from bot.words.voice import Voice
from pools.audit import audit
from pools.lifecycle import create_pool
from pools.models import Claim, Pool
from pools.models.required import read_fields
from tests.bot.admin.test_failed_updates import fail
from tests.support.driver import buttons

NEWS, SHOP, CLUB, STAGE = -1001, -1002, -1003, -1009
INVITE = "https://t.me/+club"
WAIT = "If you have asked to join, wait until you are let in."


def requiring(*chats, slug="keys"):
    return create_pool(slug, "test", capacity=9, **read_fields(list(chats)))


@pytest.fixture
def pool(dibs):
    dibs.telegram.add_chat(NEWS, title="News", username="news")
    dibs.telegram.add_chat(SHOP, title="Shop", username="shop")
    dibs.telegram.add_chat(CLUB, title="R&D <club>")
    return requiring("@news", "@shop", {"chat": str(CLUB), "join_url": INVITE})


@pytest.fixture
def post(dibs):
    """A message in a channel, under which people press."""
    dibs.telegram.add_chat(STAGE, title="Stage")
    return {"message_id": 1, "date": 1, "chat": {"id": STAGE, "type": "channel", "title": "Stage"}}


def person_in(dibs, user_id, *chats, **about):
    person = dibs.telegram.person(user_id, **about)
    for chat in chats:
        person.join(chat, deliver=False)
    return person


def links(message):
    return {label: to["url"] for label, to in buttons(message).items() if isinstance(to, dict)}


def test_each_refusal_names_what_is_still_missing_until_nothing_is(dibs, pool):
    person = person_in(dibs, 7, SHOP)
    (refusal,) = dibs.say(person, "/claim keys")
    assert refusal["text"].endswith("try again:\n\n• News @news\n• R&D <club>\n\n" + WAIT)
    assert links(refusal) == {"Join News": "https://t.me/news", "Join R&D <club>": INVITE}
    again = buttons(refusal)["Try again"]

    person.join(NEWS, deliver=False)
    dibs.press(person, again)
    assert person.messages[-1]["text"].startswith("Join R&D <club> first")
    assert links(person.messages[-1]) == {"Join": INVITE}
    assert not Claim.objects.exists()

    person.join(CLUB, deliver=False)
    assert "You got it" in dibs.press(person, again)["text"]
    assert audit() == []


def test_a_pop_up_names_public_chats_and_leads_to_the_bot_for_a_private_one(dibs, pool, post):
    answer = dibs.press(person_in(dibs, 7, CLUB), "claim:keys", post)
    assert answer["text"] == f"Join @news and @shop first, then try again. {WAIT}"

    outsider = person_in(dibs, 8, SHOP)
    answer = dibs.press(outsider, "claim:keys", post)
    assert answer["url"].endswith("?start=keys")
    assert "text" not in answer
    assert not Message.objects.exists()
    (refusal,) = dibs.say(outsider, "/start keys")
    assert list(links(refusal).values()) == ["https://t.me/news", INVITE]


def test_a_failed_press_that_is_run_again_names_the_missing_chats(dibs, pool, post):
    person = person_in(dibs, 7, SHOP)
    dibs.say(person, "/start")
    assert run_again(fail(dibs, person.press("claim:keys", post, deliver=False)))
    dibs.drain()
    assert "Join @news and R&D <club> first" in person.messages[-1]["text"]


def test_a_batch_tells_each_person_their_own_missing_chats(dibs, pool):
    crowd = [(CLUB, NEWS), (CLUB, SHOP), (CLUB,), (CLUB, NEWS), (CLUB, NEWS, SHOP)]
    people = [person_in(dibs, n, *chats) for n, chats in enumerate(crowd, 1)]
    presses = [person.press("claim:keys", deliver=False) for person in people]
    answers = answered_in_one_commit(dibs, presses)
    assert [answer["text"].partition(" first")[0] for answer in answers[:4]] == [
        *("Join @shop", "Join @news", "Join @news and @shop", "Join @shop")
    ]
    assert Claim.objects.get().holder.key == "tg:5"


def answered_in_one_commit(dibs, updates):
    intake, jobs = dibs.intake, []
    results = [Intake.submit(intake, parse_update(json.dumps(u).encode())) for u in updates]
    intake._gather(jobs)
    intake._screen(jobs)
    intake._commit([intake._jobs.get(timeout=10) for _ in updates])
    return [result.result() for result in results]


def test_a_no_refuses_though_another_check_failed_and_a_slot_needs_every_yes(dibs, pool):
    requiring("@news", "-1005", "@shop", slug="half")
    assert "Join @shop first" in dibs.press(person_in(dibs, 7, NEWS), "claim:half")["text"]
    assert "could not check" in dibs.press(person_in(dibs, 8, NEWS, SHOP), "claim:half")["text"]
    assert not Claim.objects.exists()


def ten_chats(dibs, public):
    for n in range(10):
        name = f"c{n}".ljust(32, "x") if public else None
        dibs.telegram.add_chat(-2000 - n, title=f"{n}{'😀' * 127}", username=name)
    link = "" if public else f"{INVITE}%d"
    return requiring(*({"chat": str(-2000 - n), "join_url": link and link % n} for n in range(10)))


@pytest.mark.parametrize("public", [True, False])
def test_ten_long_names_fit_in_every_language(dibs, post, public, caplog):
    pool = ten_chats(dibs, public)
    Pool.objects.update(title="😀" * 100)
    pool.refresh_from_db()
    person = dibs.telegram.person(7)
    assert dibs.press(person, "claim:keys", post)["url"].endswith("?start=keys")
    assert units(dibs.press(person, "claim:keys")["text"]) <= 200
    assert len(set(links(person.messages[-1]).values())) == 10
    for language, _ in settings.LANGUAGES:
        text = where_to_join(Voice(language, pool), invitations(pool), "claim:keys")
        assert units(text.text) <= 4096
        assert all(f"{n}{'😀' * 127}" in text.text for n in range(10))
        assert len({button["text"] for button in text.buttons}) == 11
        assert max(units(button["text"]) for button in text.buttons) <= 64
    assert "is broken" not in caplog.text


@pytest.fixture
def held_until(dibs, monkeypatch):
    """Telegram answers no check until this many are waiting."""

    def hold(count):
        barrier, run = asyncio.Barrier(count), Api._run

        async def run_together(api, call, request):
            if call.method == "getChatMember":
                await barrier.wait()
            return await run(api, call, request)

        monkeypatch.setattr(Api, "_run", run_together)

    return hold


def test_a_claimants_checks_are_all_in_flight_together(dibs, held_until):
    ten_chats(dibs, public=True)
    held_until(10)
    person = person_in(dibs, 7, *range(-2009, -1999))
    assert "You got it" in dibs.press(person, "claim:keys")["text"]


def test_several_people_are_asked_about_together(dibs, pool, held_until):
    refresh_gates()
    person_in(dibs, 1, NEWS, SHOP, CLUB), person_in(dibs, 2, SHOP), person_in(dibs, 3, NEWS, SHOP)
    held_until(9)
    found = check_members(Pool.objects.get(), [1, 2, 3])
    assert [found[n].member for n in (1, 2, 3)] == [True, False, False]
    assert [found[n].missing for n in (2, 3)] == [(str(NEWS), str(CLUB)), (str(CLUB),)]


def test_a_check_that_fails_says_which_chat_and_how_long_to_wait(dibs, pool):
    person_in(dibs, 1, NEWS)
    dibs.telegram.fail("getChatMember", Error(429, retry_after=40))
    found = check_members(requiring(str(NEWS), slug="one"), [1])[1]
    assert (found, found.member) == (Membership((), (str(NEWS),), 40), None)
    assert check_members(requiring(slug="none"), [1])[1].member is True


def test_each_chat_is_pinned_and_followed_and_two_names_of_one_become_one(dibs, pool):
    dibs.telegram.add_chat(-4001, type="group", title="Talk")
    twice = {"chat": str(SHOP), "join_url": "https://t.me/+shop"}
    requiring("@news", "@Shop", twice, {"chat": "-4001", "join_url": INVITE}, slug="more")
    refresh_gates(only_new=True)
    dibs.telegram.rename_chat(SHOP, title="Store", username="store")
    dibs.telegram.add_chat(-1007, title="Usurper", username="shop")
    dibs.telegram.migrate_chat(-4001, -1004001, deliver=False)

    (refusal,) = dibs.say(person_in(dibs, 7, NEWS, -1007), "/claim more")
    assert links(refusal) == {"Join Store": "https://t.me/+shop", "Join Talk": INVITE}
    assert Pool.objects.get(slug="more").required_chats == [str(NEWS), str(SHOP), "-1004001"]
    assert audit() == []


def test_doctor_names_the_one_chat_that_cannot_be_checked(dibs, pool, capsys):
    dibs.telegram.add_chat(-1005, title="Other", bot_is_admin=False)
    requiring("@news", "-1005", slug="half")
    with pytest.raises(CommandError):
        call_command("doctor", "--only=channels")
    assert "cannot check who is in -1005" in capsys.readouterr().out
    assert [gate.chat for gate in Gate.objects.all() if gate.trouble] == ["-1005"]


@pytest.mark.parametrize("joins", [True, False])
def test_more_chats_cost_no_more_statements(dibs, pool, joins, monkeypatch):
    requiring("@news", slug="one")
    refresh_gates()
    # What is noted of a chat goes by the second, and not by the claim.
    monkeypatch.setattr(Findings, "write_down", lambda findings: None)

    def statements(user_id, slug):
        person = person_in(dibs, user_id, *([NEWS, SHOP, CLUB] if joins else [CLUB]))
        press = person.press(f"claim:{slug}", deliver=False)
        with CaptureQueriesContext(connection) as queries:
            dibs.post(press)
        return list(queries)

    statements(1, "one")
    assert len(statements(2, "keys")) == len(statements(3, "one"))
