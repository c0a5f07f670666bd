"""drand's quicknet: its clock, and its signatures. Nothing here needs Django or a network."""

import math
from datetime import UTC, datetime
from hashlib import sha256

from py_arkworks_bls12381 import GT, G1Point, G2Point

CHAIN_HASH = "52db9ba70e0cc0f6eaf7803dd07447a1f5477735fd3f661792ba94600c84e971"
PUBLIC_KEY = (
    "83cf0f2896adee7eb8b5f01fcad3912212c437e0073e911fb90022d3e760183c"
    "8c4b450b6a0a6c3ac6a5776a2d1064510d1fec758c921cc22b0e17e63aaf4bcb"
    "5ed66304de9cf809bd274ca73bab4af5a6e9c76a4bc09e76eae8991ef5ece45a"
)
RELAYS = (
    "https://api.drand.sh",
    "https://api2.drand.sh",
    "https://api3.drand.sh",
    "https://drand.cloudflare.com",
)
GENESIS = 1692803367
PERIOD = 3
DOMAIN = b"BLS_SIG_BLS12381G1_XMD:SHA-256_SSWU_RO_NUL_"


def time_of(round: int) -> datetime:
    return datetime.fromtimestamp(GENESIS + PERIOD * (round - 1), UTC)


def first_round_from(moment: datetime) -> int:
    return math.ceil((moment.timestamp() - GENESIS) / PERIOD) + 1


def plain_key(key: str) -> str:
    """The key as a proof writes it. Raises ValueError for what cannot be a beacon's key."""
    try:
        point = G2Point.from_compressed_bytes(bytes.fromhex(key))
    except ValueError:
        point = G2Point.identity()
    # Under the identity, the identity would pass as the signature of every round.
    if point == G2Point.identity():
        raise ValueError("it must be a beacon's public key: a point of G2, as 192 hex digits")
    return bytes(point.to_compressed_bytes()).hex()


def is_signed(round: int, signature: str, key: str) -> bool:
    """A round has one signature, with one spelling, so whoever relays it has no choice to make."""
    try:
        signer = G2Point.from_compressed_bytes(bytes.fromhex(plain_key(key)))
        point = G1Point.from_compressed_bytes(bytes.fromhex(signature))
        message = _message(round)
    except (ValueError, OverflowError):
        return False
    if point == G1Point.identity() or bytes(point.to_compressed_bytes()).hex() != signature:
        return False
    return bool(GT.pairing_check([point, -message], [G2Point(), signer]))


def _message(round: int) -> G1Point:
    return G1Point.hash_to_curve(sha256(round.to_bytes(8, "big")).digest(), DOMAIN)
