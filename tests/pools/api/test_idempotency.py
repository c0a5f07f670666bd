from datetime import timedelta
from functools import partial

import pytest
from django.db import OperationalError
from django.utils import timezone

from pools import ledger
from pools.api import idempotency
from pools.models import Claim, Event, StoredAnswer
from tests.pools.api.caller import Caller, at_once, error_of


def test_every_write_replays_its_first_answer(api):
    def twice(method, route, body):
        first = api.send(method, route, body, once=f"{method} {route}")
        events = Event.objects.count()
        again = api.send(method, route, body, once=f"{method} {route}")
        assert first.status_code < 300
        assert (again.status_code, again.content) == (first.status_code, first.content)
        assert "Idempotent-Replayed" not in first
        assert again["Idempotent-Replayed"] == "true"
        assert Event.objects.count() == events
        return first.json()

    twice("POST", "pools/", {"slug": "seats"})
    twice("PATCH", "pools/seats/", {"title": "Жанна"})
    twice("POST", "pools/seats/codes/", {"codes": ["A"]})
    claim = twice("POST", "pools/seats/claims/", {"holder": "ann"})
    twice("POST", f"claims/{claim['id']}/release/", "")


def test_a_late_repeat_does_not_claim_again(api):
    api.create(capacity=1)
    claim = api.claim("ann", once="order-1").json()
    api.release(claim)
    assert api.claim("ann", once="order-1").json() == claim
    assert api.pool()["remaining"] == 1


def test_a_refusal_is_replayed_though_there_is_room_by_now(api):
    api.create(capacity=0)
    refused = api.claim("ann", once="order-1")
    api.change(capacity=1)
    again = api.claim("ann", once="order-1")
    error_of(again, 409, "sold_out")
    assert again.content == refused.content
    assert api.claim("ann", once="order-2").status_code == 201


def test_a_write_that_fails_halfway_stores_its_answer_and_none_of_its_work(api):
    api.create(capacity=1)
    api.claim("ann")
    for _ in range(2):
        response = api.send("PATCH", "pools/seats/", {"title": "New", "capacity": 0}, once="1")
        error_of(response, 409, "refused")
        error_of(api.post("pools/", {"slug": "seats"}, once="2"), 400, "invalid")
        error_of(api.post("pools/", {"\0": 1}, once="3"), 400, "invalid")
    assert api.pool()["title"] == "seats"
    assert StoredAnswer.objects.count() == 3


def test_the_same_key_with_another_body_or_route_is_refused(api):
    api.create(capacity=5)
    api.create("other", capacity=5)
    api.claim("ann", once="k")
    error_of(api.claim("bob", once="k"), 422, "key_reused")
    error_of(api.claim("ann", "other", once="k"), 422, "key_reused")
    assert Claim.objects.count() == 1


def test_spelling_the_same_request_otherwise_is_a_repeat(api):
    api.create()
    api.send("PATCH", "pools/seats/", '{"title":"A","capacity":2}', once="k")
    again = api.send("PATCH", "pools/SEATS/", '{ "capacity": 2, "title": "\\u0041" }', once="k")
    assert again["Idempotent-Replayed"] == "true"


def test_each_api_key_has_idempotency_keys_of_its_own(api):
    api.create(capacity=2)
    api.claim("ann", once="1")
    assert Caller("site").claim("bob", once="1").json()["holder"] == "bob"


@pytest.mark.parametrize("key", ["", "k" * 256, "caf\xe9", "a\tb"])
def test_a_bad_key_is_refused(api, key):
    error = error_of(api.post("pools/", {"slug": "a"}, once=key), 400, "invalid")
    assert list(error["fields"]) == ["Idempotency-Key"]


@pytest.mark.parametrize(
    ("failure", "status", "code"),
    [(OperationalError, 503, "unavailable"), (RuntimeError, 500, "server_error")],
)
@pytest.mark.parametrize("step", ["write", "answer"])
def test_a_failure_stores_nothing_so_the_repeat_works(
    api, monkeypatch, failure, status, code, step
):
    api.create(capacity=1)
    save = StoredAnswer.save

    def fail(*arguments, **options):
        raise failure("the cause")

    def fail_second_save(answer, **options):
        (fail if answer.pk else save)(answer, **options)

    with monkeypatch.context() as patch:
        if step == "write":
            patch.setattr(ledger, "append", lambda events: events and fail())
        else:
            patch.setattr(StoredAnswer, "save", fail_second_save)
        error_of(api.claim("ann", once="k"), status, code)

    assert not StoredAnswer.objects.exists()
    assert api.pool()["remaining"] == 1
    assert api.claim("ann", once="k").status_code == 201


def test_concurrent_repeats_wait_for_the_first_and_get_its_answer(transactional_db):
    api = Caller("shop")
    api.create(codes=["A", "B"])

    answers = at_once([partial(api.claim, "ann", once="k")] * 6)

    assert [answer.status_code for answer in answers] == [201] * 6
    assert len({answer.content for answer in answers}) == 1
    assert sum("Idempotent-Replayed" in answer for answer in answers) == 5


def test_of_concurrent_bodies_under_one_key_one_takes_effect(transactional_db):
    api = Caller("shop")
    api.create(capacity=9)
    answers = at_once([partial(api.claim, holder, once="k") for holder in "abcdef"])
    assert sorted(answer.status_code for answer in answers) == [201] + [422] * 5
    assert Claim.objects.count() == 1


def test_answers_are_kept_for_72_hours(api, monkeypatch):
    monkeypatch.setattr("pools.pruning.CHUNK", 2)
    for hours in (71, 73, 74, 75):
        api.post("pools/", {"slug": f"p{hours}"}, once=str(hours))
        then = timezone.now() - timedelta(hours=hours)
        StoredAnswer.objects.filter(idempotency_key=str(hours)).update(created_at=then)

    assert idempotency.prune() == 3
    assert StoredAnswer.objects.get().idempotency_key == "71"
