"""Endpoints in the commands, the API and the admin, and in erasure, pruning and a restore."""

import io
import re

import pytest
from django.contrib.auth.models import Permission, User
from django.core.management import CommandError, call_command
from django.utils import timezone

from config.deployment import pruning
from pools import operating
from pools.feed.models import FeedHead, FeedRun
from pools.models import Event
from pools.webhooks import endpoints
from pools.webhooks.models import Delivery, DeliveryAttempt, Endpoint
from tests.config.accounts import logged_in, read
from tests.pools.api.caller import error_of
from tests.pools.rig import ACTOR, ask, claims_of, fresh, holder, make_pool
from tests.webhooks.rig import deliver, follow

pytestmark = pytest.mark.usefixtures("audited")

ADMIN = "/admin/pools/endpoint/"


def run(*arguments):
    call_command(*map(str, arguments), stdout=(out := io.StringIO()), stderr=io.StringIO())
    return out.getvalue()


def test_the_commands(listen):
    receiver, pool = listen(register=False), make_pool(codes=["A"])
    flags = ["--name=shop", "--type=claim.granted", "--pool=DROP", "--with-codes"]
    secret = run("addendpoint", receiver.url, *flags).splitlines()[-1]
    pk = Endpoint.objects.get().pk
    ask(pool, 1)
    assert run("endpoints", "pause", pk) == f"{pk}  shop: paused, 1 waiting, 0 failed.\n"
    run("endpoints", "resume", pk)
    deliver()
    assert receiver.calls[0].verified(secret)["data"]["code"] == "A"
    secret = run("endpoints", "rotate", pk).splitlines()[-1]
    run("endpoints", "test", pk)
    deliver()
    assert receiver.calls[1].verified(secret)["type"] == "endpoint.test"
    run("endpoints", "remove", pk)
    assert run("endpoints") == "There is no endpoint.\n"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["http://127.0.0.1/"], "DIBS_PRIVATE_ENDPOINTS=true"),
        (["https://inside.example/"], "127.0.0.1 is a loopback address"),
        (["https://a.example/", "--type=won"], "won is not one of claim."),
        (["https://a.example/", "--pool=nope"], "nope"),
        (["https://a.example/", "--name=a\tb"], "control characters"),
    ],
)
def test_addendpoint_refuses(names, arguments, words):
    names["inside.example"] = ["127.0.0.1"]
    with pytest.raises(CommandError, match=words):
        run("addendpoint", *arguments)
    assert not Endpoint.objects.exists()


def test_the_api(listen, api, reader):
    receiver = listen(lambda call: (500, {}, b"not for A-1"), register=False)
    pool = make_pool()
    body = {"url": receiver.url, "types": ["claim.granted"], "pools": ["drop"]}
    made = api.post("endpoints/", body).json()
    route = f"endpoints/{made['id']}/"
    ask(pool, 1)
    deliver()
    (delivery,) = api.get(f"{route}deliveries/", state="queued").json()["results"]
    assert delivery["uid"] == receiver.calls[0].verified(made["secret"])["data"]["uid"]
    assert delivery["attempts"][0]["reply"] == "not for A-1"
    seen = reader.get("endpoints/").content + reader.get(f"{route}deliveries/").content
    assert not re.search(rb"whsec_|/hook|A-1", seen)
    assert api.get(route).json().items() >= {**body, "waiting": 1}.items()

    receiver.answer = lambda call: 204
    one = f"deliveries/{delivery['id']}/"
    assert api.send("PATCH", one, {"state": "dismissed"}).json()["state"] == "dismissed"
    api.send("PATCH", one, {"state": "queued"})
    assert api.send("PATCH", route, {"paused": True, "pools": []}).json()["state"] == "paused"
    secret = api.post(f"{route}rotate/", {"overlap_hours": 0}).json()["secret"]
    test = api.post(f"{route}test/").json()
    deliver()
    assert api.get(f"deliveries/{test['id']}/").json()["state"] == "delivered"
    api.send("PATCH", route, {"paused": False})
    deliver()
    assert api.post(f"{route}replay/", {"since": "2020-01-01T00:00"}).status_code == 202
    deliver()
    assert receiver.types == ["endpoint.test", "claim.granted", "claim.granted"]
    assert all(call.verified(secret) for call in receiver.accepted)
    error_of(api.send("PATCH", one, {"state": "dismissed"}), 409, "refused")

    assert api.send("DELETE", route).json()["state"] == "removed"
    error_of(api.get(route), 404, "not_found")
    error_of(api.get(one), 404, "not_found")


def test_the_api_refuses(api, names, monkeypatch):
    names["inside.example"] = ["127.0.0.1"]
    good = {"url": "https://a.example/"}
    for bad in ({"url": "https://inside.example/"}, {"types": ["won"]}, {"pools": ["nope"]}):
        assert error_of(api.post("endpoints/", good | bad), 400, "invalid")["fields"]
    route = f"endpoints/{api.post('endpoints/', good).json()['id']}/"
    error_of(api.send("PATCH", route, {"url": "https://inside.example/"}), 400, "invalid")
    monkeypatch.setattr(endpoints, "MAX_ENDPOINTS", 1)
    error_of(api.post("endpoints/", good), 409, "refused")


