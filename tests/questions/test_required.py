"""Questions that must be answered before the slot is theirs, and those of an application."""

from datetime import timedelta
from functools import partial

import pytest
from django.db import transaction
from django.utils import timezone

from bot.models import Message, SeenUpdate
from bot.questions.prompts import prompts_in
from bot.sandbox import Cut
from pools import deadlines
from pools.approvals import deciding
from pools.audit import audit
from pools.lifecycle import change_pool
from pools.locks import lock_pools
from pools.models import Claim, Pool
from pools.models.questions import from_lines, tag_of
from pools.questions.answering import move_answers, set_answers
from pools.questions.models import Answer
from tests.config.accounts import logged_in
from tests.draws.chat.conftest import gift  # noqa: F401
from tests.pools.admin.pages import operate
from tests.pools.api.caller import Caller, error_of
from tests.pools.rig import ACTOR, ask, cancel, fresh, make_pool, standing
from tests.questions.rig import DIET, SIZE, WORK, answers, asked, renumbered, tap
from tests.questions.test_order import in_every_order
from tests.races.conftest import race  # noqa: F401
from tests.races.test_intake import commit
from tests.support.driver import buttons

FIRST = [f"{WORK} [required]", f"{SIZE} [required] | S | M"]


@pytest.fixture
def pool(dibs):
    yield make_pool(1, "meetup", title="Meetup", questions=from_lines([DIET, *FIRST]))
    assert audit() == []


def state():
    return Claim.objects.latest("pk").standing


def test_the_slot_is_held_until_the_required_answers_and_the_others_follow(dibs, pool, ann, bob):
    card, work = dibs.say(ann, "/claim meetup")
    assert "is held for you" in card["text"]
    assert work["text"].startswith(f"Meetup · question 1 of 3\n\n{WORK}")
    dibs.say(bob, "/claim meetup")
    assert standing(pool) == {ann.id: "held"}

    (size,) = dibs.say(ann, "Acme")
    assert (buttons(work), list(buttons(size)), state()) == ({}, ["S", "M"], "held:answers")
    _, (granted, diet) = tap(dibs, ann, size, "M")
    assert (state(), list(buttons(diet))) == ("granted", ["Skip"])
    assert diet["text"].startswith(f"Meetup · question 3 of 3\n\n{DIET}")

    _, (listed,) = tap(dibs, ann, granted, "Your answers")
    _, (again,) = tap(dibs, ann, listed, f"1. {WORK}")
    assert list(buttons(again)) == ["Keep my answer"]
    assert answers() == {WORK: "Acme", SIZE: "M"}


def test_no_button_skips_or_removes_a_required_answer(dibs, pool, ann):
    asked(dibs, ann)
    data = f"answer:{Claim.objects.get().pk}:{tag_of(WORK)}"
    dibs.press(ann, f"{data}:skip")
    assert ann.messages[-1]["text"].startswith("This question needs an answer.")
    dibs.say(ann, "Acme")
    dibs.press(ann, f"{data}:remove")
    assert (answers(), state()) == ({WORK: "Acme"}, "held:answers")


def test_every_sight_of_the_hold_brings_its_open_question(dibs, pool, ann):
    ask(pool, ann.id)
    for command in ("/start meetup", "/mine"):
        card, question = dibs.say(ann, command)
        assert WORK in question["text"]
    dibs.say(ann, "Acme", reply_to=question)
    _, (question,) = tap(dibs, ann, card, "Answer now")
    assert SIZE in question["text"]


@pytest.mark.parametrize("is_reachable", [True, False])
def test_someone_who_is_promoted_is_asked(dibs, pool, ann, is_reachable):
    change_pool(pool, ACTOR, waitlist=True)
    ask(pool, 9), ask(pool, ann.id)
    if is_reachable:
        dibs.say(ann, "/start")
    cancel(pool, 9)
    dibs.say(ann, "/start")
    texts = [each["text"] for each in ann.messages if "Meetup" in each["text"]]
    assert "is held for you" in texts[-2]
    assert WORK in texts[-1]


