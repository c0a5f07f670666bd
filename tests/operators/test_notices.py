"""What operators hear of, and what passes between them and the people who write to the bot."""

from datetime import timedelta

import pytest
from django.test import Client

from bot.conversations.models import Remark
from bot.conversations.routes import MOST_A_DAY
from bot.conversations.writing import write_to
from bot.models import Message
from bot.operators import notices
from bot.telegram.markup import Text
from pools import operating, personal
from pools.draws import running, sealing
from pools.models import Holder
from pools.questions.models import Answer
from tests.config.accounts import logged_in, read, told
from tests.drafts.rig import Phone, picture
from tests.draws.rules.rig import giveaway, use_beacon
from tests.pools.rig import ACTOR, ask, make_pool
from tests.questions.rig import renumbered, tap
from tests.support.driver import buttons


@pytest.fixture
def hear(phone, clock):
    """Let some seconds pass, and return the notices that have come."""

    def after(seconds=6):
        before = len(phone.person.messages)
        notices.tell_listeners(), clock.shift(seconds), notices.tell_listeners(), phone.settle()
        return [each["text"] for each in phone.person.messages[before:]]

    return after


@pytest.fixture
def listening(phone):
    phone.say("/notices"), phone.tap("⬜ Messages from people")
    return phone


def test_only_what_is_chosen_and_new_is_told(phone, hear):
    pool, applying = make_pool(3, title="Keys"), make_pool(1, "club", needs_approval=True)
    ask(pool, 10)
    assert hear() == []
    (
        phone.say("/notices"),
        phone.tap("⬜ Bookings", "⬜ Applications", "⬜ Sold out", "✅ Applications"),
    )
    ask(pool, 11), ask(applying, 11)
    assert hear() == ["Keys\nNew bookings: 1"]
    ask(pool, 12)
    assert (hear(), hear(60), hear(60)) == ([], ["Keys\nNew bookings: 1\nNo slot is left."], [])
    assert "Taken: 3 of 3" in phone.tap("Keys (drop)")


def test_a_crowd_makes_one_summary_that_waits_behind_its_news(phone, hear):
    pool = make_pool(30, title="Keys")
    notices.choose(phone.user, ["booking", "soldout"])
    for first in (100, 110, 120):
        for number in range(first, first + 10):
            ask(pool, number)
        assert hear(3) == []
    assert hear() == ["Keys\nNew bookings: 30\nNo slot is left."]
    assert Message.objects.get(kind="notice").priority == Message.Priority.TIDY


def test_the_result_of_a_draw_is_told_and_entries_are_not(phone, hear, settings, telegram, clock):
    client = Client()
    client.force_login(phone.user)
    assert "saved" in told(
        client.post("/admin/telegram/", {"notices": "", "topic": [*notices.EVENTS]})
    )
    use_beacon(settings, telegram)
    sealing.close_now(giveaway(2, 6), ACTOR), running.advance_all()
    assert hear(settings.DIBS_DRAW_DELAY + 5) == []
    running.advance_all()
    assert hear() == ["drop\nIt is drawn. Winners: 2. Entries: 6."]


def test_a_lost_role_ends_the_notices(phone, hear):
    notices.choose(phone.user, ["booking"])
    phone.user.groups.clear(), ask(make_pool(), 10)
    assert hear() == []


def test_nothing_is_passed_on_or_kept_until_it_is_switched_on(phone, dibs, bob):
    (reply,) = dibs.say(bob, "Where is my key?")
    assert "/mine" in reply["text"] and not Remark.objects.exists() and not phone.person.messages


def test_words_and_photos_go_to_the_operator_and_a_reply_goes_back(
    listening, dibs, bob, telegram, clock
):
    make_pool(title="Keys"), dibs.say(bob, "/claim drop")
    update = bob.say("<b>Where</b> is it?", deliver=False)
    listening.deliver(update), listening.deliver(renumbered(update))
    assert "has your message" in bob.messages[-1]["text"]
    first = listening.last
    assert first["text"].startswith("💬 Bob\nHas a slot or a prize in: Keys\n<b>Where</b> is it?")
    listening.deliver(bob.send_photo(picture(), deliver=False))
    assert telegram.photo_in(listening.last) == picture()
    dibs.say(telegram.person(3, "Cy"), "Me too")

    assert "sent that to nobody" in listening.say("At the door")
    answer = listening.person.say("At the door", reply_to=first, deliver=False)
    listening.deliver(answer), listening.deliver(renumbered(answer))
    listening.send_photo("Here", "blue", reply_to=first)
    text, photo = bob.messages[-2:]
    assert text["text"] == "From the organiser\n\nAt the door" and telegram.photo_in(
        photo
    ) == picture("blue")
    assert Remark.objects.filter(holder__key="tg:2").count() == 4
    clock.shift(2)
    dibs.post(bob.block(deliver=False))
    assert "cannot write to them" in listening.say("Hello?", reply_to=first)


