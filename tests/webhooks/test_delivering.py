import time
from datetime import timedelta
from itertools import repeat

import pytest
from django.utils import timezone
from standardwebhooks import WebhookVerificationError

from config.rehearsal.processes import refusing_port
from pools import operating
from pools.kit import rush
from pools.models import Claim, Code, Event
from pools.webhooks import addresses, courier, endpoints, leasing, settling, wire
from pools.webhooks.calls import LEASE
from pools.webhooks.courier import Courier
from pools.webhooks.models import Delivery, DeliveryAttempt, Endpoint
from tests.pools.rig import ACTOR, ask, claims_of, counts, fresh, holder, make_pool
from tests.webhooks.receiver import self_signed
from tests.webhooks.rig import deliver, follow

pytestmark = pytest.mark.usefixtures("audited")


def make_events(count):
    Event.objects.bulk_create(Event(kind="banned", actor=ACTOR) for _ in range(count))


def states():
    return sorted(Delivery.objects.values_list("state", flat=True))


def last_error():
    return DeliveryAttempt.objects.latest("pk").error


@pytest.fixture
def worker(monkeypatch):
    monkeypatch.setattr(courier, "GRACE_SECONDS", 0.05)
    working = Courier()
    yield working
    working.close()


def run_until(worker, condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        worker.step()
        worker.run_calls(0.02)


@pytest.mark.both
def test_each_new_event_arrives_signed_and_as_the_feed_gives_it(listen):
    pool = make_pool(codes=["A-1"])
    receiver = listen()
    operating.release(ask(pool, 7).claim, ACTOR)
    deliver()
    deliver()

    bodies = [call.verified(receiver.endpoint.secret) for call in receiver.calls]
    assert sorted(bodies, key=lambda body: body["data"]["id"]) == [
        {"type": event["type"], "timestamp": event["at"], "data": event}
        for event in follow()[0][-2:]
    ]
    assert all(call.headers["webhook-id"] == call.data["uid"] for call in receiver.calls)
    assert not any(b"A-1" in call.body for call in receiver.calls)
    assert states() == ["delivered"] * 2


@pytest.mark.both
def test_an_endpoint_chooses_types_and_pools(listen, monkeypatch):
    one, two = make_pool(30, "one"), make_pool(30, "two")
    wins, of_one = listen(types=["claim.granted"]), listen(pools=[one])
    both = listen(pools=[two], types=["claim.released", "holder.erased"])
    claims_of(one, *range(1, 26))
    operating.release(ask(two, 1).claim, ACTOR)
    operating.erase(holder(1), ACTOR)
    deliver()
    assert wins.types == ["claim.granted"] * 26
    assert of_one.types == ["claim.granted"] * 25
    assert both.types == ["claim.released", "holder.erased"]
    assert [endpoints.waiting_for(each) for each in Endpoint.objects.all()] == [0, 0, 0]


def test_a_code_that_was_sent_never_returns_to_stock(listen):
    pool = make_pool(codes=["A", "B", "C"])
    receiver = listen(with_codes=True, types=["claim.granted"])
    kept, gone = claims_of(pool, 1, 2)
    operating.release(gone, ACTOR)
    operating.grant(pool, "customer", ACTOR)
    deliver()
    codes = {call.data["holder"]: call.data["code"] for call in receiver.calls}
    assert codes == {"tg:1": "A", "tg:2": None, "customer": "B"}

    assert Claim.objects.get(pk=kept.pk).collected_at is None
    operating.release(kept, ACTOR)
    assert (Code.objects.get(value="A").state, counts(pool)) == ("retired", (2, 1))


@pytest.mark.both
def test_a_failing_event_follows_the_schedule_and_holds_back_no_other(listen, later):
    receiver = listen(lambda call: (500, {}, b"no\0\xff") if call.data["pool"] else 204)
    make_pool()
    for seconds in (5, 300, 1800, *(hours * 3600 for hours in (2, 5, 10, 14, 20, 24))):
        deliver()
        tried = len(receiver.calls)
        later(seconds=seconds - 0.01)
        deliver()
        assert len(receiver.calls) == tried
        later(seconds=seconds * 0.1 + 0.01)
    deliver()

    assert len({(call.headers["webhook-id"], call.body) for call in receiver.calls}) == 1
    assert len({call.headers["webhook-timestamp"] for call in receiver.calls}) == 10
    attempts = DeliveryAttempt.objects.values_list("status", "error", "reply")
    assert list(attempts) == [(500, "It answered 500.", "no \ufffd")] * 10
    make_events(1)
    deliver()
    assert states() == ["delivered", "failed"]


def test_many_refused_events_hold_back_no_other(listen, later):
    receiver = listen(lambda call: 204 if call.data["pool"] else 422)
    make_events(60)
    make_pool()
    deliver()
    assert receiver.types == ["pool.created"]


def test_an_endpoint_that_is_down_is_rested_then_paused_and_loses_nothing(listen, later):
    receiver = listen(lambda call: 502)
    make_events(50)
    deliver()
    assert len(receiver.calls) == 20
    later(hours=23)
    deliver()
    assert (len(receiver.calls), fresh(receiver.endpoint).state) == (30, "active")
    later(hours=1)
    deliver()
    assert fresh(receiver.endpoint).paused_because == "failing"

    receiver.answer = lambda call: 204
    make_events(5)
    later(days=30)
    deliver()
    assert (receiver.accepted, endpoints.waiting_for(fresh(receiver.endpoint))) == ([], 55)
    endpoints.resume(receiver.endpoint)
    deliver()
    assert len({call.data["id"] for call in receiver.accepted}) == len(receiver.accepted) == 55


def test_an_endpoint_that_is_back_gets_everything_at_once(listen, later):
    receiver = listen(lambda call: 503)
    make_events(30)
    deliver()
    later(seconds=6)
    deliver()
    later(seconds=2)
    deliver()
    assert Delivery.objects.filter(due_at__gt=timezone.now() + timedelta(minutes=4)).exists()
    receiver.answer = lambda call: 204
    later(seconds=2)
    deliver()
    assert states() == ["delivered"] * 30


def test_gone_pauses_and_retry_after_is_heeded(listen, later):
    gone, busy = listen(lambda call: 410), listen(lambda call: (429, {"Retry-After": 90}, b""))
    make_events(1)
    deliver()
    assert fresh(gone.endpoint).paused_because == "gone"
    make_events(1)
    later(seconds=89)
    deliver()
    assert (len(gone.calls), len(busy.calls)) == (1, 1)
    later(seconds=1)
    deliver()
    assert (len(gone.calls), len(busy.calls)) == (1, 3)


def test_an_endpoint_that_hangs_holds_back_no_other(listen, worker):
    stuck, well = listen(), listen()
    stuck.answer = stuck.hang
    make_events(60)
    run_until(worker, lambda: len(well.accepted) == 60 and len(stuck.calls) == 10)
    assert stuck.endpoint.deliveries.filter(state="sending").count() == 10


def test_a_call_that_got_no_turn_or_was_cut_short_counts_for_nothing(listen, monkeypatch):
    monkeypatch.setattr(courier, "GRACE_SECONDS", 0.05)
    receiver, stopped = listen(), Courier()
    make_events(10)
    stopped.step()
    stopped.wait_for_calls(20)
    receiver.answer = receiver.hang
    make_events(25)
    run_until(stopped, lambda: len(receiver.calls) == 20)
    assert states().count("sending") == 25
    stopped.close()
    stopped.write_down()

    assert list(Delivery.objects.filter(state="queued").values_list("failures")) == [(0,)] * 25
    assert DeliveryAttempt.objects.filter(seconds=None).count() == 10
    receiver.answer = lambda call: 204
    deliver()
    assert states() == ["delivered"] * 35


def test_a_dead_workers_lease_runs_out_and_its_late_answer_changes_nothing(listen, later):
    receiver = listen()
    make_events(1)
    _, (attempt,) = leasing.lease(receiver.endpoint.pk, 10, follow()[1])
    deliver()
    assert receiver.calls == []
    later(seconds=LEASE.total_seconds())
    deliver()
    settling.settle(receiver.endpoint.pk, [settling.Result(attempt, wire.Answer(1, 410, "Gone"))])
    assert (states(), fresh(receiver.endpoint).state) == (["delivered"], "active")


def test_a_rush_narrows_the_window(listen, monkeypatch):
    listen()
    make_events(70)
    worker = Courier()
    leased = []
    for is_rush in (False, True, False):
        monkeypatch.setattr(rush, "is_on", lambda is_rush=is_rush: is_rush)
        worker.step()
        leased.append(states().count("sending"))
        worker.wait_for_calls(20)
    worker.close()
    assert leased == [10, 20, 40]


@pytest.mark.parametrize(
    ("statuses", "window"), [([500], 36), ([502] * 4, 24), ([502] * 6, 10), ([429], 10)]
)
def test_an_overloaded_endpoint_is_sent_less(listen, worker, statuses, window):
    answers = iter(statuses)
    listen(lambda call: next(answers, 204))
    make_events(46)
    worker.step()
    worker.wait_for_calls(20)
    worker.step()
    assert states().count("sending") == window


def test_both_secrets_sign_during_the_overlap(listen, later):
    receiver = listen()
    old, new = receiver.endpoint.secret, endpoints.rotate(receiver.endpoint).secret
    make_events(1)
    deliver()
    assert receiver.calls[0].verified(old) == receiver.calls[0].verified(new)
    later(hours=24)
    make_events(1)
    deliver()
    receiver.calls[1].verified(new)
    with pytest.raises(WebhookVerificationError):
        receiver.calls[1].verified(old)


@pytest.mark.both
def test_a_replay_reaches_back_before_the_endpoint_and_keeps_the_ids(listen, later):
    pool = make_pool(5)
    later(seconds=1)
    since = timezone.now()
    ask(pool, 1)
    receiver = listen()
    ask(pool, 2)
    deliver()
    endpoints.replay_since(receiver.endpoint, since)
    deliver()
    assert sorted(call.data["holder"] for call in receiver.calls) == ["tg:1", "tg:2", "tg:2"]
    assert len({call.headers["webhook-id"] for call in receiver.calls}) == 2


def test_a_test_goes_once_to_a_paused_endpoint_and_counts_for_nothing(listen, later):
    receiver = listen(lambda call: 500)
    endpoints.pause(receiver.endpoint)
    make_events(1)
    endpoints.send_test(receiver.endpoint)
    deliver()
    later(minutes=1)
    deliver()
    (call,) = receiver.calls
    assert call.verified(receiver.endpoint.secret)["type"] == "endpoint.test"
    assert (states(), fresh(receiver.endpoint).failures) == (["failed"], 0)


def test_the_address_is_checked_again_at_the_connection(listen, settings, monkeypatch):
    receiver = listen()
    settings.DIBS_PRIVATE_ENDPOINTS = False
    endpoints.send_test(receiver.endpoint)
    deliver()
    assert "plain HTTP" in last_error()
    # As for a name that led elsewhere when it was saved.
    monkeypatch.setattr(addresses, "refusal_of_url", lambda url: "")
    for host in ("127.0.0.1", "localhost"):
        Endpoint.objects.update(url=f"http://{host}:{receiver.server_port}/")
        endpoints.send_test(receiver.endpoint)
        deliver()
        assert "is a loopback address" in last_error()
    assert receiver.connections == 0


def endless(head, piece, pause=0.0):
    def write(stream):
        stream.write(head)
        for each in repeat(piece):
            stream.write(each)
            time.sleep(pause)

    return write


def test_no_redirect_is_followed_and_no_reply_is_long_or_slow(listen, monkeypatch):
    monkeypatch.setattr(wire, "BODY_SECONDS", 0.2)
    elsewhere = listen(register=False)
    answers = {
        "redirect": (307, {"Location": elsewhere.url}, b""),
        "flood": endless(b"HTTP/1.1 500 Oh\r\n\r\n", b"x" * 4096),
        "trickle": endless(b"HTTP/1.1 200 OK\r\n\r\n", b"x", 0.05),
        "garbage": lambda stream: stream.write(b"what?\r\n\r\n"),
        "cut": lambda stream: None,
    }
    for name, answer in answers.items():
        listen(lambda call, answer=answer: answer, name=name)
    endpoints.add(f"http://127.0.0.1:{refusing_port()}/secret", name="closed")
    make_events(1)
    deliver()
    attempts = {each.delivery.endpoint.name: each for each in DeliveryAttempt.objects.all()}
    assert {name: each.error for name, each in attempts.items()} == {
        "redirect": "It answered 307, a redirect, which Dibs does not follow.",
        "flood": "It answered 500.",
        "trickle": "",
        "garbage": "Its answer was not HTTP, or its headers were too long.",
        "cut": "It closed the connection without an answer.",
        "closed": "No connection: Connection refused.",
    }
    assert (attempts["flood"].reply, elsewhere.connections) == ("x" * 1000, 0)


def test_headers_that_never_end_time_out(listen, monkeypatch):
    monkeypatch.setattr(wire, "TIMEOUT_SECONDS", 0.3)
    listen(lambda call: endless(b"HTTP/1.1 200 OK\r\nX: ", b"x", 0.02))
    make_events(1)
    deliver()
    assert (last_error(), states()) == ("No answer came in 0.3 s.", ["queued"])


def test_an_untrusted_certificate_is_refused(listen, tmp_path):
    receiver = listen(certificate=self_signed(tmp_path))
    make_events(1)
    deliver()
    assert last_error().startswith("Its certificate was refused: self")
    assert receiver.calls == []