def test_answers_that_were_given_in_line_need_no_hold(dibs, pool):
    change_pool(pool, ACTOR, waitlist=True)
    ask(pool, 9)
    set_answers(ask(pool, 1).claim, {WORK: "Acme", SIZE: "S"}, ACTOR)
    cancel(pool, 9)
    assert standing(pool) == {1: "granted"}


def test_the_questions_of_a_hold_do_not_wait_behind_replies(dibs, pool, ann):
    dibs.say(ann, "Acme", reply_to=asked(dibs, ann))
    assert [each.priority for each in prompts_in(ann.id)] == [Message.Priority.NEWS] * 2


def test_the_invoice_follows_the_answers(dibs, ann):
    make_pool(1, "meetup", price_stars=5, questions=from_lines([FIRST[0], DIET]))
    asked(dibs, ann)
    (invoice,) = dibs.say(ann, "Acme")
    dibs.post(ann.charge(invoice, deliver=False))
    dibs.drain()
    assert DIET in ann.messages[-1]["text"]
    assert (state(), audit()) == ("granted", [])


def test_a_winner_gives_their_address_before_the_prize_is_theirs(dibs, gift):  # noqa: F811
    winner, _ = gift.open(questions=from_lines(["Address? [required]"])).enter(2).draw()
    assert "Address?" in winner.messages[-1]["text"]
    assert standing(gift.pool)[winner.id] == "held"
    dibs.say(winner, "1 Main Street")
    assert standing(gift.pool)[winner.id] == "granted"


def test_a_lapsed_hold_takes_no_answer(dibs, pool, ann, time_machine):
    dibs.say(ann, "Acme", reply_to=asked(dibs, ann))
    time_machine.move_to(Claim.objects.get().expires_at + timedelta(seconds=1))
    said, _ = tap(dibs, ann, ann.messages[-1], "M")
    assert said == "I can no longer take your answers for Meetup."
    assert (state(), answers()) == ("expired", {WORK: "Acme"})


def test_a_question_whose_send_stayed_unknown_can_be_answered(dibs, pool, ann):
    dibs.post(ann.say("/claim meetup", deliver=False))
    dibs.send_once()
    dibs.telegram.fail("sendMessage", Cut())
    dibs.drain()
    assert prompts_in(ann.id).get().state == "unknown"
    (which,) = dibs.say(ann, "Acme", reply_to=ann.messages[-1])
    tap(dibs, ann, which, WORK)
    assert answers() == {WORK: "Acme"}


@pytest.mark.parametrize("needs_approval", [False, pytest.param(True, marks=pytest.mark.long)])
def test_answers_end_the_same_in_every_order(dibs, pool, ann, needs_approval):
    change_pool(pool, ACTOR, needs_approval=needs_approval)
    work = asked(dibs, ann)
    (size,) = dibs.say(ann, "Acme")
    updates = [ann.tap(size, label, deliver=False) for label in ("S", "M")]
    updates.append(ann.say("Hooli", reply_to=work, deliver=False))
    grants = pool.events.filter(kind="granted")
    outcomes = [(each, grants.count()) for each in in_every_order(dibs, updates)]
    assert outcomes == [({WORK: "Hooli", SIZE: "M"}, 0 if needs_approval else 1)] * 6


def test_holds_follow_a_change_of_the_questions(dibs, pool, ann):
    dibs.say(ann, "Acme", reply_to=asked(dibs, ann))
    change_pool(pool, ACTOR, questions=from_lines([FIRST[0], f"{DIET} [required]"]))
    dibs.drain()
    assert (DIET in ann.messages[-1]["text"], state()) == (True, "held:answers")
    change_pool(pool, ACTOR, questions=from_lines(FIRST[:1]))
    assert state() == "granted"
    change_pool(pool, ACTOR, questions=from_lines(FIRST))
    assert state() == "granted"


