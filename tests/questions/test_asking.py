"""When the bot asks, and a person's way through the questions."""

import time

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from bot.claims.sending import POINTER_AFTER
from bot.models import Message
from bot.questions.prompts import ask_everybody
from bot.sandbox import Cut
from bot.telegram.markup import units
from pools import operating
from pools.lifecycle import change_pool
from pools.models import Claim, Event
from pools.models.questions import from_lines
from tests.draws.chat.conftest import gift  # noqa: F401
from tests.pools.api.caller import Caller
from tests.pools.rig import ACTOR, ask, cancel, make_pool
from tests.questions.rig import DIET, QUESTIONS, SIZE, WORK, answers, asked, tap
from tests.support.driver import buttons


def questions_to(person):
    return [m for m in person.messages if "· question" in m.get("text", "")]


def test_the_questions_follow_the_slot_one_by_one_and_can_be_corrected(dibs, meetup, ann):
    card, first = dibs.say(ann, "/claim meetup")
    assert "Cancel" in " ".join(buttons(card))
    assert first["text"].startswith(f"Meetup · question 1 of 3\n\n{WORK}")
    assert first["reply_markup"]["force_reply"] is True
    (second,) = dibs.say(ann, " Acme\nLtd ", reply_to=first)
    assert second["text"].startswith("Saved your answer to question 1: Acme\nLtd")
    _, (third,) = tap(dibs, ann, second, "Skip")
    assert list(buttons(third)) == ["S", "M", "L", "Skip"]
    _, (listed,) = tap(dibs, ann, third, "M")
    assert f"1. {WORK}\nAcme\nLtd\n\n2. {DIET}\n—\n\n3. {SIZE}\nM" in listed["text"]
    assert answers() == {WORK: "Acme\nLtd", SIZE: "M"}

    tap(dibs, ann, third, "L")
    dibs.say(ann, "Vegan", reply_to=second)
    assert answers() == {WORK: "Acme\nLtd", DIET: "Vegan", SIZE: "L"}

    (card,) = dibs.say(ann, "/mine")
    _, (listed,) = tap(dibs, ann, card, "Your answers")
    _, (again,) = tap(dibs, ann, listed, f"1. {WORK}")
    dibs.say(ann, "Initech")
    _, (diet,) = tap(dibs, ann, listed, f"2. {DIET}")
    tap(dibs, ann, diet, "Remove my answer")
    tap(dibs, ann, again, "Keep my answer")
    assert answers() == {WORK: "Initech", SIZE: "L"}
    assert set(meetup.events.filter(kind="answered").values_list("actor", "reason")) == {
        ("holder", "")
    }


def test_talk_after_the_last_answer_changes_nothing(dibs, ann):
    make_pool(slug="meetup", questions=from_lines([WORK]))
    asked(dibs, ann)
    dibs.say(ann, "Acme")
    (said,) = dibs.say(ann, "thanks!")
    assert said["text"].startswith("/pools")
    assert answers() == {WORK: "Acme"}


@pytest.mark.parametrize("offer_seconds", [0, 600])
def test_someone_in_line_is_asked_only_once_the_slot_is_theirs(dibs, ann, offer_seconds):
    pool = make_pool(questions=QUESTIONS, waitlist=True, offer_seconds=offer_seconds)
    ask(pool, 9)
    dibs.say(ann, "/claim drop")
    assert questions_to(ann) == []
    cancel(pool, 9)
    dibs.drain()
    if offer_seconds:
        assert questions_to(ann) == []
        tap(dibs, ann, ann.messages[-1], "Accept")
    assert questions_to(ann) == ann.messages[-1:]


def test_a_buyer_is_asked_after_the_payment(dibs, ann):
    make_pool(questions=QUESTIONS, price_stars=5)
    (invoice,) = dibs.say(ann, "/claim drop")
    dibs.post(ann.charge(invoice, deliver=False))
    dibs.drain()
    assert questions_to(ann) == ann.messages[2:] != []


def test_whoever_is_granted_a_slot_is_asked_as_soon_as_the_bot_can_write(dibs, meetup, ann, bob):
    dibs.say(ann, "/start")
    for person in (ann, bob):
        operating.grant(meetup, f"tg:{person.id}", ACTOR)
    dibs.drain()
    assert (len(questions_to(ann)), bob.messages) == (1, [])
    dibs.say(bob, "/start")
    dibs.say(bob, "/mine")
    assert len(questions_to(bob)) == 1


def test_so_is_someone_whose_code_the_api_has_read(dibs, ann):
    make_pool(codes=["A"], questions=QUESTIONS)
    assert Caller("shop").claim("tg:1", "drop").json()["code"] == "A"
    dibs.say(ann, "/start")
    assert len(questions_to(ann)) == 1


