import json

from django.contrib.admin.models import LogEntry
from django.contrib.messages import get_messages
from django.test import Client

from pools.admin.display import page_of
from pools.kit import operations
from pools.models import Holder, Payment
from tests.config.accounts import account, read, told
from tests.pools.admin.pages import Fields, download, listed, operate, submit, under
from tests.pools.rig import claims_of, counts, fresh, holder, make_pool, pay, standing

CLAIMS = "/admin/pools/claim/"


def test_pause_and_resume_are_recorded_with_who_did_them(ann):
    pool = make_pool()
    operate(ann, pool, "pause")
    assert fresh(pool).paused
    assert ">Resume</button>" in read(ann, page_of(pool))
    operate(ann, pool, "resume")
    assert not fresh(pool).paused
    assert pool.events.last().actor == "admin:ann"
    history = [(e.user.username, e.change_message[:5]) for e in LogEntry.objects.order_by("pk")]
    assert history == [("ann", "Pause"), ("ann", "Resum")]


def test_an_operation_needs_a_post_with_the_csrf_token(ann):
    pool = make_pool()
    strict = Client(enforce_csrf_checks=True)
    strict.force_login(account("bea", "Operator"))
    assert strict.post(under(pool, "do/pause/")).status_code == 403
    assert ann.get(under(pool, "do/pause/")).status_code == 405
    assert "This cannot be undone." in read(ann, under(pool, "do/call_off/"))
    assert ann.post(under(pool, "do/save_model/")).status_code == 404
    assert not fresh(pool).paused


def test_an_operation_leads_back_only_within_the_site(ann):
    pool = make_pool()
    assert ann.post(under(pool, "do/pause/"), {"next": CLAIMS}).url == CLAIMS
    assert ann.post(under(pool, "do/pause/"), {"next": "//example.com/"}).url == page_of(pool)


def test_withdrawing_leaves_the_codes_that_people_have(ann):
    pool = make_pool(codes=["A", "B", "C"])
    claims_of(pool, 1)
    assert download(ann, pool, "unused-codes.csv").split() == ["\ufeffcode", "B", "C"]
    assert operate(ann, pool, "withdraw") == "Codes withdrawn: 2."
    assert counts(pool) == (1, 0)


def test_calling_off_ends_every_claim_and_refunds(ann):
    pool = make_pool(price_stars=5, waitlist=True)
    payment = pay(claims_of(pool, 1, 2)[0])
    assert "Claims ended: 2." in operate(ann, pool, "call_off")
    assert (standing(pool), fresh(payment).state) == ({}, "refund_owed")


def test_the_one_moved_up_gets_a_released_slot(ann):
    pool = make_pool(waitlist=True)
    winner, second, third = claims_of(pool, 1, 2, 3)
    operate(ann, third, "move_to_head")
    assert listed(ann, "claim", state__exact="waiting") == [third, second]
    operate(ann, winner, "release")
    assert standing(pool) == {2: "waiting", 3: "granted"}
    assert operate(ann, winner, "release") == "The claim has already ended."
    assert LogEntry.objects.count() == 2


def test_a_double_click_replaces_a_code_once(ann):
    (claim,) = claims_of(make_pool(codes=["A", "B", "C"]), 1)
    shown = {"code_id": claim.code_id}
    assert f"replace_code/?code_id={claim.code_id}" in read(ann, page_of(claim))
    operate(ann, claim, "replace_code", **shown)
    assert "already been replaced" in operate(ann, claim, "replace_code", **shown)
    assert ann.post(under(claim, "do/replace_code/")).status_code == 400
    assert fresh(claim).code.value == "B"


def test_a_refund_by_claim_or_by_payment_moves_the_totals(ann):
    pool = make_pool(4, price_stars=50)
    *holds, unpaid = claims_of(pool, 1, 2, 3, 4)
    payments = [pay(hold, f"charge {hold.pk}") for hold in holds]
    assert "Only a granted slot" in operate(ann, unpaid, "refund")
    operate(ann, holds[0], "refund")
    operate(ann, payments[1], "refund")
    assert "Only a payment that is kept" in operate(ann, payments[0], "refund")
    assert standing(pool) == {3: "granted", 4: "held"}
    totals = ann.get("/admin/pools/payment/").context["totals"]
    assert [(total["sum"], total["count"]) for total in totals] == [("50 ★", 1), ("100 ★", 2)]
    assert listed(ann, "payment", q=payments[2].charge_id) == [Payment.objects.get(state="kept")]


def ask_to_release_all(client, claim):
    chosen = {"action": "release", "select_across": 1, "index": 0, "_selected_action": claim.pk}
    return client.post(CLAIMS, chosen)


def test_a_bulk_action_asks_first_and_spares_rows_that_came_later(ann):
    pool = make_pool(5)
    first, _, _ = claims_of(pool, 1, 2, 3)
    asked = ask_to_release_all(ann, first)
    assert "Release: 3 claims" in asked.text
    assert len(standing(pool)) == 3
    claims_of(pool, 4)
    operate(ann, first, "release")
    done = ann.post(asked.context["action"], Fields(asked.text).values)
    assert [str(message) for message in get_messages(done.wsgi_request)][-2:] == [
        "1 left unchanged. The claim has already ended.",
        "Release: done for 2 of 2.",
    ]
    assert standing(pool) == {4: "granted"}


def test_a_bulk_action_on_too_many_rows_is_refused(ann, monkeypatch):
    monkeypatch.setattr(operations, "MAX_ROWS", 1)
    first, _ = claims_of(make_pool(2), 1, 2)
    assert told(ask_to_release_all(ann, first)) == "Choose at most 1 rows at a time."


def test_a_grant_passes_a_pause_but_not_the_capacity(ann):
    pool = make_pool(paused=True)
    operate(ann, holder(1), "grant", pool=pool.pk)
    assert "No slot is left." in submit(ann, under(holder(2), "do/grant/"), pool=pool.pk).text
    assert standing(pool) == {1: "granted"}


def test_ban_and_unban(ann):
    pool = make_pool(0, waitlist=True)
    claims_of(pool, 1)
    operate(ann, holder(1), "ban")
    assert (holder(1).banned, standing(pool)) == (True, {})
    operate(ann, holder(1), "unban")
    assert not holder(1).banned


def test_ids_and_names_are_exact_in_the_list_and_the_exports(ann):
    pool = make_pool(2)
    for claim, name in zip(claims_of(pool, 7123456789, 2), ["Жанна", "=1+1"], strict=True):
        Holder.objects.filter(pk=claim.holder_id).update(name=name)
    assert "tg:7123456789" in read(ann, "/admin/pools/holder/")
    sheet = download(ann, pool, "claims.csv")
    assert sheet.startswith("\ufeffid,")
    assert ",tg:7123456789,Жанна," in sheet
    assert ',"=""=1+1""",' in sheet
    rows = json.loads(download(ann, pool, "claims.json"))
    assert [(r["holder"], r["name"]) for r in rows] == [
        ("tg:7123456789", "Жанна"),
        ("tg:2", "=1+1"),
    ]
    assert LogEntry.objects.filter(change_message="Exported claims.csv.").exists()
