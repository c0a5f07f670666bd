"""Questions and answers in the admin, the commands, the exports and the API."""

import csv
import io
import json
from datetime import timedelta
from functools import partial

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from pools import operating
from pools.audit import audit
from pools.kit import jobs
from pools.kit.spreadsheets import constant_text
from pools.lifecycle import change_pool, copy_pool
from pools.models import Pool, StoredAnswer
from pools.models.questions import Question, from_lines, tag_of
from pools.posts.designs import design_of
from pools.questions.answering import set_answers
from pools.questions.models import Answer
from tests.config.accounts import logged_in, read
from tests.pools.admin.pages import download, fields, operate, submit, under
from tests.pools.api.caller import Caller, error_of
from tests.pools.rig import ACTOR, ask, cancel, fresh, make_pool
from tests.questions.rig import DIET, QUESTIONS, SIZE, WORK, answers, asked, renumbered
from tests.races.conftest import race  # noqa: F401
from tests.races.test_intake import commit

pytestmark = pytest.mark.django_db

MARKUP = "<script>alert(1)</script>"


@pytest.fixture
def pool():
    return make_pool(5, "meetup", questions=QUESTIONS)


def answering(pool, number, given):
    set_answers(claim := ask(pool, number).claim, given, "holder")
    return claim


def run(*arguments):
    call_command(*arguments, stdout=(out := io.StringIO()))
    return out.getvalue()


def test_createpool_takes_questions_as_people_type_them_and_a_copy_keeps_them():
    lines = [f"  {WORK} ", "Size?|S | M |", r"Tabs \| spaces?"]
    said = run("createpool", "meetup", "--capacity", "3", *(f"--ask={line}" for line in lines))
    assert "It asks: Size? (S or M)" in said
    wanted = [Question(WORK), Question("Size?", ("S", "M")), Question("Tabs | spaces?")]
    assert copy_pool(Pool.objects.get(), "next", ACTOR).asks == wanted
    assert from_lines(each.as_line() for each in wanted) == Pool.objects.get(slug="next").questions


def test_each_date_of_a_series_asks_them_and_lists_its_guests():
    tomorrow = f"--starts={timezone.now() + timedelta(days=1):%Y-%m-%d}T18:00"
    own = ("--capacity=3", f"--ask={WORK}", "--list-guests")
    run("createpool", "meetup", *own, tomorrow, "--repeat=FREQ=DAILY;COUNT=2")
    for job in jobs.sweeps():
        job.run()
    dates = [(pool.asks, design_of(pool).lists_guests) for pool in Pool.objects.all()]
    assert dates == [([Question(WORK)], True)] * 2


@pytest.mark.parametrize(
    ("lines", "why"),
    [
        (list("abcdef"), "at most 5 questions. These are 6"),
        (["Size?", "size? "], "asked twice"),
        (["| S | M"], "needs a text"),
        (["x" * 201], "at most 200 characters"),
        (["Size? | S"], "Give 2 to 10 choices"),
        (["Size?" + "".join(f"|{n}" for n in range(11))], "It has 11"),
        (["Size? | S | s"], "is there twice"),
        ([f"Size? | S | {'M' * 65}"], "1 to 64 characters"),
        (["Size\0?"], "no control characters"),
    ],
)
def test_bad_questions_are_refused_with_the_cause(lines, why):
    with pytest.raises(CommandError, match=why):
        run("createpool", "meetup", "--capacity", "3", *(f"--ask={line}" for line in lines))
    assert not Pool.objects.exists()


def test_exports_keep_answers_as_text_under_the_words_that_were_asked(pool):
    typed = ["=1+1", "007", 'a,"b"\n@c', "2-3"]
    for number, text in enumerate(typed, 1):
        answering(pool, number, {WORK: text, SIZE: "m", DIET: ""})
    change_pool(pool, ACTOR, questions=from_lines(["=name", f"{SIZE} | S | M"]))
    rows = list(csv.DictReader(io.StringIO(run("exportclaims", "meetup"))))
    assert list(rows[0])[-3:] == ["answers: =name", f"answers: {SIZE}", f"answers: {WORK}"]
    cells = [row[f"answers: {WORK}"] for row in rows]
    assert [constant_text(cell) for cell in cells] == typed
    first, *_ = json.loads(run("exportclaims", "meetup", "--format", "json"))
    assert first["answers"] == {SIZE: "M", WORK: "=1+1"}


def test_the_api_sets_questions_and_reads_corrects_and_moves_answers():
    api = Caller("shop")
    made = api.create(capacity=2, questions=["Wrok?", {"text": SIZE, "choices": ["S", "M"]}])
    assert made["questions"][0] == {"text": "Wrok?", "choices": []}
    route = f"claims/{api.claim('mia').json()['id']}/answers/"
    correct = partial(api.send, "PATCH", route)
    assert correct({"answers": {SIZE: "s", "Wrok?": "Acme"}}).json()["answers"] == {
        "Wrok?": "Acme",
        SIZE: "S",
    }
    for bad, why in [
        ({"Wrok?": "Hooli", SIZE: "XL"}, "Choose one of “S”, “M”"),
        ({"Other?": ""}, "does not ask"),
        ({"Wrok?": "x" * 1001}, "at most 1,000"),
        ({"Wrok?": 7}, "as a string"),
    ]:
        assert why in str(error_of(correct({"answers": bad}), 400, "invalid"))
    for bad in ("Size?", [{"text": "A", "chioces": []}], [{"text": "A", "choices": [1, 2]}]):
        assert "questions" in error_of(api.change(questions=bad), 400, "invalid")["fields"]
    assert Caller("board", read_only=True).send("PATCH", route, {"answers": {}}).status_code == 403

    move = partial(api.post, "pools/seats/answers/moves/", {"earlier": "Wrok?", "now": "Work?"})
    assert move().status_code == 409
    api.change(questions=["Work?"])
    assert [move().json(), move().json()] == [{"moved": 1}, {"moved": 0}]
    (listed,) = api.get("pools/seats/claims/").json()["results"]
    assert listed["answers"] == {"Work?": "Acme", SIZE: "S"}
    api.release(listed)
    assert correct({"answers": {"Work?": "Hooli"}}).status_code == 409
    assert correct({"answers": {SIZE: ""}}).json()["answers"] == {"Work?": "Acme"}
    assert audit() == []


