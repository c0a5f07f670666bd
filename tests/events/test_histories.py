"""Random histories of a series, across both changes of clocks.

HISTORIES=200 plays new and longer ones.
"""

import calendar
import os
import re
from collections import Counter
from contextlib import suppress
from datetime import date, timedelta
from functools import partial
from itertools import count, pairwise

import pytest
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from bot.identity import bot_id
from bot.inbox import recording
from bot.models import BotProfile
from bot.posts.cards import post_text
from bot.requests import Request
from bot.telegram.updates import Chat, User
from pools.actions import running
from pools.audit import audit
from pools.errors import Refused
from pools.events import dates, series
from pools.events.models import Series
from pools.events.times import instant
from pools.lifecycle import change_pool
from pools.models import Claim, Pool
from tests.events.conftest import BERLIN, berlin, weekly
from tests.pools.rig import ACTOR, cancel

LONG_HISTORIES = int(os.environ.get("HISTORIES", "0"))
RULES = [
    "FREQ=WEEKLY",
    "FREQ=WEEKLY;COUNT=9",
    "FREQ=WEEKLY;INTERVAL=2",
    "FREQ=WEEKLY;BYDAY=TU,SU",
    "FREQ=MONTHLY;BYDAY=1TU;COUNT=12",
    "FREQ=MONTHLY;BYDAY=-1SU;UNTIL=20280430",
]
DAYS = [0, 1, -1, 2, -3, 5, 7, 12]
# 02:30 is skipped in March, and happens twice in October.
HOURS = [19, 2, 23]
WEEKS = {"first": 1, "second": 2, "third": 3, "fourth": 4}


def wall(at):
    return at.astimezone(BERLIN).replace(tzinfo=None)


