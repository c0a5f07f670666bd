"""A code that anybody may have seen as someone's is given again only by a restock."""

from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection

from pools.actions.releasing import end_claims
from pools.admin.display import page_of
from pools.audit import audit
from pools.books import open_books
from pools.claiming import collect
from pools.errors import Refusal
from pools.exports.files import unused_codes_csv
from pools.locks import NAMELESS, lock_holders
from pools.models import Code, LongAction, Pool
from pools.operating import release, replace_code
from pools.stock import Restocked, restock, withdraw_unused
from tests.config.accounts import read, told
from tests.pools.admin.conftest import ann as ann
from tests.pools.admin.pages import download, listed, operate, under
from tests.pools.rig import ACTOR, ask, claims_of, counts, fresh, make_pool, pay, standing

KEY = "KEY-7731"


@pytest.fixture
def claim(ann):
    """Won by someone whom the bot cannot write to."""
    return ask(make_pool(codes=[KEY], waitlist=True), 1).claim


def on_all(client, model, name, rows):
    chosen = " ".join(f"{row.pk}:0" for row in rows)
    return told(client.post(f"/admin/pools/{model}/do/{name}/", {"rows": chosen}))


def reveal_by_button(client, claim):
    operate(client, claim, "reveal")
    pages = (page_of(claim), page_of(claim.holder), page_of(claim.code), "/admin/pools/claim/")
    return all(KEY in read(client, path) for path in pages)


@pytest.mark.parametrize(
    "look",
    [
        reveal_by_button,
        lambda client, claim: KEY in download(client, claim.pool, "claims.csv"),
        lambda client, claim: KEY in download(client, claim.pool, "claims.json"),
        lambda client, claim: listed(client, "claim", q=KEY) == [claim],
        lambda client, claim: listed(client, "holder", q=KEY) == [claim.holder],
        lambda client, claim: listed(client, "code", q=KEY) == [claim.code],
    ],
)
def test_a_code_that_an_operator_has_seen_is_not_given_again(ann, claim, look):
    ask(claim.pool, 2)
    assert look(ann, claim)
    assert fresh(claim).collected_at is None
    release(claim, ACTOR)
    assert (fresh(claim.code).state, standing(claim.pool)) == ("retired", {2: "waiting"})


def test_browsing_shows_no_uncollected_code_so_it_returns_to_stock(ann, vic, claim):
    lists = [f"/admin/pools/{model}/" for model in ("claim", "code", "holder", "event")]
    for path in [*lists, *map(page_of, (claim, claim.holder, claim.code, claim.pool))]:
        assert KEY not in read(ann, path)
    assert ann.get("/admin/pools/code/", {"value__startswith": "KEY"}).status_code == 400
    assert KEY not in download(vic, claim.pool, "claims.csv")
    assert vic.post(under(claim, "do/reveal/")).status_code == 403
    assert listed(vic, "claim", q=KEY) == []
    release(claim, ACTOR)
    assert ask(claim.pool, 2).claim.code.value == KEY


def test_codes_from_before_they_were_marked_count_as_seen(claim):
    abandoned = make_pool(slug="abandoned")
    ask(abandoned, 1)
    Pool.objects.filter(pk=abandoned.pk).update(called_off_at=claim.claimed_at)
    abandoned.events.create(kind="called_off", actor=ACTOR)
    migration = import_module("pools.migrations.0006_seen_codes_and_unfinished_call_offs")
    for operation in migration.Migration.operations:
        operation.code(apps, SimpleNamespace(connection=connection))
    release(claim, ACTOR)
    assert fresh(claim.code).state == "retired"
    assert list(LongAction.objects.running().values_list("pool", "total")) == [(abandoned.pk, 1)]


def test_a_restocked_code_goes_to_the_waitlist_and_the_ledger_says_who_did_it(ann, claim):
    code, waiting = claim.code, ask(claim.pool, 2).claim
    assert operate(ann, code, "restock") == "Only a retired code can be restocked."
    collect([claim])
    release(claim, ACTOR)
    assert operate(ann, code, "restock") == "Codes restocked: 1 of 1."
    assert (fresh(waiting).code, fresh(claim).code, counts(claim.pool)) == (code, None, (1, 0))
    event = code.events.get()
    assert (event.kind, event.actor, event.holder) == ("restocked", "admin:ann", claim.holder)
    assert KEY not in read(ann, page_of(claim.holder)) + read(ann, page_of(code))


def test_a_replaced_code_can_be_restocked_and_withdrawn_again(ann):
    pool = make_pool(codes=["A", "B"])
    replace_code(ask(pool, 1).claim, ACTOR)
    assert restock(pool, ["A", "B", "C"], ACTOR) == Restocked(1, 2)
    assert (counts(pool), audit()) == ((2, 1), [])
    assert (withdraw_unused(pool, ACTOR), counts(pool)) == (1, (1, 0))


