"""One person's long backlog is kept out of everybody else's way, and keeps its order."""

from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from bot.beside import queue
from bot.beside.models import Forward

pytestmark = [pytest.mark.both, pytest.mark.usefixtures("db")]


def add(lane, count=1, kind="message", seconds=3600):
    expires_at = timezone.now() + timedelta(seconds=seconds)
    row = {"update_id": 1, "kind": kind, "lane": lane, "body": b"", "expires_at": expires_at}
    return Forward.objects.bulk_create([Forward(**row) for _ in range(count)])


def test_backlogs_go_one_at_a_time_and_in_order_beside_short_lanes():
    lanes = [add(-5, 22), add(0, 23), add(7, 2), add(9, 21)]
    queue.mark_backlogs()
    assert set(Forward.objects.filter(is_backlog=True).values_list("lane", flat=True)) == {-5, 0, 9}
    lanes[3] += add(9, 2)
    for turn in range(23):
        leased = queue.lease(40, 40)
        assert set(leased) == {lane[turn] for lane in lanes if turn < len(lane)}
        assert queue.lease(40, 40) == []
        queue.note_delivered(leased)
    assert not queue.pending().exists()


def test_a_backlog_goes_on_after_its_head_is_dropped_or_has_expired():
    add(1, 21, "callback_query", seconds=-1)
    first, second = add(1, 2)
    queue.mark_backlogs()
    assert queue.lease(40, 40) == []
    queue.lapse()
    queue.drop(Forward.objects.filter(pk=first.pk), "An operator dropped it.")
    assert queue.lease(40, 40) == [second]


def effort_of(work):
    """The steps that SQLite takes for it, or the rows that PostgreSQL reads."""
    if connection.vendor == "sqlite":
        steps = []
        connection.connection.set_progress_handler(lambda: steps.append(1), 1)
        work()
        connection.connection.set_progress_handler(None, 1)
        return len(steps)

    def rows_read():
        return connection.connection.execute(
            "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables "
            "WHERE relname = 'bot_forward'"
        ).fetchone()[0]

    before = rows_read()
    work()
    return rows_read() - before


def test_a_backlog_adds_nothing_to_the_work_of_anothers_turn():
    def turn_of(lane):
        (row,) = add(lane)
        queue.lapse()
        queue.mark_backlogs()
        assert queue.lease(40, 40) == [row]
        queue.note_delivered([row])

    add(1, 30)
    queue.lease(40, 40)
    queue.mark_backlogs()
    behind_few = effort_of(lambda: turn_of(2))
    add(1, 1000)
    queue.mark_backlogs()
    assert effort_of(lambda: turn_of(3)) < 1.5 * behind_few
