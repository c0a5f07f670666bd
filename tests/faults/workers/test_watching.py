"""A dead worker is reported by the processes that are left, once."""

from datetime import timedelta

import pytest
from django.utils import timezone

from bot.models import Chore
from bot.sandbox import Stall
from config.models import Alert, Receipt
from tests.support.waiting import wait_until

pytestmark = pytest.mark.postgresql

OPERATORS = -1005


@pytest.fixture
def told(deployment, telegram, redis):
    telegram.add_chat(OPERATORS, "supergroup")
    deployment.env |= {"DIBS_ALERT_CHAT": str(OPERATORS), "CELERY_BROKER_URL": redis.url}
    return lambda: [message["text"].splitlines()[0] for message in telegram.messages(OPERATORS)]


def wait_for_a_look():
    """Somebody has taken the chore, and then somebody has taken it again."""
    for _ in range(2):
        # The chore sleeps unless something has happened, such as an operator's sending a form.
        Receipt.objects.update_or_create(key="a form", defaults={"created_at": timezone.now()})
        Chore.objects.filter(pk="chat alerts").update(ran_at=None, due_at=timezone.now())
        wait_until(Chore.objects.filter(pk="chat alerts").exclude(ran_at=None).exists)


def let_the_patience_run_out():
    def is_noticed():
        # Each time, because a dead worker's last beat may still be on its way.
        Chore.objects.filter(pk="heartbeat").update(ran_at=timezone.now() - timedelta(minutes=2))
        Chore.objects.filter(pk="chat alerts").update(due_at=timezone.now())
        return Alert.objects.filter(key="no_worker", has_ended=False).exists()

    wait_until(is_noticed)
    Alert.objects.update(due_at=timezone.now())
    Chore.objects.filter(pk="chat alerts").update(due_at=timezone.now())


def test_three_survivors_tell_of_a_killed_worker_once(deployment, telegram, told):
    deployment.start("poll")
    deployment.start_celery("beat")
    deployment.serve()
    wait_until(lambda: telegram.calls_to("getUpdates"))
    worker = deployment.start("work")
    wait_until(Chore.objects.filter(pk="heartbeat").exists)
    wait_for_a_look()
    assert told() == []

    worker.kill()
    # The others look again while the first is still waiting for Telegram's answer.
    telegram.fail("sendMessage", Stall(3, accepted=True))
    let_the_patience_run_out()
    wait_until(told)
    wait_for_a_look()
    wait_until(Alert.objects.filter(times_told=1).exists)
    assert told() == ["⚠️ No worker is running."]


STARTS = {
    "serve": lambda deployment: deployment.serve(),
    "poll": lambda deployment: deployment.start("poll"),
    "beat": lambda deployment: deployment.start_celery("beat"),
    # Without beat it gets no task, and so does no work.
    "an idle Celery worker": lambda deployment: deployment.start_celery("worker"),
}


@pytest.mark.parametrize("survivor", STARTS)
@pytest.mark.long
def test_each_kind_of_process_tells_of_it_alone(deployment, told, survivor):
    STARTS[survivor](deployment)
    let_the_patience_run_out()
    assert wait_until(told) == ["⚠️ No worker is running."]
