"""One job or pool that raises is logged and shown, and does not stop the others."""

import logging
from unittest.mock import patch

import pytest

from bot.models import Chore
from bot.outbox.sender import Sender
from config.deployment import background, services
from config.logs import OnceAMinute
from pools import deadlines
from pools.kit import jobs
from pools.operating import release
from tests.bot.shop import warnings
from tests.config.accounts import logged_in, read
from tests.config.troubles import skip, work_for
from tests.pools.rig import ACTOR, claims_of, make_pool, standing

pytestmark = pytest.mark.usefixtures("install")


@pytest.fixture
def registry(monkeypatch):
    jobs.sweeps()  # Or the real ones would register in the copy, and be lost with it.
    monkeypatch.setattr(jobs, "_jobs", dict(jobs._jobs))


def pool_with_an_offer(dibs, slug):
    pool = make_pool(slug=slug, waitlist=True, offer_seconds=60)
    release(claims_of(pool, 1, 2, 3)[0], ACTOR)
    dibs.drain()
    assert standing(pool) == {2: "offered", 3: "waiting"}
    return pool


def test_a_pool_whose_deadlines_raise_holds_up_no_other(dibs, time_machine, caplog):
    pools = first, broken, last = [pool_with_an_offer(dibs, slug) for slug in ("a", "b", "c")]
    lapse = deadlines._lapse_in

    def lapse_unless_broken(pool_id):
        if pool_id == broken.pk:
            raise ZeroDivisionError("a bug")
        lapse(pool_id)

    with patch.object(deadlines, "_lapse_in", lapse_unless_broken):
        skip(time_machine, 61)
    assert standing(first) == standing(last) == {3: "offered"}
    assert standing(broken) == {2: "offered", 3: "waiting"}
    assert warnings() == {"chore_failing:deadlines"}
    line = f"pool {broken.pk}: ZeroDivisionError: a bug"
    assert line in read(logged_in("olga", "Operator"), "/admin/bot/chore/")
    (record,) = [record for record in caplog.records if record.name == jobs.__name__]
    assert (record.getMessage(), record.exc_info[0]) == (line, ZeroDivisionError)

    background.sweep()
    assert [standing(pool) for pool in pools] == [{3: "offered"}] * 3
    assert warnings() == set()


@pytest.mark.parametrize("register", [jobs.sweep, lambda name: jobs.chore(name, every=3600)])
@pytest.mark.parametrize(
    ("said", "shown"),
    [("a bug\nDETAIL: a row", "a bug"), ("a\0b\ud800", "a b?")],
    ids=["two lines", "unstorable"],
)
def test_a_job_that_raises_shows_until_it_succeeds(
    registry, time_machine, monkeypatch, register, said, shown
):
    # The traceback quotes half a surrogate pair, which pytest-xdist cannot put in a report.
    monkeypatch.setattr(jobs.logger, "disabled", True)
    ran, errors = [], [ValueError(said)]

    @register("a bad one")
    def raise_any_error():
        for error in errors:
            raise error

    register("the next")(lambda: ran.append(True))
    background.sweep()
    background.do_chores()
    assert (ran, warnings()) == ([True], {"chore_failing:a bad one"})
    assert Chore.objects.get(pk="a bad one").error == f"ValueError: {shown}"
    errors.clear()
    skip(time_machine, background.RETRY_SECONDS)
    background.do_chores()
    assert warnings() == set()


def test_a_sender_that_raises_shows_until_it_stops_raising(time_machine, monkeypatch):
    monkeypatch.setattr(services, "AFTER_FAILURE_SECONDS", 0)
    with (
        patch.object(Sender, "step", side_effect=ZeroDivisionError) as step,
        patch.object(jobs.stopping, "is_set", lambda: step.call_count == 2),
    ):
        background.serve("send", services.sending())
    background.sweep()
    assert (step.call_count, warnings()) == (2, {"chore_failing:send"})
    skip(time_machine, 6)
    assert warnings() == set()


def test_the_failure_of_a_chore_that_is_gone_does_not_show_for_ever(registry, time_machine):
    jobs.chore("of an old version", every=60)({}.popitem)
    background.do_chores()
    del jobs._jobs["of an old version"]
    work_for(time_machine, 3)
    assert warnings() == {"chore_failing:of an old version"}
    skip(time_machine, 601)
    assert warnings() == set()


def test_many_failures_are_one_line():
    with pytest.raises(jobs.PartlyFailed, match=r"^pool 1: KeyError: 1 \(and 2 more\)$"):
        jobs.for_each("pool", [1, 2, 3], {}.pop)


def test_a_failure_that_repeats_is_logged_once_a_minute():
    once = OnceAMinute(jobs.__name__)

    def passes(at, message, name=jobs.__name__):
        with patch("config.logs.time.monotonic", return_value=at):
            return once.filter(logging.makeLogRecord({"name": name, "msg": message}))

    assert [passes(at, "bad") for at in (60, 61, 119, 120)] == [True, False, False, True]
    assert passes(121, "other")
    assert [passes(122, "bad", "bot") for _ in range(2)] == [True, True]
