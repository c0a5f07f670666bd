"""Named prizes and rules for taking part, as the form, the flags and the API take them."""

import pytest
from django.core.exceptions import ValidationError
from django.core.management import CommandError

from pools.admin.display import page_of
from pools.lifecycle import change_pool, find_pool
from tests.events.conftest import run
from tests.pools.admin.pages import fields, submit
from tests.pools.api.caller import Caller
from tests.pools.rig import ACTOR, claims_of, fresh, make_pool

PRIZES = [{"name": "A console", "count": 1}, {"name": "Game key", "count": 10}]
RULES = ["challenge", "username"]
CLOSE = "2027-03-20T18:00"


def by_flags(ada):
    prizes = ["--prize", "1", "A console", "--prize", "10", "Game key"]
    rules = ["--entry-rule", "challenge", "--entry-rule", "username"]
    run("createpool", "gifts", "--draw", "--closes", CLOSE, "--invites", "3", *prizes, *rules)


def on_the_form(ada):
    typed = {"title": "Gifts", "slug": "gifts", "kind": "giveaway", "closes_at": CLOSE}
    prizes = "1 A console\r\n\r\n 10 x Game key"
    submit(ada, "/admin/pools/pool/add/", **typed, prizes=prizes, invites=3, entry_rules=RULES)


def through_the_api(ada):
    sent = {"prizes": PRIZES, "invites": 3, "entry_rules": RULES}
    made = Caller("site").create("gifts", is_draw=True, closes_at=CLOSE, **sent)
    assert sent.items() <= made.items()


@pytest.mark.parametrize("make", [by_flags, on_the_form, through_the_api])
def test_they_are_given(ada, make):
    make(ada)
    pool = find_pool("gifts")
    assert (pool.prizes, pool.invites, sorted(pool.entry_rules)) == (PRIZES, 3, RULES)
    assert pool.capacity == 11


def test_after_an_entry_a_rule_can_only_be_dropped_and_the_invitations_stay(ada):
    by_flags(ada)
    path = page_of(pool := find_pool("gifts"))
    assert fields(ada, path)["prizes"].strip().splitlines() == ["1 A console", "10 Game key"]
    assert submit(ada, path, entry_rules=[]).status_code == 302
    claims_of(pool, 1)
    for change in ({"entry_rules": ["premium"]}, {"invites": 4}):
        with pytest.raises(ValidationError) as refusal:
            change_pool(pool, ACTOR, **change)
        assert refusal.value.error_dict.keys() == change.keys()
    assert (fresh(pool).entry_rules, fresh(pool).prizes) == ([], PRIZES)


def test_a_prize_without_its_count_is_refused(ada):
    with pytest.raises(CommandError, match="--prize takes how many"):
        run("createpool", "gifts", "--draw", "--closes", CLOSE, "--prize", "Mug", "2")
    form = submit(ada, "/admin/pools/pool/add/", kind="giveaway", prizes="A mug")
    assert "Begin each line with how many" in form.text


def test_the_apis_claims_have_a_prize_and_chances(ada):
    by_flags(ada)
    claims_of(find_pool("gifts"), 1, 2)
    claims_of(make_pool(), 1)
    api = Caller("site")
    for slug, expected in (("gifts", [(None, 1)] * 2), ("drop", [(None, None)])):
        listed = api.get(f"pools/{slug}/claims/").json()["results"]
        assert [(each["prize"], each["chances"]) for each in listed] == expected
