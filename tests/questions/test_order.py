"""An answer lands on its own question, however its update is delivered."""

from datetime import timedelta
from itertools import permutations

import pytest
from django.db import transaction
from django.utils import timezone

from bot.beside.models import Forward
from bot.models import Message, SeenUpdate
from bot.questions.models import AnswerMark
from bot.retention import prune
from bot.sandbox import Cut
from pools import operating
from pools.lifecycle import change_pool
from pools.models import Holder
from pools.models.questions import from_lines
from pools.questions.models import Answer
from tests.pools.rig import ACTOR, make_pool
from tests.questions.rig import DIET, SIZE, WORK, answers, asked, renumbered, tap
from tests.support.driver import buttons

NOT_SAVED = "I have not saved this yet."


def in_every_order(dibs, updates):
    """The answers that each order leaves, with every update then repeated under a new id."""
    for order in permutations(updates):
        with transaction.atomic():
            for update in (*order, *order, *map(renumbered, order)):
                dibs.post(update)
            yield answers()
            transaction.set_rollback(True)


def test_replies_and_presses_end_the_same_in_every_order(dibs, meetup, ann):
    work = asked(dibs, ann)
    (diet,) = dibs.say(ann, "Acme", reply_to=work)
    (size,) = dibs.say(ann, "None", reply_to=diet)
    texts = [ann.say(text, reply_to=work, deliver=False) for text in ("Initech", "Hooli")]
    texts.append(ann.tap(work, "Skip", deliver=False))
    presses = [ann.tap(size, label, deliver=False) for label in ("S", "M")]
    presses.append(ann.say("L", reply_to=size, deliver=False))
    assert [each[WORK] for each in in_every_order(dibs, texts)] == ["Hooli"] * 6
    assert [each[SIZE] for each in in_every_order(dibs, presses[:2])] == ["M"] * 2
    assert [each[SIZE] for each in in_every_order(dibs, presses)] == ["L"] * 6


def test_only_the_first_of_two_texts_answers_the_question_above_them(dibs, meetup, ann):
    asked(dibs, ann)
    updates = [ann.say(text, deliver=False) for text in ("Acme", "Vegan")]
    assert list(in_every_order(dibs, updates)) == [{WORK: "Acme"}] * 2


def test_a_text_that_is_repeated_late_is_not_the_next_answer(dibs, meetup, ann):
    asked(dibs, ann)
    dibs.post(first := ann.say("Acme", deliver=False))
    dibs.drain()
    dibs.post(renumbered(first))
    dibs.drain()
    assert (answers(), len(ann.messages)) == ({WORK: "Acme"}, 3)


def test_a_text_written_before_the_question_is_saved_only_by_a_press(dibs, meetup, ann):
    asked(dibs, ann)
    updates = [ann.say(text, deliver=False) for text in ("Acme", "Vegan")]
    for update in updates:
        dibs.post(update)
        dibs.drain()
    which = ann.messages[-1]
    assert which["text"].startswith(NOT_SAVED)
    assert (list(buttons(which)), answers()) == ([WORK, DIET], {WORK: "Acme"})
    _, (following,) = tap(dibs, ann, which, DIET)
    assert SIZE in following["text"]
    assert answers() == {WORK: "Acme", DIET: "Vegan"}


def test_a_double_tap_brings_one_question(dibs, meetup, ann):
    work = asked(dibs, ann)
    assert [len(tap(dibs, ann, work, "Skip")[1]) for _ in range(2)] == [1, 0]


def test_a_press_counts_after_update_ids_have_started_afresh(dibs, ann, time_machine):
    make_pool(slug="meetup", questions=from_lines([f"{SIZE} | S | M"]))
    size = asked(dibs, ann)
    dibs.post(renumbered(ann.tap(size, "S", deliver=False)))
    time_machine.move_to(timezone.now() + timedelta(minutes=4))
    tap(dibs, ann, size, "M")
    assert answers() == {SIZE: "M"}
    time_machine.shift(timedelta(days=4))
    prune()
    assert (AnswerMark.objects.count(), answers()) == (0, {SIZE: "M"})


def test_two_pools_ask_at_once(dibs, meetup, ann):
    make_pool(slug="talk", title="Talk", questions=from_lines([WORK]))
    of_meetup, of_talk = asked(dibs, ann), asked(dibs, ann, "talk")
    (which,) = dibs.say(ann, "Acme")
    assert list(buttons(which)) == [f"Talk: {WORK}", f"Meetup: {WORK}", f"Meetup: {DIET}"]
    assert not Answer.objects.exists()
    tap(dibs, ann, which, f"Meetup: {WORK}")
    dibs.say(ann, "Initech", reply_to=of_talk)
    dibs.say(ann, "Vegan")
    dibs.say(ann, "Hooli", reply_to=of_meetup)
    assert (answers(), answers("talk")) == ({WORK: "Hooli", DIET: "Vegan"}, {WORK: "Initech"})


def test_a_miss_of_a_choice_is_not_given_to_another_pool(dibs, meetup, ann):
    make_pool(slug="shirt", questions=from_lines([f"{SIZE} | S | M"]))
    asked(dibs, ann), asked(dibs, ann, "shirt")
    (which,) = dibs.say(ann, "Large")
    assert which["text"].startswith(NOT_SAVED)
    assert not Answer.objects.exists()


