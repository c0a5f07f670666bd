"""Forwarding by real processes: without a worker, by polling, side by side, and killed."""

import json
import random
import threading
import time
from collections import Counter, defaultdict

import pytest
from django.utils import timezone

from bot.beside import queue
from bot.beside.models import Forward
from bot.registration import register_webhook
from bot.telegram.client import fetch
from pools.models import Claim
from tests.beside.rig import SECRET, OtherBot
from tests.beside.test_ownership import their_invoice
from tests.faults.workers.rig import wait_for_a_sweep
from tests.pools.rig import make_pool
from tests.support.waiting import wait_until

pytestmark = pytest.mark.postgresql


@pytest.fixture
def other(deployment, settings):
    with OtherBot(None, settings) as bot:
        deployment.env.update(DIBS_FORWARD_URL=bot.url, DIBS_FORWARD_SECRET=SECRET)
        yield bot
    assert not any(SECRET in process.output for process in deployment.processes)


def serve(deployment, settings, workers=1):
    server = deployment.serve(workers)
    settings.PUBLIC_URL = server.url
    settings.TELEGRAM_WEBHOOK_SECRET = deployment.webhook_secret
    register_webhook()
    return server


@pytest.mark.parametrize("way_in", ["webhook", "polling"])
def test_a_checkout_needs_no_worker_and_no_broker(deployment, telegram, other, settings, way_in):
    if way_in == "webhook":
        process = serve(deployment, settings)
    else:
        (process := deployment.start("poll")).wait_output("Polling")
    buyer = telegram.person(7, started=True)
    checkout = buyer.checkout(their_invoice(buyer), deliver=False)
    query = {"pre_checkout_query_id": checkout["pre_checkout_query"]["id"], "ok": True}
    answer = {"method": "answerPreCheckoutQuery", **query}
    other.replies("application/json", json.dumps(answer).encode())
    telegram.deliver(checkout)
    assert buyer.wait_checkout(checkout)["ok"]
    assert (other.updates, process.stop()) == ([checkout], 0)
    assert Forward.objects.get().reply == "answerPreCheckoutQuery: done"


@pytest.mark.long
def test_several_processes_keep_each_order_through_duplicates_failures_and_a_kill(
    deployment, telegram, other, settings
):
    unlucky, arrived, release = random.Random(1), threading.Event(), threading.Event()
    failing = {f"{unlucky.randrange(1, 21)} {unlucky.randrange(5)}" for _ in range(10)}

    def status(update):
        if (text := update["message"]["text"]) in failing:
            failing.remove(text)
            return 500
        if text == "held" and not arrived.is_set():
            arrived.set()
            release.wait(60)
            return 500
        return 200

    other.status = status
    telegram.delivery_faults(duplicate=0.3, overlap=0.3)
    server = serve(deployment, settings, workers=2)
    (held := telegram.person(99)).say("held")
    held.say("behind it")
    assert arrived.wait(30)
    deployment.start("work")
    people = [telegram.person(number) for number in range(1, 21)]
    for number in range(5):
        for person in people:
            person.say(f"{person.id} {number}")
    telegram.wait_delivered(60)
    wait_until(lambda: queue.pending().count() == 2, 60)

    server.kill()
    release.set()
    # As when its lease has run out.
    queue.pending().filter(attempts=1).update(due_at=timezone.now())
    wait_until(lambda: not queue.pending().exists())
    by_person = defaultdict(list)
    for update in other.updates:
        by_person[update["message"]["from"]["id"]].append(update["message"]["text"])
    expected = {person.id: [f"{person.id} {number}" for number in range(5)] for person in people}
    assert by_person == {**expected, 99: ["held", "behind it"]}
    assert (failing, Counter(Forward.objects.values_list("state"))) == (
        set(),
        {("delivered",): 102},
    )


@pytest.mark.long
def test_checkouts_are_approved_in_a_rush_under_celery(
    deployment, telegram, other, settings, redis
):
    """Both bots have a crowd. Run with -s to see how long the checkouts took."""
    deployment.env["CELERY_BROKER_URL"] = redis.url
    make_pool(capacity=100)
    serve(deployment, settings)
    for role in ("beat", "worker"):
        deployment.start_celery(role)
    wait_for_a_sweep()

    def status(update):
        if query := update.get("pre_checkout_query"):
            fetch("answerPreCheckoutQuery", pre_checkout_query_id=query["id"], ok=True)
        else:
            time.sleep(0.2)
        return 200

    other.status = status
    waits = []
    for wave in range(10):
        invoice = their_invoice(buyer := telegram.person(wave + 1, started=True))
        for number in range(400):
            telegram.person(1000 * (wave + 1) + number).say("/start drop" if number % 2 else "hi")
        began = time.monotonic()
        assert buyer.pay(invoice), "Telegram would have cancelled the checkout"
        waits.append(round(time.monotonic() - began, 2))
    print(f"Checkouts took {waits} s, with {queue.pending().count()} updates still waiting.")
    telegram.wait_delivered(120)
    wait_until(lambda: not queue.pending().exists(), 120)
    assert len(other.updates) == len({update["update_id"] for update in other.updates}) == 2020
    assert Claim.objects.count() == 100