def test_moving_answers_to_a_reworded_question_moves_holds_on(pool):
    set_answers(ask(pool, 1).claim, {WORK: "Acme"}, ACTOR)
    change_pool(pool, ACTOR, questions=from_lines(["Your firm? [required]"]))
    assert state() == "held:answers"
    move_answers(pool, WORK, "Your firm?", ACTOR)
    assert state() == "granted"


def test_no_code_is_given_while_the_stock_is_in_doubt(db):
    pool = make_pool(codes=["A"], questions=from_lines(FIRST[:1]))
    claim = ask(pool, 1).claim
    Pool.objects.update(paused=True, stock_in_doubt=True)
    set_answers(claim, {WORK: "Acme"}, ACTOR)
    assert (state(), audit()) == ("held:answers", [])
    change_pool(pool, ACTOR, paused=False)
    assert fresh(claim).code.value == "A"


def test_the_api_and_the_admin_move_a_hold_on(db):
    api = Caller("shop")
    made = api.create(capacity=2, questions=[{"text": WORK, "required": True}])
    assert made["questions"] == [{"text": WORK, "choices": [], "required": True}]
    held = api.claim("mia").json()
    answer = partial(api.send, "PATCH", f"claims/{held['id']}/answers/")
    assert held["state"] == "held"
    assert answer({"answers": {WORK: "Acme"}}).json()["state"] == "granted"
    assert "is required" in str(error_of(answer({"answers": {WORK: ""}}), 400, "invalid"))

    claim, field = ask(Pool.objects.get(), 1).claim, f"answer_{tag_of(WORK)}"
    operate(logged_in("ann", "Operator"), claim, "change_answers", **{field: "Hooli"})
    assert (state(), audit()) == ("granted", [])


def test_the_audit_finds_a_hold_that_waits_for_nothing(db):
    claim = ask(make_pool(questions=from_lines(FIRST[:1])), 1).claim
    Answer.objects.create(claim=claim, question=WORK, text="Acme", photo="AgAC")
    assert audit() == [
        "drop: 1 holds wait for answers although no required question is open",
        "drop: 1 photos are kept for answers that have been changed or removed",
    ]


def test_an_applicant_is_asked_everything_and_not_after_a_decline(dibs, pool, ann):
    change_pool(pool, ACTOR, needs_approval=True)
    card, work = dibs.say(ann, "/claim meetup")
    dibs.say(ann, "Acme")
    _, (diet,) = tap(dibs, ann, ann.messages[-1], "S")
    tap(dibs, ann, diet, "Skip")
    _, (listed,) = tap(dibs, ann, card, "Your answers")
    assert (len(buttons(listed)), len(dibs.say(ann, "/mine")), state()) == (3, 1, "applied")

    deciding.decline(Claim.objects.get(), ACTOR)
    *_, said = dibs.say(ann, "Hooli", reply_to=work)
    assert said["text"] == "I can no longer take your answers for Meetup."
    assert answers() == {WORK: "Acme", SIZE: "S"}


@pytest.mark.postgresql
@pytest.mark.django_db(transaction=True)
def test_a_last_answer_that_races_the_lapse_is_granted_or_refused_wholly(
    race,  # noqa: F811
    dibs,
    ann,
):
    for number in range(4):
        pool = make_pool(1, f"p{number}", waitlist=True, questions=from_lines(FIRST[:1]))
        update = ann.say("Acme", reply_to=asked(dibs, ann, pool.slug), deliver=False)
        ask(pool, 9)

        def lapse(pool=pool):
            hold = pool.claims.filter(holder__key=f"tg:{ann.id}", state="held")
            with transaction.atomic():
                lock_pools([pool.pk])
                hold.update(expires_at=timezone.now())
            deadlines.lapse_overdue()

        race(partial(commit, update), lapse, partial(commit, renumbered(update)))
        assert (standing(pool), answers(pool.slug)) in (
            ({ann.id: "granted", 9: "waiting"}, {WORK: "Acme"}),
            ({9: "held"}, {}),
        )
        dibs.drain()
    assert not SeenUpdate.objects.filter(state="failed").exists()
    assert audit() == []