def test_of_a_giveaway_only_the_winner_is_asked(gift):  # noqa: F811
    order = gift.open(questions=QUESTIONS).enter(2).draw()
    assert [len(questions_to(person)) for person in order] == [1, 0]


def test_a_winner_in_a_channel_is_asked_below_their_card(dibs, meetup, ann):
    ask(meetup, ann.id)
    card, question = dibs.say(ann, "/start meetup")
    assert "Your answers" in buttons(card)
    assert WORK in question["text"]


def test_nobody_is_asked_or_heard_after_their_slot_has_gone(dibs, meetup, ann, bob):
    question = asked(dibs, ann)
    dibs.say(ann, "/cancel meetup")
    (said,) = dibs.say(ann, "Acme", reply_to=question)
    assert said["text"] == tap(dibs, ann, question, "Skip")[0]
    assert said["text"] == "You no longer have that slot in Meetup."
    dibs.post(bob.say("/claim meetup", deliver=False))
    dibs.say(bob, "/cancel meetup")
    assert (questions_to(bob), answers()) == ([], {})


def test_a_question_that_arrives_does_not_pass_for_news_that_may_not_have(
    dibs, meetup, ann, time_machine
):
    dibs.telegram.fail("sendMessage", Cut())
    dibs.say(ann, "/claim meetup")
    assert Message.objects.get(kind="news").state == "unknown"
    time_machine.move_to(Message.objects.get(kind="news").settled_at + POINTER_AFTER * 2)
    dibs.drain()
    assert "/mine" in ann.messages[-1]["text"]


def test_what_is_no_answer_gets_the_reason_and_the_question_again(dibs, meetup, ann):
    question = asked(dibs, ann)
    (again,) = dibs.say(ann, "x" * 1001, reply_to=question)
    assert again["text"].startswith("That is too long to save. The limit in characters is 1,000.")
    sticker = ann.say("", reply_to=again, deliver=False)
    del sticker["message"]["text"]
    dibs.post(sticker)
    dibs.drain()
    assert ann.messages[-1]["text"].startswith("I can take only text")
    dibs.say(ann, "x" * 1000)
    dibs.say(ann, "None")
    (again,) = dibs.say(ann, "Large")
    assert again["text"].startswith("Please answer with one of the buttons.")
    dibs.say(ann, " l ")
    assert answers() == {WORK: "x" * 1000, DIET: "None", SIZE: "L"}


def test_the_longest_and_oddest_texts_stay_text_and_fit(dibs, ann, caplog):
    lines = [f"<b>{n}</b>" + "😀" * 192 for n in range(5)]
    make_pool(slug="meetup", title="😀" * 100, questions=from_lines(lines))
    asked(dibs, ann)
    typed = "<i>{title}</i> می\u200cخواهم " + "😀" * 970
    for _ in lines:
        (said,) = dibs.say(ann, typed)
    assert answers() == dict.fromkeys(lines, typed)
    assert said["text"].count("<i>{title}</i>") == 6
    assert units(said["text"]) <= 4096
    assert "is broken" not in caplog.text


def test_another_persons_button_does_nothing(dibs, meetup, ann, bob):
    skip = buttons(asked(dibs, ann))["Skip"]
    for data in (skip, "answer:1", "answer:99999999999999999999:ab:skip"):
        assert "out of date" in dibs.press(bob, data)["text"]
    assert not Event.objects.filter(kind="answered").exists()


def test_a_question_that_is_added_later_is_asked_once_on_request(dibs, ann, bob, time_machine):
    pool = make_pool(5, "meetup")
    for person in (ann, bob):
        dibs.say(person, "/claim meetup")
    time_machine.move_to(time.time() + 5)
    dibs.post(bob.block(deliver=False))
    change_pool(pool, ACTOR, questions=QUESTIONS)
    assert [ask_everybody(pool), ask_everybody(pool)] == [1, 0]
    dibs.drain()
    dibs.say(ann, "Acme")
    assert (ask_everybody(pool), answers()) == (0, {WORK: "Acme"})


def test_a_pool_without_questions_reads_no_table_of_theirs(dibs, ann):
    make_pool()
    with CaptureQueriesContext(connection) as made:
        for text in ("/claim drop", "/cancel drop"):
            dibs.post(ann.say(text, deliver=False))
    assert Claim.objects.get().state == "released"
    ours = ("pools_answer", "bot_answermark", "ask:", "bot_operatorlink")
    assert [query for query in made if any(name in query["sql"] for name in ours)] == []
