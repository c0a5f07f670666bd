"""A granted claim's pass: its id and a signature. Nothing is stored, so a grant costs no more."""

import base64
import hmac
import re
import unicodedata
from datetime import datetime

from pools.models import Claim, Pool

# Five bits each. A guess can be tried only by someone who may already let people in.
SIGNATURE_LENGTH = 16
GROUP = 4
# Far more than a pass with spaces between all its characters.
MAX_TYPED = 200

# Crockford's alphabet has no I, L, O or U, so whoever types one of the first three meant a digit.
_TO_CROCKFORD = str.maketrans(
    "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
)
_LOOKALIKES = str.maketrans("ILO", "110")
_PASS = re.compile(rf"P([1-9][0-9]{{0,17}})([0-9A-Z]{{{SIGNATURE_LENGTH}}})")


def pass_of(claim: Claim) -> str | None:
    is_granted = claim.state == Claim.State.GRANTED
    return pass_for(claim.pool, claim.pk, claim.claimed_at) if is_granted else None


def pass_for(pool: Pool, claim_id: int, claimed_at: datetime) -> str:
    """It begins with a letter, so that no spreadsheet takes it for a number or a date."""
    signature = _signature(pool, claim_id, claimed_at)
    groups = (signature[start : start + GROUP] for start in range(0, SIGNATURE_LENGTH, GROUP))
    return "-".join([f"P{claim_id}", *groups])


def claim_with(typed: str) -> Claim | None:
    """The claim, of any pool and in any state, for which this pass was made."""
    if not (parts := _parts(typed)):
        return None
    claim = Claim.objects.filter(pk=int(parts[1])).select_related("pool", "holder").first()
    signature = _signature(claim.pool, claim.pk, claim.claimed_at) if claim else ""
    return claim if hmac.compare_digest(parts[2], signature) else None


def _parts(typed: str) -> re.Match[str] | None:
    """Case, spaces, dashes and direction marks make no difference."""
    if len(typed) > MAX_TYPED:
        return None
    plain = "".join(filter(str.isalnum, unicodedata.normalize("NFKC", typed).upper()))
    return _PASS.fullmatch(plain.translate(_LOOKALIKES))


def _signature(pool: Pool, claim_id: int, claimed_at: datetime) -> str:
    # A restored database gives out the ids of the claims that it has forgotten again. The time
    # keeps their passes from becoming someone else's.
    signed = f"{claim_id}:{int(claimed_at.timestamp())}"
    digest = hmac.digest(pool.pass_secret.encode(), signed.encode(), "sha256")
    return base64.b32encode(digest).decode()[:SIGNATURE_LENGTH].translate(_TO_CROCKFORD)