def test_an_answer_to_a_pools_question_is_not_passed_on(listening, dibs, bob):
    make_pool(questions=[{"text": "Size?"}]), dibs.say(bob, "/claim drop"), dibs.say(bob, "M")
    assert not Remark.objects.exists()


def test_one_person_and_a_crowd_are_both_bounded(listening, dibs, bob, telegram, monkeypatch):
    monkeypatch.setattr("bot.conversations.routes.MOST_PASSED_ON", 5)
    before = len(listening.person.messages)
    for number in range(MOST_A_DAY + 5):
        dibs.post(bob.say(f"Hey {number}", deliver=False))
    dibs.drain()
    assert Remark.objects.count() == MOST_A_DAY
    assert [each["text"][:10] for each in bob.messages] == ["The organi", "That is as"]
    assert len(listening.person.messages) - before == 6 and "Many people" in listening.text
    listening.say("Yes?", reply_to=listening.person.messages[before]), dibs.say(bob, "Thanks")
    assert Remark.objects.latest("pk").text == "Thanks"


def test_a_viewer_reads_without_codes_and_cannot_answer(dibs, ann, bob, vic):
    viewer = Phone(dibs, ann, "Viewer")
    notices.choose(viewer.user, ["message"])
    notices.choose(Phone(dibs, dibs.telegram.person(4), "Operator").user, ["message"])
    make_pool(codes=["SECRET-KEY"]), dibs.say(bob, "/claim drop"), dibs.say(bob, "SECRET-KEY fails")
    assert "•••••• fails" in viewer.text
    assert "may not" in viewer.say("Try again", reply_to=viewer.last)
    page = f"/admin/pools/holder/{Holder.objects.get(key='tg:2').pk}/"
    for path in (f"{page}change/", "/admin/bot/remark/", "/admin/bot/message/?kind__exact=notice"):
        assert "fails" in (shown := read(vic, path)) and "SECRET-KEY" not in shown
    assert vic.post(f"{page}write/", {"text": "Hi"}).status_code == 403


def test_a_persons_page_has_a_box_to_write_in_and_shows_their_answer(dibs, bob, clock):
    dibs.say(bob, "/start")
    client, page = logged_in("ada", "Operator"), f"/admin/pools/holder/{Holder.objects.get().pk}/"
    refused = client.post(f"{page}write/", {"text": "x" * 4000})
    assert "at most 3900" in refused.text and "x" * 4000 in refused.text
    assert "queued" in told(client.post(f"{page}write/", {"text": "Your <address>?"}))
    dibs.drain()
    assert bob.messages[-1]["text"].endswith("Your <address>?")
    dibs.say(bob, "<i>Main</i> Street")
    assert "&lt;i&gt;Main&lt;/i&gt; Street" in read(client, f"{page}change/")
    clock.shift(timedelta(days=8)), dibs.say(bob, "Anybody?")
    assert Remark.objects.count() == 2


def test_erasure_and_the_export_reach_a_conversation(listening, dibs, bob, clock):
    dibs.say(bob, "I live in Main Street")
    notice, late = listening.last, bob.say("Main Street 7", deliver=False)
    assert "Main Street" in str(personal.collect("tg:2")["conversation"])
    operating.erase(Holder.objects.get(key="tg:2"), ACTOR)
    listening.deliver(late)
    assert "cannot write to them" in listening.say("Thanks", reply_to=notice)
    assert not Remark.objects.exists()
    assert not any(word in str(list(Message.objects.values())) for word in ("Main", "Bob"))


def test_beside_another_bot_such_text_stays_that_bots(listening, dibs, bob, settings):
    settings.DIBS_FORWARD_URL = "http://127.0.0.1:9/"
    assert dibs.say(bob, "Hello") == [] and not Remark.objects.exists()


def test_words_below_the_organisers_are_not_taken_for_the_answer_to_a_question(
    listening, dibs, bob
):
    make_pool(questions=[{"text": "Address?"}]), dibs.say(bob, "/claim drop")
    write_to(Holder.objects.get(key="tg:2"), Text("Is Friday fine?"), listening.user, ACTOR)
    dibs.drain()
    assert dibs.say(bob, "Yes", reply_to=bob.messages[-1]) == [] and "Yes" in listening.text
    (which,) = dibs.say(bob, "Main Street")
    assert "Main Street" in listening.text and not Answer.objects.exists()
    tap(dibs, bob, which, next(iter(buttons(which))))
    assert Answer.objects.get().text == "Main Street"


def test_an_answer_is_no_command_and_a_draft_is_asked_again(listening, dibs, bob):
    pool = make_pool()
    listening.begin(), dibs.say(bob, "Where?")
    remark, link = listening.last, "https://t.me/DibsSandboxBot?start=drop"
    for text in (link, "/mine shows it"):
        listening.say(text, reply_to=remark)
        assert bob.messages[-1]["text"].endswith(text)
    assert not pool.claims.exists()
    assert "How many winners" in listening.say("3")
    assert "When is the draw" in listening.say("3")
