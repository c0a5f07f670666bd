"""Jobs sleep while nothing is due, and none of their work is later for it."""

import re
from collections import Counter
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from bot import registration
from bot.inbox import reception
from bot.models import Chore, Message
from bot.posts.publishing import announce
from bot.telegram.client import fetch
from config.deployment import background
from config.deployment.lookout import Lookout
from pools.events import series
from pools.kit import jobs
from pools.kit.signs import Absent, Look
from pools.models import Claim, Pool
from pools.operating import release
from tests.bot.shop import warnings
from tests.pools.rig import ACTOR, claims_of, make_pool, standing

pytestmark = pytest.mark.both

CHANNEL = -1001234


def after(seconds):
    return timezone.now() + timedelta(seconds=seconds)


class Worker:
    """A worker's rounds in the test's thread, under a clock that stands still between them."""

    def __init__(self, dibs, time_machine):
        self.dibs, self.time_machine = dibs, time_machine
        self.sweeps, self.chores = Lookout(), Lookout()
        time_machine.move_to(timezone.now().replace(second=0) + timedelta(minutes=1), tick=False)

    def round(self):
        background.sweep(self.sweeps.awake(background._sweeps()))
        background.do_chores(lookout=self.chores)
        while self.dibs.send_once():
            pass

    def work(self, seconds, step=1, each_time=lambda: None):
        for _ in range(0, seconds, step):
            self.time_machine.shift(step)
            self.round()
            each_time()


@pytest.fixture
def worker(install, dibs, time_machine, monkeypatch):
    # The sender's departures are not to be waited for on a clock that stands still.
    monkeypatch.setattr("bot.outbox.pacing._interval", lambda paid: timedelta(microseconds=1))
    return Worker(dibs, time_machine)


@pytest.fixture
def runs(worker, monkeypatch):
    """Counts the runs of the test's own jobs, which take the place of the real ones."""
    jobs.sweeps()
    monkeypatch.setattr(jobs, "_jobs", {})
    return Counter()


def writes_of(work):
    with CaptureQueriesContext(connection) as queries:
        work()
    return [each["sql"] for each in queries if re.match("INSERT|UPDATE|DELETE", each["sql"])]


def test_a_look_sees_what_is_there_at_the_time_that_it_is_given(db, django_assert_num_queries):
    make_pool(opens_at=(opening := after(100)))
    look = Look(
        {
            "open": lambda now: [Pool.objects.none(), Pool.objects.filter(opens_at__lte=now)],
            "soon": lambda now: [Pool.objects.filter(opens_at__range=(now, now + timedelta(0, 5)))],
            "unclaimed": lambda now: [Absent(Claim.objects.all())],
            "told": lambda now: [lambda: True],
            "never": lambda now: [],
        }
    )
    with django_assert_num_queries(3):
        seen = [look.seen(opening + timedelta(seconds=seconds)) for seconds in (-6, -5, 1)]
    assert [each ^ {"unclaimed", "told"} for each in seen] == [set(), {"soon"}, {"open"}]


@pytest.mark.parametrize("register", [jobs.sweep, lambda *a, **kw: jobs.chore(*a, every=1, **kw)])
def test_what_wakes_a_job(worker, runs, register):
    def counting(name, result=lambda: None, **options):
        register(name, **options)(lambda: runs.update([name]) or result())

    def pools(now):
        return [Pool.objects.all()]

    def nothing(now):
        return []

    counting("plain")
    counting("a sign", wakes_for=pools)
    counting("no sign", wakes_for=nothing)
    counting("a time", lambda: after(4), wakes_for=nothing)
    counting("failing", {}.popitem, wakes_for=nothing)
    worker.work(9)
    assert runs == {"plain": 9, "a sign": 1, "no sign": 1, "a time": 3, "failing": 9}
    make_pool()
    worker.work(1)
    assert (runs["a sign"], runs["no sign"]) == (2, 1)
    worker.work(55, step=5)
    assert runs["no sign"] == 2
    # A worker that was held up may have missed a sign.
    worker.work(6, step=6)
    assert runs["no sign"] == 3