def test_the_admin(listen):
    operator, receiver, pool = logged_in("olga", "Operator"), listen(register=False), make_pool()
    refused = operator.post(f"{ADMIN}add/", {"url": "example.com", "name": "a\tb"})
    assert "Give a whole address" in refused.text
    assert "no control characters" in refused.text
    added = operator.post(f"{ADMIN}add/", {"url": receiver.url, "pools": [pool.pk]})
    endpoint = Endpoint.objects.get()
    assert endpoint.secret in added.text

    def press(name, **values):
        return operator.post(f"{ADMIN}{endpoint.pk}/do/{name}/", values, follow=True)

    receiver.answer = lambda call: (401, {}, b"<b>who?</b>")
    page = press("test").request["PATH_INFO"]
    deliver()
    assert "It answered 401." in read(operator, page)
    assert "&lt;b&gt;who?" in read(operator, page)
    ask(pool, 1)
    deliver()
    assert "No success since" in read(operator, f"{ADMIN}{endpoint.pk}/change/")
    assert "will be sent again" in press("replay").text
    deliver()
    receiver.answer = lambda call: 204
    press("retry")
    deliver()
    assert "None of its events has failed" in press("replay").text
    rotated = press("rotate", overlap_hours=1)
    assert fresh(endpoint).secret in rotated.text
    press("replay", since="2020-01-01T00:00")
    deliver()
    assert receiver.types == ["pool.created", "claim.granted", "claim.granted"]
    assert "The endpoint is removed" in press("remove").text
    assert operator.get(page).status_code == 302


def test_an_edit_saves_only_what_was_edited(listen):
    pool = make_pool()
    endpoint = listen(pools=[pool], types=["claim.granted", "claim.held"]).endpoint
    operator, path = logged_in("olga", "Operator"), f"{ADMIN}{endpoint.pk}/do/edit/"
    form = {"url": endpoint.url, "types": endpoint.types, "pools": [pool.pk], "name": "Mine"}
    for name, value in re.findall(r'name="(initial-\w+)" value="([^"]*)"', read(operator, path)):
        form.setdefault(name, []).append(value)
    endpoints.change(endpoint, pools=[], types=["pool.created"])
    assert "Changed: name." in operator.post(path, form, follow=True).text
    now = fresh(endpoint)
    assert (now.name, now.types, now.pools.count()) == ("Mine", ["pool.created"], 0)


def test_secrets_and_codes_need_their_permissions(listen):
    endpoint = listen(with_codes=True).endpoint
    viewer = logged_in("vic", "Viewer")
    assert "/hook" not in read(viewer, f"{ADMIN}{endpoint.pk}/change/")
    assert viewer.get(f"{ADMIN}{endpoint.pk}/secret/").status_code == 403
    assert viewer.get(f"{ADMIN}?secret__startswith=whsec_").status_code == 400

    allowed = Permission.objects.filter(codename__in=["add_endpoint", "change_endpoint"])
    User.objects.get(username="vic").user_permissions.set(allowed)
    theirs = {"url": "https://a.example/", "with_codes": "on"}
    for path in (f"{ADMIN}add/", f"{ADMIN}{endpoint.pk}/do/edit/"):
        assert "you may not see them" in viewer.post(path, theirs).text
    assert Endpoint.objects.get().url == endpoint.url


def test_erasure_blanks_the_replies_about_a_person(listen):
    pool = make_pool(2)
    listen(lambda call: (409, {}, call.data["holder"].encode()))
    claims_of(pool, 1, 2)
    deliver()
    operating.erase(holder(1), ACTOR)
    assert sorted(DeliveryAttempt.objects.values_list("reply", flat=True)) == ["", "tg:2"]


@pytest.mark.both
def test_pruning_keeps_what_has_not_arrived(listen, later):
    kept, removed = listen().endpoint, listen().endpoint
    claims_of(make_pool(2), 1, 2)
    deliver()
    _, failed, queued = kept.deliveries.order_by("pk").values_list("pk", flat=True)
    Delivery.objects.filter(pk=failed).update(state="failed")
    endpoints.replay(kept, Delivery.objects.filter(pk=queued))
    endpoints.rotate(kept)
    endpoints.remove(removed)
    assert pruning.prune()["webhook deliveries"] == 3
    later(days=91)
    assert pruning.prune()["webhook deliveries"] == 1
    assert set(Delivery.objects.values_list("pk", flat=True)) == {failed, queued}
    assert Endpoint.objects.get().old_secret == ""


@pytest.mark.both
def test_after_a_restore_a_cursor_and_a_receivers_ids_stay_good(listen, later, settings):
    settings.TELEGRAM_BOT_TOKEN = ""
    receiver = listen()
    make_pool(closes_at=timezone.now())
    deliver()
    backup = [*FeedHead.objects.all(), *FeedRun.objects.all()]
    lost = Event.objects.bulk_create(Event(kind="banned") for _ in range(3))
    forgotten, cursor = follow(follow()[1] - 3)
    Event.objects.filter(kind="banned").delete()
    for row in backup:
        row.save()

    later(minutes=1)
    assert f"The webhook to {receiver.endpoint} is paused" in run("afterrestore")
    Event.objects.create(pk=lost[0].pk, kind="unbanned")
    deliver()
    assert receiver.types == ["pool.created"]
    (new,), _ = follow(cursor)
    assert (new["id"], new["uid"] != forgotten[0]["uid"]) == (forgotten[0]["id"], True)
    endpoints.resume(receiver.endpoint)
    deliver()
    assert receiver.types == ["pool.created", "holder.unbanned"]
