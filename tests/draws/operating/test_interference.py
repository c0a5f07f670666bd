"""What an organiser does to entries and prizes shows, and leaves a way on."""

import io
import json

from django.core.management import call_command
from django.urls import reverse

from pools import claiming, operating
from pools.codes.restoring import doubt_codes
from pools.draws import running
from pools.draws.proofs import proof_of
from tests.draws.operating.test_public_page import seen


def test_entries_that_the_organiser_removed_are_counted_in_public(giveaways, settings, tmp_path):
    pool = giveaways.make(5)
    for ticket in (1, 2, 3):
        giveaways.release(ticket)
    for ticket in (2, 3):
        claiming.claim_slot(pool, giveaways.entry(ticket).holder.key, "holder")
    claiming.cancel(pool.pk, giveaways.entry(3).holder)
    operating.set_banned(giveaways.entry(4).holder, True, "command")
    giveaways.release(giveaways.draw()[0])

    proof = proof_of(giveaways.pool)
    assert (proof["tickets"], proof["removed"]) == ([2, 5], 2)
    assert "Excluded by the organiser2" in seen()
    assert "#3 This ticket was withdrawn" in seen(ticket=3)
    assert "#4 Excluded by the organiser" in seen(ticket=4)
    (file := tmp_path / "proof.json").write_text(json.dumps(proof))
    call_command("verifydraw", file, key=settings.DIBS_BEACON_KEY, stdout=(said := io.StringIO()))
    assert "the organiser removed before the seal: 2." in said.getvalue()


def test_doubtful_codes_of_a_sealed_giveaway_can_be_replaced_in_the_admin(giveaways, ann):
    pool = giveaways.make(capacity=0, codes=["A"])
    giveaways.seal()
    page = reverse("admin:pools_pool_change", args=[pool.pk])
    assert reverse("admin:pools_pool_import", args=[pool.pk]) in ann.get(page).text
    assert "Withdraw unused" not in ann.get(page).text
    doubt_codes(pool, "command")
    assert "Withdraw unused" in ann.get(page).text


def test_the_admin_names_whoever_cannot_be_checked(giveaways, ann, monkeypatch):
    monkeypatch.setattr("bot.gateway.still_members", lambda pool, holders: [None] * len(holders))
    monkeypatch.setattr(running, "SPELL_SECONDS", 600)
    pool = giveaways.make(1)
    giveaways.clock.move_to(giveaways.seal().due_at)
    running.advance_all()
    page = ann.get(reverse("admin:pools_pool_change", args=[pool.pk])).text
    assert "Entrant1x" in page
    assert "Their membership could not be checked" in page