def test_a_broken_sign_keeps_the_jobs_awake(worker, runs, caplog):
    jobs.sweep("it", wakes_for=lambda now: [{}.popitem])(lambda: runs.update(["it"]))
    worker.work(3)
    assert runs["it"] == 3
    assert "looking for work: KeyError" in caplog.text


def test_at_rest_a_round_is_a_few_queries_and_few_calls(worker, telegram, settings):
    settings.MAIL_ALERTS, settings.ALERT_EMAIL = True, "ops@example.com"
    telegram.add_chat(CHANNEL)
    claims_of(sold_out := make_pool(), 1)
    announce(sold_out, CHANNEL, ACTOR)
    make_pool(slug="later", starts_at=after(86400), remind_seconds=[3600])
    worker.work(3)
    worker.work(300, step=300)
    calls = len(telegram.calls)
    with CaptureQueriesContext(connection) as queries:
        worker.work(30)
    assert len(queries) < 30 * 8
    assert not [each for each in queries if each["sql"].startswith('SELECT "pools_pool"')]
    assert [call.method for call in telegram.calls[calls:]] == ["getWebhookInfo"] * 2


def test_the_webhook_is_watched_closely_only_while_that_matters(worker, telegram):
    def looks_in(seconds, **meanwhile):
        before = len(telegram.calls_to("getWebhookInfo"))
        worker.work(seconds, **meanwhile)
        return len(telegram.calls_to("getWebhookInfo")) - before

    worker.work(1)
    assert looks_in(12) == 1
    release(claims_of(make_pool(waitlist=True, offer_seconds=600), 1, 2)[0], ACTOR)
    assert looks_in(12) == 4
    registration.delete_webhook()
    reception.note_polling()
    assert looks_in(12, each_time=reception.note_polling) == 0
    worker.work(18)
    assert warnings() == {"no_way_in"}


def test_a_warning_is_mailed_within_seconds_of_a_long_rest(worker, settings, mailoutbox):
    settings.MAIL_ALERTS, settings.ALERT_EMAIL = True, "ops@example.com"
    worker.work(20, step=5)
    Chore.show_failure("single sends", "a bug")
    worker.work(9)
    fetch("setWebhook", url="https://localhost/elsewhere")
    worker.work(15)
    assert ["single sends" in mailoutbox[0].subject, "elsewhere" in mailoutbox[1].subject] == [1, 1]


def test_no_sweep_sleeps_while_it_has_work(worker, dibs, telegram):
    """After each round the sleepers are run too, and must find nothing to write."""
    telegram.add_chat(CHANNEL)
    people = [telegram.person(number) for number in range(1, 4)]
    offered = make_pool(slug="offered", waitlist=True, offer_seconds=35)
    event = make_pool(slug="event", waitlist=True, starts_at=after(100), remind_seconds=[60])
    chosen = make_pool(slug="chosen", needs_approval=True, closes_at=after(77))
    opening = make_pool(slug="opening", opens_at=after(25), closes_at=after(87))
    date = series.repeat(make_pool(slug="date", starts_at=after(52)), "FREQ=HOURLY", ACTOR)
    announce(opening, CHANNEL, ACTOR, at_opening=True)
    announce(date, CHANNEL, ACTOR)
    for person in people:
        for slug in ("offered", "event", "chosen"):
            dibs.post(person.say(f"/claim {slug}", deliver=False))
    release(offered.claims.get(state="granted"), ACTOR)

    def nothing_is_left():
        # What one job has just made due for another is seen by the next look.
        awake = worker.sweeps.awake(jobs.sweeps())
        background.sweep(awake)
        for job in jobs.sweeps():
            assert job.name in [each.name for each in awake] or not writes_of(job.run), job.name

    worker.work(105, step=5, each_time=nothing_is_left)
    assert (standing(offered), standing(event), standing(chosen)) == ({}, {1: "granted"}, {})
    assert Message.objects.filter(kind="reminder").count() == 1
    assert Message.objects.filter(kind="post").count() == 3
    assert Pool.objects.filter(series=date.series).count() == 3
