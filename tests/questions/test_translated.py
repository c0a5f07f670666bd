"""Translations of questions, and the lines in which an operator writes all that a question has."""

from datetime import timedelta

import pytest
from django.core.management import CommandError
from django.utils import timezone

from pools.kit import jobs
from pools.lifecycle import change_pool, copy_pool
from pools.models import Pool
from pools.models.questions import from_lines, read_questions, tidied_questions
from tests.config.accounts import logged_in
from tests.pools.admin.pages import fields, submit, under
from tests.pools.api.caller import Caller, error_of
from tests.pools.rig import ACTOR, make_pool
from tests.questions.rig import SIZE, answers, asked, tap
from tests.questions.test_operating import run
from tests.support.driver import buttons

pytestmark = pytest.mark.django_db

LINES = [f"{SIZE} | S | M | L", "[id] Ukuran? | K | S | B"]
STORED = {
    "text": SIZE,
    "choices": ["S", "M", "L"],
    "translations": {"id": {"text": "Ukuran?", "choices": ["K", "S", "B"]}},
}


def test_a_reader_sees_their_language_and_the_answer_is_the_originals(dibs, ann, bob):
    pool = make_pool(5, "meetup", questions=from_lines(LINES[:1]))
    ann.language_code = "id"
    old = asked(dibs, ann)
    change_pool(pool, ACTOR, questions=from_lines(LINES))
    _, (listed,) = tap(dibs, ann, old, "L")
    assert "1. Ukuran?\nB" in listed["text"]
    assert answers() == {SIZE: "L"}

    _, (again,) = tap(dibs, ann, listed, "1. Ukuran?")
    assert list(buttons(again))[:3] == ["K", "S", "B"]
    dibs.say(ann, "s")
    assert answers() == {SIZE: "M"}
    tap(dibs, ann, again, "K")
    assert answers() == {SIZE: "S"}
    assert SIZE in asked(dibs, bob)["text"]


def test_the_command_a_copy_and_a_series_have_all_of_it():
    starts = f"--starts={timezone.now() + timedelta(days=1):%Y-%m-%d}T18:00"
    flags = [*(f"--ask={line}" for line in LINES), "--ask-first=Phone? [phone]"]
    said = run(
        "createpool", "meetup", "--capacity=3", *flags, starts, "--repeat=FREQ=DAILY;COUNT=2"
    )
    assert f"It asks first: Phone? (phone)\nIt asks: {SIZE} (S or M or L, also in id)" in said
    for job in jobs.sweeps():
        job.run()
    copy_pool(Pool.objects.earliest("pk"), "next", ACTOR)
    phone = {"text": "Phone?", "choices": [], "required": True, "type": "phone"}
    assert [pool.questions for pool in Pool.objects.all()] == [[phone, STORED]] * 3


def test_the_form_and_the_api_have_all_of_it():
    api, operator = Caller("shop"), logged_in("ann", "Operator")
    assert api.create(capacity=1, questions=[STORED])["questions"] == [STORED]
    bad = api.change(questions=[{"text": "A", "type": "video"}])
    assert "video" in str(error_of(bad, 400, "invalid"))
    page = under(Pool.objects.get(), "change/")
    assert fields(operator, page)["questions"].splitlines() == LINES
    assert "after the question that it" in submit(operator, page, questions=LINES[1]).text
    submit(operator, page, questions="Mail? [Email] [required]")
    assert fields(operator, page)["questions"] == "Mail? [email, required]"


@pytest.mark.parametrize(
    "text", ["[de] Hm", r"\[de] Hm", "Visa [required]", r"A \[photo]", "[UK] only [x]", "A | B"]
)
@pytest.mark.parametrize("options", [{}, {"required": True}])
def test_a_text_that_looks_like_a_mark_survives_the_form(text, options):
    stored = tidied_questions([{"text": text, "translations": {"de": {"text": text}}} | options])
    (question,) = read_questions(stored)
    assert tidied_questions(from_lines(question.as_line().split("\n"))) == stored


@pytest.mark.parametrize(
    ("lines", "why"),
    [
        (["A? [phone, photo]"], "only one type"),
        (["A? [number] | 1 | 2"], "has no choices"),
        (["A?", "[xx] B?"], "does not speak xx"),
        (["A?", "[de] B?", "[de] C?"], "two lines"),
        (["A? | x | y | z", "[de] B? | x | y"], "Translate all in their order"),
        (["A? | x | y", "[de] B? | x | X"], "is there twice"),
        (["A?", "[de]"], "needs a text"),
    ],
)
def test_bad_lines_are_refused_with_the_cause(lines, why):
    with pytest.raises(CommandError, match=why):
        run("createpool", "meetup", "--capacity=3", *(f"--ask={line}" for line in lines))
