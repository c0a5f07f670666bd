"""The API can announce, broadcast, ban, copy, and list a holder's claims."""

from datetime import timedelta

from django.utils import timezone

from tests.lineups.rig import lineup_of
from tests.pools.api.caller import error_of

CHANNEL = -1001


def test_announcing_posts_once(dibs, telegram, api):
    telegram.add_chat(CHANNEL)
    api.create(capacity=3, title="Front row"), lineup_of("talks", "ab")
    for route in ("pools/seats", "pools/seats", "lineups/talks"):
        assert api.post(f"{route}/announce/", {"chats": [str(CHANNEL)]}).status_code == 200
        dibs.drain()
    assert [post["text"].split("\n")[0] for post in telegram.messages(CHANNEL)] == [
        "Front row",
        "talks",
    ]
    refusal = api.post("pools/seats/announce/", {"chats": ["@nowhere_at_all"]})
    assert "nowhere_at_all" in error_of(refusal, 409, "refused")["message"]


def test_a_broadcast_is_sent_once_for_its_key(dibs, api, ann, bob):
    api.create(capacity=3)
    dibs.say(ann, "/claim seats"), dibs.say(bob, "/start")
    news = {"key": "doors", "text": "<b>Six</b>", "pool": "seats", "translations": {"de": "Sechs"}}
    answers = [api.post("broadcasts/", news) for _ in range(2)]
    assert [answer.status_code for answer in answers] == [201, 200]
    dibs.drain()
    assert [sum(m["text"] == "Six" for m in each.messages) for each in (ann, bob)] == [1, 0]
    route = f"broadcasts/{answers[0].json()['id']}/"
    assert api.get(route).json()["progress"]["sent"] == 1
    error_of(api.post("broadcasts/", {"key": "bad", "text": "<b>"}), 400, "invalid")


def test_a_scheduled_broadcast_can_be_cancelled_and_a_past_time_is_refused(dibs, api):
    def schedule(hours):
        at = (timezone.now() + timedelta(hours=hours)).isoformat()
        return api.post("broadcasts/", {"key": "later", "text": "Hi", "start_at": at})

    error_of(schedule(-1), 400, "invalid")
    route = f"broadcasts/{schedule(1).json()['id']}/"
    for state in ("paused", "running", "cancelled", "cancelled"):
        assert api.send("PATCH", route, {"state": state}).json()["state"] == state
    error_of(api.send("PATCH", route, {"state": "running"}), 409, "refused")


def test_banning_copying_and_a_holders_claims(audited, api, reader):
    api.create(capacity=1, waitlist=True, title="Front row")
    copy = api.post("pools/seats/copy/", {"slug": "again"})
    assert (copy.status_code, copy.json()["title"], copy.json()["waitlist"]) == (
        201,
        "Front row",
        True,
    )
    error_of(api.post("pools/seats/copy/", {"slug": "again"}), 400, "invalid")
    api.claim("first"), api.claim("shop/7"), api.claim("shop/7", "again")

    def states(**query):
        return [c["state"] for c in reader.get("holders/shop/7/claims/", **query).json()["results"]]

    assert (states(), states(state="waiting")) == (["waiting", "granted"], ["waiting"])
    assert api.post("holders/shop/7/ban/").json() == {"holder": "shop/7", "banned": True}
    assert states() == ["released", "granted"]
    error_of(api.claim("shop/7"), 409, "banned")
    assert not api.post("holders/shop/7/unban/").json()["banned"]
    assert api.claim("shop/7").status_code == 201
    assert reader.get("holders/nobody/claims/").json()["results"] == []
