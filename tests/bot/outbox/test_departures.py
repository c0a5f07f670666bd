import time
from itertools import pairwise

import pytest

from bot.models import Attempt, Message
from bot.outbox import departures, pacing
from tests.support.waiting import wait_until


@pytest.mark.parametrize("guarded", [True, False])
def test_calls_that_miss_their_departures_get_new_ones(dibs, queue, settings, monkeypatch, guarded):
    settings.TELEGRAM_SEND_RATE = 30
    if guarded:
        monkeypatch.setattr(departures, "TOLERANCE_SECONDS", 0.1)
    for chat_id in range(1, 5):
        queue(chat_id)
    lease, woke_at = pacing.lease, []

    def lease_and_stall(room):
        attempts = lease(room)
        time.sleep(0.3)
        woke_at.append(time.time())
        return attempts

    with monkeypatch.context() as patch:
        patch.setattr(pacing, "lease", lease_and_stall)
        dibs.sender.step()
    dibs.sender.finish()
    wait_until(lambda: len(dibs.telegram.calls) == 4)
    assert set(Message.objects.values_list("state", "attempt_number")) == {("sent", 1)}
    starts = sorted(each.started_at.timestamp() for each in Attempt.objects.all())
    assert all(later - earlier > 1 / 30 for earlier, later in pairwise(starts))
    assert (starts[0] > woke_at[0]) == guarded
