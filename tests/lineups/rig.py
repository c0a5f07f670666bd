from collections import Counter, defaultdict

from pools import claiming
from pools.lifecycle import create_pool, find_pool
from pools.lineups.changing import create_lineup
from pools.locks import lock_holder
from pools.models import Claim, Event

ACTOR = "test"


def lineup_of(slug, names, each=None, **fields):
    """`names` has a letter for each option, and `each` their settings."""
    options = [create_pool(name, ACTOR, **{"capacity": 1} | (each or {})) for name in names]
    return create_lineup(slug, ACTOR, options, **fields)


def claim(person, slug, **asked):
    """The refusal, or the state of their claim."""
    result = claiming.claim_slot(find_pool(slug), f"tg:{person}", ACTOR, **asked)
    return result.refusal or result.claim.state


def cancel(person, slug):
    return claiming.cancel(find_pool(slug).pk, lock_holder(f"tg:{person}"))


def live(person, slug):
    return Claim.objects.get(holder__key=f"tg:{person}", pool__slug=slug, state__in=Claim.LIVE)


def has(person):
    """By slug, the state of each of their live claims."""
    theirs = Claim.objects.filter(holder__key=f"tg:{person}", state__in=Claim.LIVE)
    return dict(theirs.values_list("pool__slug", "state"))


def replay(lineup):
    """Walks the ledger, and fails where the limit or the shared capacity was ever passed."""
    seats, states, steps = 0, defaultdict(dict), Counter()
    for event in Event.objects.filter(pool__lineup=lineup).order_by("pk"):
        steps[event.kind, event.reason] += 1
        seats += event.taken_change
        assert lineup.capacity is None or seats <= lineup.capacity, event
        if event.kind in Claim.State.values:
            theirs = states[event.holder_id]
            theirs[event.claim_id] = event.kind
            count = Counter(theirs.values())
            assert count["granted"] + count["held"] <= lineup.limit, event
            # One more offer may be open: that of a switch.
            assert count["granted"] + count["held"] + count["offered"] <= lineup.limit + 1, event
    assert steps["released", "switched"] == steps["granted", "switched"] + steps["held", "switched"]
    return steps
