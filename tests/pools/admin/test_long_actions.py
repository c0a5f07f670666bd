import re

import pytest
from django.contrib.sessions.models import Session
from django.db import transaction

from pools.actions import releasing, running
from pools.admin.display import page_of
from pools.claiming import Claimant, claim_slots
from pools.codes import importing
from pools.locks import NAMELESS, lock_holders
from pools.models import Code, LongAction
from tests.codes.test_import import confirm, preview, values
from tests.config.accounts import read
from tests.pools.admin.pages import Fields, operate, under
from tests.pools.rig import claims_of, make_pool


@pytest.fixture(autouse=True)
def small_steps(monkeypatch):
    monkeypatch.setattr(releasing, "CLAIMS_A_STEP", 1)
    monkeypatch.setattr(importing, "CODES_A_STEP", 1)
    monkeypatch.setattr(running, "SPELL_SECONDS", 60)


def test_a_large_call_off_leads_to_its_progress(ann, vic):
    pool = make_pool(5)
    claims_of(pool, 1, 2, 3, 4, 5)
    response = ann.post(under(pool, "do/call_off/"))
    action = LongAction.objects.get()
    assert response.url == page_of(action)
    assert "3 of 5 done" in read(vic, response.url)
    assert 'aria-valuenow="3"' in read(ann, page_of(pool))
    assert "do/call_off/" not in read(ann, page_of(pool))
    running.work_a_while()
    assert "Claims ended: 5." in read(ann, under(action, "figures/"))
    assert "5 of 5" in read(ann, "/admin/pools/longaction/")


def test_a_large_import_can_be_stopped(ann):
    pool = make_pool(0)
    previewed = preview(ann, pool, pasted="A-1\nA-2\nA-3\nA-4")
    assert "goes on in the background" in confirm(ann, pool, previewed)
    assert "A-1" not in read(ann, "/admin/pools/code/")
    assert "None of its codes" in operate(ann, LongAction.objects.get(), "stop")
    running.work_a_while()
    assert "changed nothing. It was stopped by admin:ann." in read(ann, page_of(pool))
    assert not Code.with_incoming.exists()


def test_an_import_keeps_the_file_while_it_asks_how_to_read_it(ann):
    pool = make_pool(0)
    asked = preview(ann, pool, "один;Ж-1\nдва;Ж-2".encode("cp1251"))
    assert "codes.csv</bdi> is kept" in asked.text
    first = Fields(asked.text).values["kept"]
    asked = preview(ann, pool, kept=first, encoding="cp1251", column="9")
    again = {**Fields(asked.text).values, "column": "2", "header": "no"}
    assert confirm(ann, pool, preview(ann, pool, **again)) == "Codes added: 2."
    assert values(pool) == ["Ж-1", "Ж-2"]
    assert not Session.objects.filter(pk__in=[first, again["kept"]]).exists()
    assert "Choose it again" in preview(ann, pool, kept=first).text


@pytest.mark.both
def test_more_than_a_thousand_claims_can_be_released_together(ann, monkeypatch):
    monkeypatch.setattr(releasing, "CLAIMS_A_STEP", 500)
    pool = make_pool(1300)
    with transaction.atomic():
        holders = lock_holders({f"shop:{n}": NAMELESS for n in range(1300)}).values()
        granted = claim_slots(pool, [Claimant(holder) for holder in holders], "test")
    chosen = {"action": "release", "select_across": 1, "_selected_action": granted[0].claim.pk}
    question = ann.post("/admin/pools/claim/", {**chosen, "index": 0})
    assert question.status_code == 200
    target = re.findall(r'<form[^>]* action="([^"]+)"', question.text)[-1]
    assert ann.post(target, Fields(question.text).values).status_code == 302
    running.work_a_while()
    assert pool.claims.filter(state="released").count() == 1300
