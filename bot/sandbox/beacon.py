"""A stand-in for a relay of drand's quicknet: its clock and its routes, under a test key."""

import time
from hashlib import sha256
from typing import Literal

from aiohttp import web
from py_arkworks_bls12381 import G1Point, G2Point, Scalar

PATH = "/drand"
CHAIN_HASH = "52db9ba70e0cc0f6eaf7803dd07447a1f5477735fd3f661792ba94600c84e971"
GENESIS = 1692803367
PERIOD = 3
SCHEME = "bls-unchained-g1-rfc9380"
DOMAIN = b"BLS_SIG_BLS12381G1_XMD:SHA-256_SSWU_RO_NUL_"

# Answers 503; signs with another key; gives the round before, whole and rightly signed.
BeaconFault = Literal["down", "lying", "wrong_round"]


class Beacon:
    """The key follows from the seed, so a draw that is sealed can be finished after any restart.

    For the same reason anybody can foresee its rounds.
    """

    def __init__(self, seed: int = 0) -> None:
        self._secret = _scalar(f"sandbox beacon {seed}")
        self.key = bytes((G2Point() * self._secret).to_compressed_bytes()).hex()
        self.fault: BeaconFault | None = None
        # Seconds by which its clock is fast, so that a test need not wait for a round.
        self.ahead = 0.0
        # Each round that was asked for, with the status of the answer.
        self.requests: list[tuple[int, int]] = []

    @property
    def latest(self) -> int:
        return int((time.time() + self.ahead - GENESIS) // PERIOD) + 1

    def signature(self, round: int) -> str:
        return _signed(round, self._secret)

    def routes(self) -> list[web.RouteDef]:
        chain = f"{PATH}/{CHAIN_HASH}"
        return [
            web.get(f"{chain}/info", self._info),
            web.get(chain + r"/public/{round:latest|[0-9]{1,19}}", self._round),
        ]

    async def _info(self, request: web.Request) -> web.Response:
        if self.fault == "down":
            raise web.HTTPServiceUnavailable
        return web.json_response(
            {
                "public_key": self.key,
                "period": PERIOD,
                "genesis_time": GENESIS,
                "hash": CHAIN_HASH,
                "schemeID": SCHEME,
                "metadata": {"beaconID": "quicknet"},
            }
        )

    async def _round(self, request: web.Request) -> web.Response:
        asked = request.match_info["round"]
        round = self.latest if asked == "latest" else int(asked) or self.latest
        response = self._answer(round)
        self.requests.append((round, response.status))
        return response

    def _answer(self, round: int) -> web.Response:
        if self.fault == "down":
            return web.Response(status=503)
        if round > self.latest:
            return web.Response(status=404)
        if self.fault == "wrong_round":
            round -= 1
        signature = _signed(round, _scalar("forger") if self.fault == "lying" else self._secret)
        randomness = sha256(bytes.fromhex(signature)).hexdigest()
        return web.json_response({"round": round, "randomness": randomness, "signature": signature})


def _scalar(seed: str) -> Scalar:
    return Scalar.from_be_bytes_mod_order(sha256(seed.encode()).digest())


def _signed(round: int, secret: Scalar) -> str:
    point = G1Point.hash_to_curve(sha256(round.to_bytes(8, "big")).digest(), DOMAIN)
    return bytes((point * secret).to_compressed_bytes()).hex()