def test_the_audit_notices_a_seen_code_that_is_back_without_a_restock(db):
    pool = make_pool(codes=["A", "B"])
    replace_code(ask(pool, 1).claim, ACTOR)
    Code.objects.filter(value="A").update(state="stock", seen_at=pool.created_at)
    assert {
        "drop: 1 codes are in stock although they have been shown as someone's",
        "drop: 1 replaced codes are in use although nobody has restocked them",
    } <= set(audit())


def test_the_export_of_unused_codes_is_what_a_withdrawal_removes(ann):
    pool = make_pool(codes=["A", "B", "C", "D"], price_stars=5)
    first, second = claims_of(pool, 1, 2)
    assert "".join(unused_codes_csv(pool)).split()[1:] == ["C", "D"]
    assert withdraw_unused(pool, ACTOR) == 2
    assert [pay(first).claim.code.value, pay(second, "b").claim.code.value] == ["A", "B"]


def test_releasing_two_winners_and_two_waiting_puts_both_keys_back(ann):
    pool = make_pool(codes=["A", "B"], waitlist=True)
    claims = claims_of(pool, 1, 2, 3, 4)
    assert len(listed(ann, "claim")) == 4
    assert on_all(ann, "claim", "release", claims) == "Release: done for 4 of 4."
    assert (counts(pool), pool.events.filter(kind="granted").count()) == ((2, 2), 2)
    assert "4 left unchanged" in on_all(ann, "claim", "release", claims)


def test_the_list_shows_places_in_line(ann):
    pool = make_pool(waitlist=True)
    last = claims_of(pool, 1, 2, 3)[-1]
    operate(ann, last, "move_to_head")
    assert [claim.place for claim in listed(ann, "claim")] == [1, 2, None]
    assert "2nd&nbsp;in&nbsp;line" in read(ann, "/admin/pools/claim/")
    assert "1st&nbsp;in&nbsp;line" in read(ann, page_of(last))


def asked_about(client, model, action, rows):
    chosen = {"action": action, "_selected_action": [row.pk for row in rows]}
    return client.post(f"/admin/pools/{model}/", chosen).text


def test_a_release_says_beforehand_which_codes_it_retires(ann):
    pool = make_pool(codes=["A", "B", "C", "D"])
    collected, *exported = claims_of(pool, 1, 2, 3)
    collect([collected])
    download(ann, pool, "claims.csv")
    unseen = ask(pool, 4).claim
    page = asked_about(ann, "claim", "release", [collected, *exported, unseen])
    for words in ("be retired: 3.", "2 never reached the winner", "return to stock: 1."):
        assert words in page
    assert "will be retired" not in read(ann, under(unseen, "do/release/"))
    on_all(ann, "claim", "release", [collected, *exported, unseen])
    assert counts(pool) == (1, 1)


def test_restocking_asks_about_the_code_by_its_text_and_its_holder(ann, vic, claim):
    assert KEY not in read(ann, under(claim.code, "do/restock/"))
    collect([claim])
    release(claim, ACTOR)
    one = read(ann, under(claim.code, "do/restock/"))
    for page in (one, asked_about(ann, "code", "restock", [claim.code])):
        assert f"Back into stock: {KEY}." in page
        assert "The code of tg:1 in drop" in page
    assert KEY not in read(vic, page_of(claim.code))


@pytest.mark.sqlite
def test_over_a_thousand_codes_are_restocked_from_the_admin(ann):
    pool = make_pool(codes=[f"K{number}" for number in range(1200)])
    holders = lock_holders({f"user{number}": NAMELESS for number in range(1200)}).values()
    with open_books(pool.pk, ACTOR) as books:
        claims = [books.new_claim(holder) for holder in holders]
        for claim in claims:
            books.move(claim, "granted")
    end_claims([claim.pk for claim in claims], ACTOR, "operator")
    codes = list(pool.codes.all())
    assert (
        "and 1,190 more"
        in ann.post(
            "/admin/pools/code/",
            {"action": "restock", "select_across": "1", "_selected_action": [codes[0].pk]},
        ).text
    )
    assert on_all(ann, "code", "restock", codes) == "Codes restocked: 1,200 of 1,200."


def test_a_winner_whose_code_was_only_exported_may_claim_again(ann):
    pool = make_pool(codes=["A", "B", "C"])
    collected, exported = claims_of(pool, 1, 2)
    collect([collected])
    download(ann, pool, "claims.csv")
    on_all(ann, "claim", "release", [collected, exported])
    assert ask(pool, 1).refusal == Refusal.HAD_CODE
    assert ask(pool, 2).claim.code.value == "C"
