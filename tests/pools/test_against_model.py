"""Random histories, played on `pools` and on a plain model, which must agree at every step.

A few seeded ones by default. `HISTORIES=200` plays so many longer ones for each kind of pool.
"""

import os
import sys
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime
from itertools import count

import pytest
import time_machine
from django.db import transaction
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from pools import claiming, operating
from pools.audit import audit
from pools.deadlines import lapse_overdue
from pools.errors import Refused
from pools.lifecycle import call_off, change_pool
from pools.models import Claim
from pools.payments import charges
from pools.stock import add_codes, withdraw_unused
from tests.pools import rig
from tests.pools.plain_pool import HOLD_SECONDS, OFFER_SECONDS, PlainPool
from tests.pools.rig import ACTOR

LONG_HISTORIES = int(os.environ.get("HISTORIES", 0))
START = datetime(2027, 3, 1, tzinfo=UTC)

people = st.integers(1, 6)
# Taken modulo the number of candidates, so that few steps are wasted on nobody.
picks = st.integers(0, 11)
# One more than a pool of parties takes. Any other pool is asked for one.
parties = st.integers(1, 4)
copies = st.sampled_from("ab")


class Histories(RuleBasedStateMachine):
    def __init__(self, reached, **kind):
        super().__init__()
        self.reached = reached
        self.cleanup = ExitStack()
        self.clock = self.cleanup.enter_context(time_machine.travel(START, tick=False))
        self.cleanup.enter_context(transaction.atomic())
        self.model = PlainPool(capacity=0, **kind)
        self.pool = rig.make_pool(
            0,
            uses_codes=kind["codes"],
            waitlist=kind["waitlist"],
            offer_seconds=OFFER_SECONDS * kind["offers"],
            price_stars=5 * kind["priced"],
            hold_seconds=HOLD_SECONDS,
            buyer_may_cancel=True,
            max_party=kind["max_party"],
        )
        self.new_codes = (f"K{number}" for number in count())
        self.live = {}
        self.invoices = {}
        self.seen_by = {}
        self.add_slots(1 + kind["max_party"])
        self.claim({1: 3, 2: 2, 3: 3, 4: 1})

    def teardown(self):
        with self.cleanup:
            try:
                if not sys.exception():
                    self.reached.update(self.pool.events.values_list("kind", flat=True))
                    self.call_off()
            finally:
                transaction.set_rollback(True)

    def call_off(self):
        """Every history ends so. Whatever it was, nobody keeps a slot and no Stars are kept."""
        self.both_agree()
        call_off(self.pool, ACTOR)
        self.model.call_off()
        for pick in range(len(self.invoices)):
            self.pay(pick, "late")
        self.both_agree()
        assert not self.live
        assert "kept" not in self.model.charges.values()

    def someone(self, pick, *states):
        found = [each for each, stake in self.model.live.items() if stake.state in states]
        return found[pick % len(found)] if found else None

    def invoice(self, pick, copy):
        stake, hold = list(self.invoices.items())[-1 - pick % len(self.invoices)]
        return stake, hold, f"{hold.pk}{copy}"

    def sized(self, party):
        return party if self.model.max_party > 1 else 1

    @rule(crowd=st.dictionaries(people, st.none() | parties, min_size=1, max_size=3))
    def claim(self, crowd):
        """Those who have a claim and name another size are resized first."""
        model = self.model
        crowd = {person: party and self.sized(party) for person, party in crowd.items()}
        claimants = [
            claiming.Claimant(rig.holder(person), party=party, resizes=True)
            for person, party in crowd.items()
        ]
        results = claiming.claim_slots(rig.fresh(self.pool), claimants, "holder")
        model.settle()
        refused = {
            person: model.resize(person, party, by_holder=True)
            for person, party in crowd.items()
            if party and person in model.live
        }
        expected = [refused.get(each) or model.claim(each, crowd[each] or 1) for each in crowd]
        assert [each.refusal for each in results] == expected

    @precondition(lambda self: self.model.max_party > 1)
    @rule(pick=picks, party=parties, by_holder=st.booleans())
    def resize(self, pick, party, by_holder):
        if (person := self.someone(pick, *Claim.LIVE)) and by_holder:
            self.claim({person: party})
        elif person:
            refusal = operating.resize_party(self.live[person], party, ACTOR)
            assert refusal == self.model.resize(person, party, by_holder=False)

    @rule(person=people)
    def cancel(self, person):
        assert rig.cancel(self.pool, person).refusal == self.model.cancel(person)

    @rule(pick=picks)
    def release(self, pick):
        if person := self.someone(pick, *Claim.LIVE):
            assert operating.release(self.live[person], ACTOR)
            assert not operating.release(self.live[person], ACTOR)
            self.model.release(person)

    @rule(seconds=st.sampled_from([50, 100, 150]), claimant=st.none() | people)
    def pass_time(self, seconds, claimant):
        """A claim may come before the sweep, and must find what it would have found after it."""
        self.clock.shift(seconds)
        self.model.now += seconds
        if claimant:
            self.claim({claimant: None})
        lapse_overdue()

    @rule(more=st.integers(1, 2))
    def add_slots(self, more):
        self.model.capacity += more
        if self.model.codes:
            add_codes(self.pool, [next(self.new_codes) for _ in range(more)], ACTOR)
        else:
            change_pool(self.pool, ACTOR, capacity=self.model.capacity)

    @rule()
    def shrink(self):
        model = self.model
        if model.codes:
            assert withdraw_unused(self.pool, ACTOR) == model.remaining
            model.capacity -= model.remaining
        elif model.remaining:
            model.capacity -= 1
            change_pool(self.pool, ACTOR, capacity=model.capacity)
        else:
            with pytest.raises(Refused):
                change_pool(self.pool, ACTOR, capacity=model.capacity - 1)

    @rule()
    def pause_or_resume(self):
        self.model.paused = not self.model.paused
        change_pool(self.pool, ACTOR, paused=self.model.paused)

    @rule(person=people)
    def ban_or_unban(self, person):
        banned = person not in self.model.banned
        operating.set_banned(rig.holder(person), banned, ACTOR)
        (self.model.ban if banned else self.model.banned.remove)(person)

    @rule(person=people, party=parties)
    def grant(self, person, party):
        """Past a pause and the waitlist, but never past capacity."""
        model, party = self.model, self.sized(party)
        if person in {*model.live, *model.banned, *model.had_code}:
            return
        if party <= min(model.remaining, model.max_party):
            operating.grant(self.pool, f"tg:{person}", ACTOR, party)
            model.grant(person, party)
        else:
            with pytest.raises(Refused):
                operating.grant(self.pool, f"tg:{person}", ACTOR, party)

    @precondition(lambda self: self.model.line)
    @rule(pick=picks)
    def move_to_head(self, pick):
        person = self.someone(pick, "waiting")
        operating.move_to_head(self.live[person], ACTOR)
        self.model.move_to_head(person)

    @precondition(lambda self: self.model.codes)
    @rule(pick=picks, dead=st.booleans())
    def reveal_code(self, pick, dead):
        if person := self.someone(pick, "granted"):
            claiming.collect([self.live[person]])
            self.model.live[person].revealed = True
            self.seen_by[self.live[person].code.value] = person
            if dead and self.model.remaining:
                operating.replace_code(self.live[person], ACTOR)
                self.model.capacity -= 1
                # Nobody here has a chat with the bot, so the new code is not shown to them.
                self.model.live[person].revealed = False

    @precondition(lambda self: self.invoices)
    @rule(pick=picks, copy=copies)
    def pay(self, pick, copy):
        stake, hold, charge = self.invoice(pick, copy)
        rig.pay(hold, charge)
        self.model.pay(stake, charge)

    @precondition(lambda self: self.invoices)
    @rule(pick=picks, copy=copies)
    def refund(self, pick, copy):
        stake, hold, charge = self.invoice(pick, copy)
        rig.refund(hold, charge)
        self.model.refund(stake, charge)

    @precondition(lambda self: self.invoices)
    @rule(pick=picks, seconds=st.sampled_from([0, 100]))
    def check_out_and_pay(self, pick, seconds):
        """Approval keeps the hold for long enough, but a ban or a release may still come first."""
        stake, hold, _ = self.invoice(pick, "a")
        refusal = charges.check_out(rig.order_for(hold), hold.holder.key, hold.price_stars, "XTR")
        assert refusal == self.model.check_out(stake)
        if not refusal:
            self.pass_time(seconds, None)
            self.model.settle()
            self.pay(pick, "a")

    @precondition(lambda self: self.invoices)
    @rule(pick=picks)
    def pay_too_little(self, pick):
        _, hold, charge = self.invoice(pick, "short")
        charges.record_payment(replace(rig.charge_for(hold, charge), amount=1), "telegram")
        self.model.charges[charge] = "refund_owed"

    @invariant()
    def both_agree(self):
        model = self.model
        model.settle()
        claims = self.pool.claims.filter(state__in=Claim.LIVE).select_related("holder", "code")
        self.live = {claim.holder.telegram_id: claim for claim in claims}
        states = {person: (claim.state, claim.party) for person, claim in self.live.items()}
        assert states == {
            person: (stake.state, stake.party) for person, stake in model.live.items()
        }
        assert rig.counts(self.pool) == (model.capacity, model.remaining)
        places = claiming.places_in_line(list(claims))
        assert [places[self.live[each].pk] for each in model.line] == [*range(1, len(places) + 1)]
        assert dict(self.pool.payments.values_list("charge_id", "state")) == model.charges
        for person, claim in self.live.items():
            deadline = claim.expires_at and (claim.expires_at - START).total_seconds()
            assert deadline == model.live[person].deadline
            if claim.code:
                assert self.seen_by.get(claim.code.value, person) == person
            if claim.state == "held":
                assert claim.price_stars == 5 * claim.party
                self.invoices[model.live[person]] = claim
        assert audit() == []


