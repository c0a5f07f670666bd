"""What became of a ticket that holds no prize, in words."""

from bot.claims.texts import endings, refusals
from bot.draws.texts import tickets
from bot.words.phrases import Phrase
from pools.draws import forfeits
from pools.draws.models import Pick
from pools.draws.results import Fate, TicketResult
from pools.models import Claim
from pools.models import Reason as LedgerReason

Reason = Pick.Reason
# A reserve is told their turn only this far back, or as far as there are prizes. Any further it
# would be a false hope.
HOPEFUL_RESERVES = 10

_PASSED_OVER: dict[str, Phrase] = {
    Reason.LEFT: tickets.LEFT_CHAT,
    Reason.BANNED: tickets.BANNED,
    Reason.WON_RECENTLY: tickets.WON_RECENTLY,
    Reason.UNCOLLECTED: tickets.UNCOLLECTED,
    Reason.DECLINED: tickets.DECLINED,
    Reason.TAKEN_AWAY: tickets.TAKEN_AWAY,
    Reason.UNCONFIRMED: tickets.UNCONFIRMED,
}


def is_ticket(claim: Claim) -> bool:
    """A claim in a giveaway that holds neither a prize nor the offer of one."""
    return bool(claim.ticket) and claim.state not in Claim.TAKING


def can_withdraw(claim: Claim) -> bool:
    pool = claim.pool
    return claim.state == Claim.State.ENTERED and not (pool.sealed or pool.called_off_at)


def verdict(claim: Claim, result: TicketResult) -> Phrase:
    """The words for a ticket that can no longer be withdrawn. They take `ticket` and `place`."""
    match result.fate:
        case Fate.CALLED_OFF:
            return refusals.CALLED_OFF
        case Fate.PASSED_OVER:
            return _PASSED_OVER[result.reason]
        case Fate.WITHDRAWN:
            return tickets.WITHDRAWN
        case Fate.RESERVE:
            is_near = result.reserve <= max(HOPEFUL_RESERVES, claim.pool.capacity)
            return tickets.RESERVE if is_near else tickets.LOST
    # The ticket may have won since the claim was read, but then that news is on its way.
    return tickets.BEING_DRAWN


def forfeit(claim: Claim, reason: str) -> Phrase:
    """The words for a prize or an entry that has just ended for this reason of the ledger."""
    if reason == LedgerReason.CALLED_OFF:
        return endings.CALLED_OFF
    if claim.state == Claim.State.EXPIRED:
        return tickets.UNCOLLECTED
    return _PASSED_OVER[forfeits.REASONS.get(reason, Reason.TAKEN_AWAY)]
