import json
import logging
import re
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.db import transaction
from django.utils import timezone

from bot.registration import own_username
from bot.telegram.updates import parse_update
from pools import operating
from pools.admin.display import page_of
from pools.audit import audit
from pools.exports.files import claims_csv
from pools.lifecycle import change_pool
from pools.links import issuing
from pools.links.models import PersonalLink
from pools.models import Claim, StoredAnswer
from tests.config.accounts import logged_in, read
from tests.pools.admin.pages import listed, operate
from tests.pools.api.caller import Caller, error_of
from tests.pools.rig import ACTOR, holder, make_pool
from tests.support.driver import buttons

CLUB = -1001234
REF = 'Zoë "17" <b>@example.com'


@pytest.fixture
def pool(dibs):
    own_username()
    return make_pool(5, title="Trial", personal_only=True)


def issue(api, ref=REF, once=None, **body):
    return api.post("pools/drop/links/", {"ref": ref, **body}, once=once)


@pytest.fixture
def link(api, pool):
    return issue(api, source="crm", once="first").json()


def opened(dibs, person, link):
    dibs.post(person.follow(link["url"], deliver=False))
    dibs.drain()
    return person.messages[-1]["text"]


def refs():
    return list(Claim.objects.order_by("pk").values_list("holder__key", "ref"))


def test_a_link_admits_its_first_user_and_tells_who_that_was(dibs, api, link, ann, bob, caplog):
    caplog.set_level(logging.INFO)
    assert re.fullmatch(r"[a-z0-9-]{49,64}", link["start"])
    assert "You got it" in opened(dibs, ann, link)
    assert "used by someone else" in opened(dibs, bob, link)
    assert "already yours" in opened(dibs, ann, link)
    (claim,) = api.get("pools/drop/claims/", ref=REF).json()["results"]
    assert (claim["holder"], claim["ref"], claim["source"]) == ("tg:1", REF, "crm")
    again = issue(api)
    assert (again.status_code, again.json()) == (200, link | {"status": "used", "holder": "tg:1"})
    assert link["start"] not in caplog.text


def test_a_crowd_in_one_batch_gets_one_claim_from_it(dibs, link):
    updates = [dibs.telegram.person(n).follow(link["url"], deliver=False) for n in range(1, 6)]
    dibs.intake.submit_together([parse_update(json.dumps(each).encode()) for each in updates])
    assert refs() == [("tg:1", REF)]


@pytest.mark.parametrize("personal_only", [True, False])
def test_after_a_cancel_it_still_serves_its_user_alone(dibs, pool, link, ann, bob, personal_only):
    change_pool(pool, ACTOR, personal_only=personal_only)
    opened(dibs, ann, link)
    (ending,) = dibs.say(ann, "/cancel drop")
    assert "used by someone else" in opened(dibs, bob, link)
    dibs.press(ann, buttons(ending)["Claim again"])
    assert refs() == [("tg:1", REF)] * 2


def test_no_other_way_leads_into_such_a_pool(dibs, api, pool, link, ann):
    for text in ("/start drop", "/claim drop", "/start drop--crm", "/start drop--" + "a" * 44):
        assert "needs a personal link" in dibs.say(ann, text)[0]["text"]
    assert "needs a personal link" in dibs.press(ann, "claim:drop", ann.messages[-1])["text"]
    altered = link["start"][:-1] + ("0" if link["start"][-1] != "0" else "1")
    assert "not valid" in dibs.say(ann, f"/start {altered}")[0]["text"]
    assert "Nothing is on" in dibs.say(ann, "/pools")[0]["text"]
    error_of(api.claim("a", "drop"), 409, "needs_link")
    assert not Claim.objects.exists()
    assert operating.grant(pool, "tg:1", ACTOR).state == "granted"


def test_a_refusal_does_not_use_the_link_up(dibs, pool, link, ann):
    dibs.telegram.add_chat(CLUB, username="theclub")
    change_pool(pool, ACTOR, required_chat=str(CLUB))
    assert "Join" in opened(dibs, ann, link)
    assert PersonalLink.objects.get().holder is None
    ann.join(CLUB, deliver=False)
    dibs.press(ann, buttons(ann.messages[-1])["Try again"])
    assert refs() == [("tg:1", REF)]


def test_it_expires_and_can_be_given_more_time(dibs, api, pool, link, ann, time_machine):
    soon = timezone.now() + timedelta(hours=1)
    issue(api, expires_at=soon.isoformat())
    time_machine.move_to(soon)
    assert "has expired" in opened(dibs, ann, link)
    assert api.get("pools/drop/links/", ref=REF).json()["results"][0]["status"] == "expired"
    assert issue(api, expires_at=None).json() == link
    assert "You got it" in opened(dibs, ann, link)


def test_a_time_without_an_offset_is_on_the_pools_clock(api, pool):
    change_pool(pool, ACTOR, time_zone="Asia/Tokyo")
    assert issue(api, expires_at="2099-01-01T09:00").json()["expires_at"] == "2099-01-01T00:00:00Z"


