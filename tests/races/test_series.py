"""Operators and workers at one series, all at once."""

from datetime import timedelta
from functools import partial

import pytest
from django.utils import timezone

from pools.audit import audit
from pools.events import changing, dates, series, timeslots
from pools.events.models import Series
from pools.lineups.changing import change_lineup
from pools.models import Claim, Pool
from tests.pools.api.caller import at_once
from tests.pools.rig import ACTOR, ask, make_pool

pytestmark = pytest.mark.postgresql


def test_a_date_that_is_being_made_misses_no_change_to_all_later_ones(transactional_db):
    start = timezone.now() + timedelta(hours=1)
    first = series.repeat(make_pool(5, starts_at=start), "FREQ=DAILY", ACTOR)
    change = partial(changing.revise, later=True, ask=changing.Ask.NEVER)
    for turn in range(1, 5):
        skipped = Pool.objects.latest("pk")
        at_once(
            [
                partial(change, first, ACTOR, {"place": f"Room {turn}"}),
                partial(change, skipped, ACTOR, {"title": f"Title {turn}"}),
                partial(series.skip, first, timezone.localdate(skipped.starts_at), ACTOR),
                partial(ask, skipped, turn),
                partial(dates.make_dates, first.series_id),
            ]
        )
        made = Pool.objects.get(pk__gt=skipped.pk)
        assert (made.place, made.title) == (f"Room {turn}", f"Title {turn}")
        assert made.starts_at == start + timedelta(days=turn + 1)
    assert audit() == []


def test_time_slots_are_made_once_while_people_book_and_the_lineup_changes(transactional_db):
    start = timezone.now() + timedelta(hours=1)
    first = series.repeat(make_pool(5, starts_at=start), "FREQ=DAILY", ACTOR)
    lineup = timeslots.offer(first, "times", ACTOR, 1)
    for turn in range(1, 4):
        Series.objects.update(days_ahead=3 * turn)
        at_once(
            [
                *[partial(dates.make_dates, first.series_id)] * 2,
                *(partial(ask, each, turn) for each in lineup.options.order_by("-pk")[:2]),
                partial(change_lineup, lineup, ACTOR, needs=None, capacity=10 + turn),
            ]
        )
        assert Claim.objects.count() == turn
    assert lineup.options.count() == Pool.objects.count() >= 9
    assert audit() == []
