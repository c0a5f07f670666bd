"""A receiver that answers 500 for a while, and then recovers."""

import pytest

from pools.webhooks import endpoints
from pools.webhooks.models import Delivery
from tests.bot.shop import warnings
from tests.config.accounts import logged_in
from tests.pools.admin.pages import operate
from tests.pools.rig import ask, fresh, make_pool
from tests.webhooks.rig import deliver


@pytest.fixture
def fail(db, listen, later):
    """Starts a receiver that has refused this many events for over half an hour."""

    def start(count):
        pool = make_pool(500)
        receiver = listen(lambda call: receiver.status)
        receiver.status, receiver.pool = 500, pool
        for number in range(count):
            ask(pool, number + 1)
        for minutes in (0, 1, 6, 34):
            later(minutes=minutes)
            deliver()
        return receiver

    return start


def undelivered():
    return Delivery.objects.exclude(state="delivered").count()


@pytest.mark.parametrize("button", ["retry", "replay"])
def test_the_warning_stays_until_it_answers_and_a_retry_lengthens_no_wait(fail, later, button):
    receiver = fail(2)
    warning, calls = f"endpoint_failing:{receiver.endpoint.pk}", len(receiver.calls)
    assert "None" not in operate(logged_in("olga", "Operator"), receiver.endpoint, button)
    assert warning in warnings()
    deliver()
    assert (len(receiver.calls), warning in warnings()) == (calls + 2, True)
    receiver.status = 204
    later(seconds=6)
    deliver()
    assert (undelivered(), warning in warnings()) == (0, False)


def test_the_first_success_brings_the_backlog(fail):
    receiver = fail(2)
    receiver.status = 204
    ask(receiver.pool, 99)
    deliver()
    assert undelivered() == 0


def test_its_recovery_is_noticed_with_no_new_event_and_that_uses_up_no_attempts(fail, later):
    receiver = fail(5)
    for _ in range(12):
        later(minutes=10)
        deliver()
    assert not endpoints.failed_of(receiver.endpoint).exists()
    receiver.status = 204
    later(minutes=10)
    deliver()
    assert undelivered() == 0


def test_a_failing_receiver_is_not_called_for_each_new_event(fail, later):
    receiver = fail(5)
    calls = len(receiver.calls)
    for number in range(30):
        ask(receiver.pool, 100 + number)
    deliver()
    assert len(receiver.calls) == calls
    later(seconds=60)
    deliver()
    assert len(receiver.calls) == calls + 10
    assert fresh(receiver.endpoint).is_active
