import pytest

from pools import operating
from pools.models import Claim
from tests.pools.rig import ACTOR, make_pool


@pytest.mark.both
@pytest.mark.parametrize("released_first", [True, False])
def test_after_a_stranger_has_used_a_link_its_owner_gets_a_new_one(
    dibs, audited, api, ann, bob, released_first
):
    make_pool(5, personal_only=True)
    old = api.post("pools/drop/links/", {"ref": "ann"}).json()
    dibs.say(bob, f"/start {old['start']}")
    api.post(f"links/{old['id']}/revoke/")
    if released_first:
        operating.release(Claim.objects.get(), ACTOR)
    new = api.post("pools/drop/links/", {"ref": "ann", "expires_at": None})
    assert (new.status_code, new.json()["status"]) == (201, "unused")
    operating.release(Claim.objects.get(), ACTOR)

    for person, text in ((bob, f"/start {old['start']}"), (bob, "/claim drop")):
        dibs.say(person, text)
    dibs.say(ann, f"/start {old['start']}")
    assert not Claim.objects.filter(state="granted").exists()
    dibs.say(ann, f"/start {new.json()['start']}")
    assert Claim.objects.get(state="granted", ref="ann").holder.key == "tg:1"
    assert api.post("pools/drop/links/", {"ref": "ann"}).json()["id"] == new.json()["id"]
    listed = api.get("pools/drop/links/", ref="ann").json()["results"]
    assert [bool(link["revoked_at"]) for link in listed] == [True, False]