KINDS = ["codes priced waitlist offers"]
KINDS += [
    pytest.param(kind, marks=pytest.mark.long)
    for kind in (
        "parties waitlist offers",
        "waitlist offers",
        "codes waitlist",
        "priced",
        "parties priced",
    )
]
if LONG_HISTORIES:
    KINDS += ["parties", "parties waitlist", "parties priced waitlist offers"]
    KINDS += ["plain", "codes", "priced waitlist", "codes priced", "priced waitlist offers"]


@pytest.mark.parametrize("kind", KINDS)
def test_pools_does_what_the_plain_model_does(db, kind):
    traits = {name: name in kind for name in ("codes", "waitlist", "offers", "priced")}
    traits["max_party"] = 3 if "parties" in kind else 1
    reached = set()
    run_state_machine_as_test(
        lambda: Histories(reached, **traits),
        settings=settings(
            derandomize=not LONG_HISTORIES,
            database=None,
            deadline=None,
            max_examples=LONG_HISTORIES or 8,
            stateful_step_count=60 if LONG_HISTORIES else 30,
            # Shrinking a failure takes minutes, so it is left to a run by hand.
            phases=list(Phase) if LONG_HISTORIES else [Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )
    # Histories that never got this far would agree with any model.
    assert {"granted", "released", "resized"} <= reached
    assert "parties" not in kind or traits["priced"] or "party_changed" in reached
    assert not traits["priced"] or {"paid", "refund_owed", "refunded"} <= reached