def test_a_question_whose_send_is_unknown_takes_a_reply_and_no_guess(dibs, meetup, ann):
    work = asked(dibs, ann)
    dibs.telegram.fail("sendMessage", Cut())
    dibs.say(ann, "Acme", reply_to=work)
    diet = ann.messages[-1]
    assert DIET in diet["text"]
    assert Message.objects.filter(state="unknown").count() == 1
    (which,) = dibs.say(ann, "Acme")
    assert which["text"].startswith(NOT_SAVED)
    dibs.say(ann, "Vegan", reply_to=diet)
    assert answers() == {WORK: "Acme", DIET: "Vegan"}


def test_a_reply_is_known_by_its_button_or_by_the_stored_message(dibs, meetup, ann):
    work = asked(dibs, ann)
    dibs.say(ann, "Acme", reply_to={k: v for k, v in work.items() if k != "reply_markup"})
    assert answers() == {WORK: "Acme"}
    Message.objects.all().delete()
    dibs.say(ann, "Hooli", reply_to=work)
    assert answers() == {WORK: "Hooli"}


def test_a_text_long_after_the_question_is_not_taken_unasked(dibs, meetup, ann, time_machine):
    asked(dibs, ann)
    time_machine.move_to(timezone.now() + timedelta(hours=2))
    assert dibs.say(ann, "hello")[0]["text"].startswith(NOT_SAVED)
    time_machine.shift(timedelta(days=1))
    assert dibs.say(ann, "hello")[0]["text"].startswith("/pools")
    assert answers() == {}


@pytest.mark.parametrize("is_reply", [True, False])
def test_a_question_is_found_again_after_it_has_moved(dibs, meetup, ann, is_reply):
    work = asked(dibs, ann)
    change_pool(meetup, ACTOR, questions=from_lines([DIET, WORK]))
    (following,) = dibs.say(ann, "Acme", reply_to=work if is_reply else None)
    assert "question 2: Acme" in following["text"]
    assert answers() == {WORK: "Acme"}


@pytest.mark.parametrize("is_reply", [True, False])
def test_an_answer_to_a_replaced_question_is_not_given_to_the_new_one(dibs, meetup, ann, is_reply):
    work = asked(dibs, ann)
    change_pool(meetup, ACTOR, questions=from_lines(["Your employer?"]))
    (which,) = dibs.say(ann, "Acme", reply_to=work if is_reply else None)
    assert which["text"].startswith("The organiser has changed or removed that question.")
    assert answers() == {}
    tap(dibs, ann, which, "Your employer?")
    assert answers() == {"Your employer?": "Acme"}
    change_pool(meetup, ACTOR, questions=[])
    (said,) = dibs.say(ann, "Acme", reply_to=work)
    assert said["text"] == "The organiser has changed or removed that question."


def test_an_old_button_means_its_own_choice_or_none(dibs, ann):
    pool = make_pool(slug="meetup", questions=from_lines([f"{SIZE} | S | M | L"]))
    size = asked(dibs, ann)
    change_pool(pool, ACTOR, questions=from_lines([f"{SIZE} | L | XL | S"]))
    told, (again,) = tap(dibs, ann, size, "M")
    assert ("changed" in told, list(buttons(again))[:3], answers()) == (True, ["L", "XL", "S"], {})
    tap(dibs, ann, size, "S")
    assert answers() == {SIZE: "S"}


def test_answers_go_with_erasure_and_a_late_one_does_not_come_back(dibs, meetup, ann, time_machine):
    work = asked(dibs, ann)
    (diet,) = dibs.say(ann, "Acme", reply_to=work)
    (size,) = dibs.say(ann, "Vegan", reply_to=diet)
    late = [ann.say("Acme", reply_to=work, deliver=False), ann.tap(size, "M", deliver=False)]
    time_machine.move_to(timezone.now() + timedelta(seconds=5))
    operating.erase(Holder.objects.get(), ACTOR)
    for update in late:
        dibs.post(update)
    assert not Answer.objects.exists()
    stored = [*Message.objects.values_list("params"), *SeenUpdate.objects.values_list()]
    assert "Acme" not in str(stored)
    time_machine.shift(5)
    dibs.say(ann, "Hooli", reply_to=work)
    assert answers() == {WORK: "Hooli"}


def test_beside_another_bot_only_what_is_surely_an_answer_stays(dibs, meetup, ann, settings):
    settings.DIBS_FORWARD_URL = f"{dibs.telegram.url}/other-bot"

    def is_kept(text, **options):
        dibs.post(update := ann.say(text, deliver=False, **options))
        while dibs.send_once():
            pass
        return not Forward.objects.filter(update_id=update["update_id"]).exists()

    assert is_kept("/claim meetup")
    assert is_kept("Acme")
    diet = ann.messages[-1]
    assert [is_kept("/order"), is_kept("12 High Street"), is_kept("/pause meetup")] == [False] * 3
    assert is_kept("Vegan", reply_to=diet)
    assert answers() == {WORK: "Acme", DIET: "Vegan"}
