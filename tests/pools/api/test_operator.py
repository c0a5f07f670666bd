from pools.actions import running
from pools.models import Holder
from tests.pools.api.caller import error_of


def test_a_grant_passes_a_pause_and_a_price_but_not_the_capacity(api, reader):
    api.create(codes=["A"], price_stars=5, paused=True)
    ann, route = {"holder": "ann"}, "pools/seats/grants/"
    first, again = api.post(route, ann), api.post(route, ann)
    assert (first.status_code, again.status_code, again.json()) == (201, 200, first.json())
    assert (first.json()["state"], first.json()["code"]) == ("granted", "A")
    assert "No slot" in error_of(api.post(route, {"holder": "bob"}), 409, "refused")["message"]
    error_of(api.post(route, {"holder": "tg:01"}), 400, "invalid")
    error_of(reader.post(route, ann), 403, "read_only")


def test_a_call_off_is_accepted_once_and_can_be_followed(api, reader):
    api.create(capacity=2)
    api.claim("ann")
    first, again = api.post("pools/seats/call-off/"), api.post("pools/seats/call-off/")
    assert (first.status_code, again.json()["id"]) == (202, first.json()["id"])
    assert api.pool()["state"] == "called_off"
    error_of(api.claim("bob"), 409, "called_off")
    error_of(api.change(paused=False), 409, "refused")
    running.work_a_while()
    action = reader.get(f"actions/{first.json()['id']}/").json()
    assert [action[name] for name in ("state", "pool", "done")] == ["done", "seats", 1]
    error_of(reader.get("actions/999999/"), 404, "not_found")


def test_a_small_erasure_needs_no_worker(api, django_capture_on_commit_callbacks):
    Holder.objects.create(key="tg:7", name="Ann")
    with django_capture_on_commit_callbacks(execute=True):
        action = api.post("erasures/", {"holder": "tg:7"}).json()
    assert api.get(f"actions/{action['id']}/").json()["state"] == "done"
    error_of(api.post("erasures/", {"holder": "tg:8"}), 404, "not_found")
    assert Holder.objects.get().is_erased


def test_a_code_that_the_api_showed_comes_back_only_by_a_restock(api):
    api.create(codes=["A"])
    api.release(api.claim("ann").json())
    error_of(api.claim("bob"), 409, "sold_out")
    answer = api.post("pools/seats/restock/", {"codes": ["A", "B"]})
    assert answer.json() == {"restocked": 1, "skipped": 1}
    assert api.claim("bob").json()["code"] == "A"
