"""Short ways to hold a giveaway, and the draw as an outsider would work it out."""

from datetime import timedelta
from hashlib import sha256

from django.db import transaction
from django.utils import timezone

from pools.claiming import Claimant, claim_slots
from pools.draws import results, running, sealing
from pools.draws.proofs import proof_of
from pools.locks import NAMELESS, lock_holders
from tests.pools.rig import ACTOR, fresh, make_pool


def use_beacon(settings, sandbox):
    settings.BEACON_RELAYS = {sandbox.beacon_url: ""}
    settings.DIBS_BEACON_KEY = sandbox.beacon.key
    return sandbox.beacon


def giveaway(prizes=2, people=6, **fields):
    """Person N holds ticket N."""
    closes_at = timezone.now() + timedelta(hours=1)
    pool = make_pool(prizes, **{"is_draw": True, "closes_at": closes_at, **fields})
    with transaction.atomic():
        holders = lock_holders({f"tg:{n}": NAMELESS for n in range(1, people + 1)})
        crowd = [Claimant(holders[f"tg:{n}"]) for n in range(1, people + 1)]
        claim_slots(fresh(pool), crowd, "holder")
    return fresh(pool)


def seal(pool):
    running.step(sealing.close_now(pool, ACTOR).pk)
    return results.draw_of(pool)


def work(clock, seconds=70):
    clock.shift(seconds)
    running.advance_all()


def foresee(pool, beacon):
    """Seal it, and return the order that its round will give."""
    seal(pool)
    proof = proof_of(fresh(pool))
    randomness = sha256(bytes.fromhex(beacon.signature(proof["round"]))).hexdigest()
    start = f"{randomness}:{proof['digest']}:"
    return sorted(proof["tickets"], key=lambda n: sha256(f"{start}{n}".encode()).hexdigest())


def holding(pool):
    return [claim.ticket for claim in results.winners(pool)]


def passed(pool):
    return {each["ticket"]: each["reason"] for each in proof_of(fresh(pool))["passed_over"]}


def stage(pool):
    return results.stage_of(fresh(pool), results.draw_of(pool))
