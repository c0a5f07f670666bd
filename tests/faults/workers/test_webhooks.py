"""The feed and outgoing webhooks, with real servers and workers."""

import random
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from itertools import count, pairwise
from json import loads

import pytest
from django.db import transaction
from django.utils import timezone

from pools.audit import audit
from pools.models import Event
from pools.operating import set_banned
from pools.webhooks.models import Delivery, DeliveryAttempt, Endpoint
from tests.faults.workers.rig import queue_replies, received
from tests.pools.api.caller import Caller
from tests.pools.rig import ACTOR, holder, make_pool
from tests.support import load
from tests.support.waiting import wait_until
from tests.webhooks.receiver import Receiver, self_signed

pytestmark = pytest.mark.postgresql

PEOPLE = 300


def register(deployment, receiver):
    deployment.env["DIBS_PRIVATE_ENDPOINTS"] = "true"
    return deployment.run("addendpoint", receiver.url, check=True).stdout.splitlines()[-1]


def read_feed(server, key, is_over):
    events, cursor = [], 0
    while True:
        was_over = is_over.wait(0.02)
        link = HTTPConnection("127.0.0.1", server.port, timeout=60)
        path = f"/api/v1/events/?cursor={cursor}&limit=50"
        link.request("GET", path, headers={"Authorization": f"Bearer {key}"})
        page = loads(link.getresponse().read())
        link.close()
        events, cursor = events + page["results"], page["cursor"]
        if was_over and not page["has_more"]:
            return events


def rush(server, secret, number):
    people = range(number * 10_000, number * 10_000 + PEOPLE)
    presses = (load.channel_press(person, person, f"pool{number}") for person in people)
    return set(load.deliver(server.port, secret, presses, 4).statuses)


@pytest.mark.long
def test_a_reader_and_a_flaky_receiver_get_exactly_the_ledger_across_a_kill(deployment):
    deployment.env["DIBS_API_RATE"] = "1000000"
    dice, numbers, is_over, workers = random.Random(17), count(1), threading.Event(), []

    def flaky(call):
        call.verified(secret)
        if next(numbers) == 60:
            # With this call in flight, and taken: only its id can tell that it comes twice.
            workers[0].kill()
            return 204
        return dice.choices([204, 500, 503, lambda stream: None], [70, 15, 5, 10])[0]

    with Receiver(flaky) as receiver, ThreadPoolExecutor(5) as threads:
        secret = register(deployment, receiver)
        for number in range(1, 5):
            make_pool(PEOPLE * 2 // 3, f"pool{number}", waitlist=True)
        # A process commits one batch at a time, so only several can commit out of order.
        servers = [deployment.serve() for _ in range(4)]
        workers.append(deployment.start("work"))
        wait_until(lambda: receiver.calls)
        try:
            reader = threads.submit(read_feed, servers[0], Caller("reader", True).secret, is_over)
            secrets = [deployment.webhook_secret] * 4
            with transaction.atomic():
                # This event is sure to commit after some with higher ids have been read and sent.
                set_banned(holder(1), True, ACTOR)
                statuses = threads.map(rush, servers, secrets, range(1, 5))
                wait_until(lambda: not workers[0].running, 120)
            workers += [deployment.start("work") for _ in range(2)]
            assert list(statuses) == [{200}] * 4
        finally:
            is_over.set()
        ledger = list(Event.objects.order_by("pk").values_list("pk", flat=True))

        def all_have_arrived():
            # The first retry and the dead worker's leases take their real time. Minutes do not.
            Delivery.objects.filter(state="queued", failures__gt=1).update(due_at=timezone.now())
            return Delivery.objects.filter(state="delivered").count() == len(ledger)

        wait_until(all_have_arrived, 240)

    feed = reader.result()
    assert len(ledger) == 4 * (PEOPLE + 1) + 1
    assert sorted(event["id"] for event in feed) == ledger
    for number in range(1, 5):
        own = [event["id"] for event in feed if event["pool"] == f"pool{number}"]
        assert own == sorted(own)
    got = {call.headers["webhook-id"]: call.data for call in receiver.accepted}
    assert got == {event["uid"]: event for event in feed}
    assert len(receiver.accepted) > len(got)
    orphans = DeliveryAttempt.objects.filter(seconds=None).count()
    assert orphans
    assert audit() == []
    late = sum(one["id"] > next_one["id"] for one, next_one in pairwise(feed))
    assert late
    print(f"{len(ledger)} events, {late} late, {len(receiver.calls)} calls, {orphans} orphans")


@pytest.mark.parametrize("runner", ["work", pytest.param("celery", marks=pytest.mark.long)])
def test_an_endpoint_that_hangs_delays_no_other_no_send_and_no_stop(
    deployment, telegram, tmp_path, request, runner
):
    certificate = self_signed(tmp_path)
    deployment.env.update(SSL_CERT_FILE=str(certificate), DIBS_PRIVATE_ENDPOINTS="true")
    with Receiver() as stuck, Receiver(certificate=certificate) as well:
        stuck.answer = stuck.hang
        Endpoint.objects.create(url=stuck.url, secret="whsec_c3R1Y2s=")
        secret = register(deployment, well)
        make_pool()
        if runner == "celery":
            deployment.env["CELERY_BROKER_URL"] = request.getfixturevalue("redis").url
            deployment.start_celery("beat")
        worker = deployment.start("work") if runner == "work" else deployment.start_celery("worker")
        wait_until(lambda: stuck.calls)
        queue_replies(telegram, [1])
        make_pool(slug="second")
        wait_until(lambda: len(well.accepted) == 2 and received(telegram))
        assert worker.stop(signal.SIGTERM) == 0

    assert [call.verified(secret)["type"] for call in well.calls] == ["pool.created"] * 2
    # Still unanswered at the stop, so nothing above has waited for its timeout.
    hung = Delivery.objects.filter(endpoint__url=stuck.url)
    assert list(hung.values_list("state", "failures")) == [("queued", 0)] * 2
    assert "Traceback" not in worker.output
    assert secret not in worker.output