def test_revoking(dibs, api, link, ann):
    assert api.post(f"links/{link['id']}/revoke/").status_code == 204
    assert "not valid" in opened(dibs, ann, link)
    new = issue(api).json()
    assert "You got it" in opened(dibs, ann, new)
    for _ in range(2):
        assert api.post(f"links/{new['id']}/revoke/", once="again").status_code == 204
    assert "already yours" in opened(dibs, ann, new)
    operating.release(Claim.objects.get(), ACTOR)
    assert "has expired" in dibs.say(ann, "/claim drop")[-1]["text"]


def test_pruning_takes_only_links_that_expired_unused_long_ago(dibs, api, link, ann, time_machine):
    opened(dibs, ann, link)
    for ref, days in [(REF, 1), ("old", 1), ("recent", 20)]:
        issue(api, ref, expires_at=(timezone.now() + timedelta(days=days)).isoformat())
    issue(api, "for ever")
    time_machine.move_to(timezone.now() + timedelta(days=32))
    call_command("prune")
    assert set(PersonalLink.objects.values_list("ref", flat=True)) == {REF, "recent", "for ever"}


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *[("ref", bad) for bad in ("", 17, "a\nb", "x" * 201, None)],
        *[("source", bad) for bad in ("a b", "-a", "x" * 62)],
        *[("expires_at", bad) for bad in ("2001-01-01T00:00Z", "soon", "9999-12-31T23:59-12:00")],
    ],
)
def test_bad_input_is_named(api, pool, field, value):
    response = api.post("pools/drop/links/", {"ref": "a", field: value})
    assert (response.status_code, list(response.json()["error"]["fields"])) == (400, [field])


def test_those_who_may_only_read_see_no_token(link, operator):
    reader, row = Caller("dashboard", read_only=True), PersonalLink.objects.get()
    assert reader.get("pools/drop/links/").json()["results"] == [
        link | {"start": None, "url": None}
    ]
    viewer = logged_in("vic", "Viewer")
    assert link["start"] not in read(viewer, page_of(row))
    assert viewer.get("/admin/pools/personallink/?token__startswith=dibs-a").status_code != 200
    assert link["url"] in read(operator, page_of(row))
    assert "<b>@" not in read(operator, page_of(row))


def test_erasure_forgets_the_ref_and_the_tag_and_leaves_the_link_used(dibs, api, link, ann, bob):
    opened(dibs, ann, link)
    other = issue(api, "someone else", source="crm", once="second").json()
    assert api.claim("tg:1", "drop", once="third").json()["ref"] == REF
    pool = Claim.objects.get().pool
    assert "example.com" in "".join(claims_csv(pool, with_codes=False))
    operating.erase(holder(1), ACTOR)
    kept = [
        *claims_csv(pool, with_codes=False),
        str(PersonalLink.objects.values().get(pk=link["id"])),
    ]
    kept += StoredAnswer.objects.exclude(idempotency_key="second").values_list("body", flat=True)
    assert [text for text in kept if "example.com" in text or "crm" in text] == []
    assert issue(api, "someone else", source="crm", once="second").json() == other
    assert "used by someone else" in opened(dibs, bob, link)


def test_the_admin_issues_finds_and_revokes(dibs, operator, pool, ann):
    assert "none is issued yet" in read(operator, page_of(pool))
    operate(operator, pool, "issue_link", ref="c-17", days=2)
    link = PersonalLink.objects.get()
    dibs.say(ann, f"/start {link.token}")
    assert "1 of 1 used" in read(operator, page_of(pool))
    assert listed(operator, "claim", q="c-17") == [Claim.objects.get()]
    unused, _ = issuing.issue(pool, "c-18")
    assert "admits nobody" in operate(operator, unused, "revoke")
    assert listed(operator, "personallink") == [link]


def test_the_command_issues_all_or_none(dibs, ann, capsys):
    call_command("createpool", "drop", "--capacity", "2", "--personal-only")
    for flags, why in [([], "only personal links"), (["--ref", "a", "--ref", ""], "ref: Use 1")]:
        with pytest.raises(CommandError, match=why):
            call_command("makelink", "drop", *flags)
    assert not PersonalLink.objects.exists()
    capsys.readouterr()
    call_command("makelink", "drop", "--ref", "a", "--ref", "b", "--expires", "2099-01-01")
    opened(dibs, ann, {"url": capsys.readouterr().out.split()[1]})
    assert refs() == [("tg:1", "b")]


def test_the_audit_finds_a_ref_that_is_not_its_holders(dibs, link, ann):
    opened(dibs, ann, link)
    with transaction.atomic():
        PersonalLink.objects.update(holder=holder(2))
        assert audit() == [
            "drop: 1 claims have a ref whose link is not their holder's",
            "drop: 1 personal links are used up without a claim",
        ]
        transaction.set_rollback(True)