class Histories(RuleBasedStateMachine):
    def __init__(self, clock, season, reached):
        super().__init__()
        self.clock, self.season, self.reached = clock, season, reached
        self.people, self.moved_alone = count(100), set()
        # Every link and button that a post has ever shown, with the date that it was shown for.
        self.shown, self.pack = {}, []
        self.transaction = transaction.atomic()
        self.transaction.__enter__()

    def teardown(self):
        try:
            assert audit() == []
        finally:
            transaction.set_rollback(True)
            self.transaction.__exit__(None, None, None)

    @initialize(repeat=st.sampled_from(RULES))
    def begin(self, repeat):
        start = berlin(f"{self.season} 19:00")
        self.clock.move_to(start - timedelta(days=3))
        # Its settings would let it sell and refund for a day after its end.
        late = dict.fromkeys(("closes_at", "cancel_until"), start + timedelta(days=1))
        end = start + timedelta(hours=2)
        self.first = weekly(repeat, capacity=50, starts_at=start, ends_at=end, **late)
        self.shown["claim", "meetup"] = self.first.pk

    @property
    def series(self):
        return Series.objects.get()

    def a_date(self, number):
        coming = list(dates.coming(self.series))
        return coming[number % len(coming)] if coming else None

    @rule(random=st.randoms(use_true_random=True))
    def step(self, random):
        """With a rule for each, Hypothesis would leave some out of a whole short run."""
        number, later = random.randrange(100), random.random() < 0.6
        move = partial(self.move, number, random.choice(DAYS), random.choice(HOURS), later)
        steps = [
            *[move] * 3,
            partial(self.skip, number),
            partial(self.new_rule, random.choice(RULES)),
            partial(self.rename, number, later),
            partial(self.time_passes, random.choice([26, 75, 24 * 7, 24 * 12])),
            partial(self.a_date_ends, number),
            partial(self.someone_claims, number),
        ]
        # Like cards from a pack, so that each kind comes up in every nine steps.
        self.pack = self.pack or random.sample(range(len(steps)), len(steps))
        steps[self.pack.pop()]()

    def move(self, number, days, hour, later):
        if not (pool := self.a_date(number)):
            return
        target = (wall(pool.starts_at) + timedelta(days=days)).replace(hour=hour, minute=30)
        if (start := instant(target, BERLIN)) <= timezone.now():
            return
        if not later:
            change_pool(pool, ACTOR, starts_at=start)
            self.moved_alone.add(pool.pk)
            return
        onward = [each.pk for each in series.later_dates(pool)]
        try:
            series.change_from(pool, ACTOR, starts_at=start)
        except Refused as refusal:
            assert "cannot move to before" in str(refusal)
            return
        self.reached["moved"] += 1
        self.moved_alone -= {*onward, *([pool.pk] if days else [])}
        for each in Pool.objects.filter(pk__in=onward):
            assert f"{wall(each.starts_at):%H:%M}" in (f"{wall(start):%H:%M}", "03:30")

    def skip(self, number):
        if listed := dates.listed(self.series, 4):
            day = date.fromisoformat(listed[number % len(listed)].day)
            try:
                actions = series.skip(self.first, day, ACTOR)
            except Refused as refusal:
                assert "one was moved there" in str(refusal)
                return
            for action in actions:
                running.finish(action)
            assert all(each.is_skipped for each in series.dates_on(self.series, day))
            self.reached["skipped"] += 1

    def new_rule(self, repeat):
        made = dict(Pool.objects.values_list("pk", "starts_at"))
        with suppress(ValidationError):
            series.repeat(self.first, repeat, ACTOR)
            self.reached["new rule"] += 1
        assert made.items() <= set(Pool.objects.values_list("pk", "starts_at"))

    def rename(self, number, later):
        if not (pool := self.a_date(number)):
            return
        title, before = (
            f"Title {next(self.people)}",
            [d.starts_at for d in dates.listed(self.series, 4)],
        )
        (series.change_from if later else change_pool)(pool, ACTOR, title=title)
        listed = dates.listed(self.series, 4)
        assert [each.starts_at for each in listed] == before
        for each in listed:
            is_later = each.occurrence.isoformat() > pool.occurrence and later
            if not each.is_skipped:
                assert (each.as_pool().title == title) == (is_later or each.pool == pool)

    def time_passes(self, hours):
        self.clock.shift(timedelta(hours=hours))
        dates.make_due_dates()

    def a_date_ends(self, number):
        if pool := self.a_date(0):
            person = next(self.people)
            self.send(person, "/start", pool.link_name)
            self.clock.move_to(pool.ends_at + timedelta(minutes=number))
            dates.make_due_dates()
            assert cancel(pool, person).refusal == "too_late"
            assert not self.send(next(self.people), "/start", pool.link_name)
            self.reached["ended"] += 1

    def someone_claims(self, number):
        links = list(self.shown.items())
        for (action, name), pool_id in (links[number % len(links)], links[-1]):
            if claim := self.send(next(self.people), action, name):
                assert claim.pool_id == pool_id
                self.reached["claimed"] += 1
            else:
                assert Pool.objects.get(pk=pool_id).shut_because(timezone.now())
        if claim := self.send(next(self.people), "/start", "meetup"):
            assert claim.pool == self.a_date(0)

    def send(self, person, action, name):
        """Returns the person's claim, if they got one."""
        request = Request(action, User(person), Chat(person, "private"), message_id=1, slug=name)
        request.is_press, request.date = action == "claim", int(timezone.now().timestamp())
        recording.handle([request], "bot")
        claim = Claim.objects.filter(holder__key=f"tg:{person}").first()
        assert not claim or claim.claimed_at < claim.pool.ends_at
        return claim

    @invariant()
    def posts_show_links(self):
        self.reached[timezone.now().astimezone(BERLIN).tzname()] += 1
        for pool in dates.coming(self.series).exclude(pk__in=[*self.shown.values()][1:]):
            post = post_text(pool)
            for key in (
                ("/start", re.search(r"start=([\w-]+)", post.text)[1]),
                ("claim", post.buttons[0]["callback_data"].removeprefix("claim:")),
            ):
                assert self.shown.setdefault(key, pool.pk) == pool.pk

    @invariant()
    def the_words_fit_the_dates(self):
        words = dates.rule_in_words(self.series)
        since = re.search(r"from (\S+) on", words)
        listed = [each for each in dates.listed(self.series, 8) if not each.is_skipped]
        regular = [d for d in listed if not (d.pool and d.pool.pk in self.moved_alone)]
        days = [wall(d.starts_at).date() for d in regular if not since or d.day >= since[1]]
        named = [number for number, name in enumerate(calendar.day_name) if name in words]
        assert all(day.weekday() in named for day in days if named), (words, days)
        if monthly := re.match(r"Every month, on the (\w+)", words):
            for day in days:
                is_last = (day + timedelta(days=7)).month != day.month
                assert is_last if monthly[1] == "last" else (day.day + 6) // 7 == WEEKS[monthly[1]]
        elif words.startswith("Every") and not named:
            gap = 14 if words.startswith("Every two weeks") else 7
            assert all((b - a).days % gap == 0 for a, b in pairwise(days)), (words, days)
        else:
            assert named or words in ("It no longer repeats", "Its last dates are made"), words
        if times := re.search(r"(\d+) times", words):
            assert Pool.objects.count() + len(list(dates.planned(self.series))) <= int(times[1])
        if until := re.search(r"until ([\d-]+)", words):
            assert all(day.isoformat() <= until[1] for day in days), (words, days)


@pytest.mark.parametrize("season", ["03-28", "10-31"])
def test_histories(db, time_machine, season):
    BotProfile.objects.update_or_create(pk=bot_id(), defaults={"username": "bot"})
    reached = Counter()
    run_state_machine_as_test(
        lambda: Histories(time_machine, season, reached),
        settings=settings(
            derandomize=not LONG_HISTORIES,
            database=None,
            deadline=None,
            max_examples=LONG_HISTORIES or 2,
            stateful_step_count=30 if LONG_HISTORIES else 25,
            # Shrinking a failure would take minutes.
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )
    # Histories that never got this far would show nothing.
    assert {"moved", "skipped", "new rule", "claimed", "ended", "CET", "CEST"} <= set(+reached)
