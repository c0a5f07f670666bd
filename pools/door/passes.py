"""A granted claim's pass: its id and a signature. Nothing is stored, so a grant costs no more."""

import base64
import hmac
import re
import unicodedata
from datetime import datetime

from pools.models import Claim, Pool

# Each character holds five bits. Only someone who may already let people in can try a guess.
SIGNATURE_LENGTH = 16
GROUP = 4
# This is far longer than a pass with spaces between all its characters.
MAX_TYPED = 200

# Crockford's alphabet has no I, L, O or U, so whoever types one of the first three meant a digit.
_TO_CROCKFORD = str.maketrans(
    "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
)
_LOOKALIKES = str.maketrans("ILO", "110")
# A handheld scanner presses the keys of a US keyboard, and the phone or computer reads them under
# its own layout. Each entry has a character that gives the layout away, and the way back from it.
_LAYOUTS = (
    # Russian and Ukrainian
    ("з", str.maketrans("йцукенгшщзфыівапролдячсмить", "qwertyuiopassdfghjklzxcvbnm")),
    # German, and Swiss
    ("ß", str.maketrans("ßyz", "-zy")),
    ("'", str.maketrans("yz", "zy")),
    # French and Belgian
    (")", str.maketrans("&é\"'(-§è_!çà)aqzw,?", "123456678890-qawzmm")),
)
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
    if len(typed) > MAX_TYPED:
        return None
    text = unicodedata.normalize("NFKC", typed).lower()
    readings = [text, *(text.translate(keys) for sign, keys in _LAYOUTS if sign in text)]
    return next(filter(None, map(_claim_with, readings)), None)


def resembles_a_pass(typed: str) -> bool:
    """Whether it was probably meant as a pass, under any layout, and not as a name."""
    not_letters = sum(not (each.isalpha() or each.isspace()) for each in typed)
    return not_letters >= GROUP or bool(re.match(r"\W*p\d", typed, re.IGNORECASE))


def suggests_another_layout(typed: str) -> bool:
    """Whether it is as long as a pass, and has characters that no pass or link has."""
    is_long = SIGNATURE_LENGTH < len(typed) < 2 * SIGNATURE_LENGTH + GROUP
    return is_long and "://" not in typed and not re.fullmatch(r"[A-Za-z0-9\s-]*", typed)


def _claim_with(text: str) -> Claim | None:
    """Case, spaces, dashes and direction marks make no difference."""
    plain = "".join(filter(str.isalnum, text.upper())).translate(_LOOKALIKES)
    if not (parts := _PASS.fullmatch(plain)):
        return None
    claim = Claim.objects.filter(pk=int(parts[1])).select_related("pool", "holder").first()
    signature = _signature(claim.pool, claim.pk, claim.claimed_at) if claim else ""
    return claim if hmac.compare_digest(parts[2], signature) else None


def _signature(pool: Pool, claim_id: int, claimed_at: datetime) -> str:
    # A restored database gives out the ids of the claims that it has forgotten again. The time
    # keeps their passes from becoming someone else's.
    signed = f"{claim_id}:{int(claimed_at.timestamp())}"
    digest = hmac.digest(pool.pass_secret.encode(), signed.encode(), "sha256")
    return base64.b32encode(digest).decode()[:SIGNATURE_LENGTH].translate(_TO_CROCKFORD)