def test_erasure_also_reaches_the_apis_stored_replies(pool):
    api, mine, other = Caller("shop"), answering(pool, 1, {}), answering(pool, 12, {})
    for claim, text in ((mine, "Acme"), (other, "Hooli")):
        api.send("PATCH", f"claims/{claim.pk}/answers/", {"answers": {WORK: text}}, once=text)
    operating.erase(mine.holder, ACTOR)
    bodies = StoredAnswer.objects.order_by("pk").values_list("body", flat=True)
    assert [json.loads(body)["answers"] for body in bodies] == [{}, {WORK: "Hooli"}]
    assert answers() == {WORK: "Hooli"}


def test_the_admin_shows_answers_as_text_and_counts_those_who_have_a_slot(pool):
    claim = answering(pool, 1, {WORK: MARKUP, SIZE: "M"})
    (
        answering(pool, 2, {SIZE: "M"}),
        answering(pool, 3, {SIZE: "L"}),
        answering(pool, 4, {SIZE: "S"}),
    )
    cancel(pool, 4)
    change_pool(pool, ACTOR, questions=from_lines([WORK, f"{SIZE} | S | M", MARKUP]))
    viewer = logged_in("vic", "Viewer")
    page = viewer.get(under(pool, "answers/"))
    size = page.context["tallies"][1]
    assert (size["answered"], size["choices"], size["other"]) == (3, [("S", 0), ("M", 2)], 1)
    assert page.context["buttons"] == []
    for html in (
        page.text,
        read(viewer, under(claim, "change/")),
        read(viewer, under(pool, "change/")),
    ):
        assert MARKUP not in html
        assert "&lt;script&gt;" in html
    assert "alert(1)" in download(viewer, pool, "claims.csv")
    outsider = logged_in("pat", permissions=["view_pool"])
    assert outsider.get(under(pool, "answers/")).status_code == 403


def test_an_operator_rewords_a_question_and_moves_its_answers(pool):
    answering(pool, 1, {WORK: "Acme"}), answering(pool, 2, {WORK: "Old"})
    operator, page = logged_in("ann", "Operator"), under(pool, "change/")
    assert "Give 2 to 10 choices" in submit(operator, page, questions="Size? | S").text
    submit(operator, page, questions=f"Your employer?\r\n\r\n{SIZE} | S | M")
    assert f"The answers to “{WORK}” stay under those words" in read(operator, page)
    assert fields(operator, page)["questions"] == f"Your employer?\r\n{SIZE} | S | M"
    answering(pool, 1, {"Your employer?": ""}), answering(pool, 2, {"Your employer?": "New"})
    told = operate(operator, pool, "move_answers", earlier=WORK, now="Your employer?")
    assert told == "Moved 1 answer to “Your employer?”."
    assert sorted(Answer.objects.values_list("question", "text")) == [
        (WORK, "Old"),
        ("Your employer?", "Acme"),
        ("Your employer?", "New"),
    ]


def test_an_operator_asks_those_who_came_before_the_questions(dibs, ann):
    pool, operator = make_pool(), logged_in("ann", "Operator")
    dibs.say(ann, "/claim drop")
    change_pool(pool, ACTOR, questions=QUESTIONS)
    assert "Ask now" in read(operator, under(pool, "answers/"))
    assert operate(operator, pool, "ask_now") == "A question is queued for 1 person."
    assert "left to ask" in operate(operator, pool, "ask_now")


def test_an_operators_correction_leaves_what_changed_meanwhile(pool):
    claim = answering(pool, 1, {WORK: "Acme\nLtd", SIZE: "S"})
    operator, path = logged_in("ann", "Operator"), under(claim, "do/change_answers/")
    shown = fields(operator, path) | {f"answer_{tag_of(SIZE)}": "L"}
    set_answers(claim, {WORK: "Hooli"}, "holder")
    change_pool(pool, ACTOR, questions=QUESTIONS[::-1])
    assert operator.post(path, shown).status_code == 302
    assert answers() == {WORK: "Hooli", SIZE: "L"}
    assert fresh(claim).events.latest("pk").actor == "admin:ann"

    shown = fields(operator, path) | {f"answer_{tag_of(DIET)}": "Vegan"}
    change_pool(pool, ACTOR, questions=from_lines([WORK, "Your town?"]))
    assert "The questions have changed" in operator.post(path, shown).text
    assert answers() == {WORK: "Hooli", SIZE: "L"}


@pytest.mark.postgresql
@pytest.mark.django_db(transaction=True)
def test_racing_answers_and_edits_leave_the_newest(race, dibs, meetup, ann):  # noqa: F811
    work = asked(dibs, ann)
    updates = [ann.say(f"Firm {n}", reply_to=work, deliver=False) for n in range(6)]
    calls = [partial(commit, each) for each in (*updates[::-1], *map(renumbered, updates))]
    edits = [partial(change_pool, meetup, ACTOR, questions=QUESTIONS[::n]) for n in (-1, 1)]
    race(*calls[:3], *edits, *calls[3:])
    assert list(Answer.objects.values_list("question", "text")) == [(WORK, "Firm 5")]
