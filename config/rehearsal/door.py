"""A rehearsal's door, kept through the API by scanners that try again until they are answered."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException
from json import dumps

from config.rehearsal.processes import LOOPBACK, PATIENCE_SECONDS, POLL_SECONDS
from config.rehearsal.stage import MEETUP, STUCK_SECONDS, Stage

SCANNERS = 8
# Each pass is shown at so many doors at the same moment.
DOORS = 2


class Door:
    def __init__(self, stage: Stage) -> None:
        self._stage, self._port = stage, stage.server.port
        made = stage.deployment.run("createapikey", "door", check=True)
        self._key = made.stdout.split()[-1]

    def scan(self, passes: Sequence[str], midway: Callable[[], None]) -> dict[str, list[int]]:
        """The statuses that each pass met. Zero stands for no answer."""
        scanners = ThreadPoolExecutor(SCANNERS)
        try:
            scans = {
                text: [scanners.submit(self._scan, text, door) for door in range(DOORS)]
                for text in passes
            }
            if passes:
                scans[passes[len(passes) // 3]][0].result()
                midway()
            return {text: [each.result() for each in its] for text, its in scans.items()}
        finally:
            scanners.shutdown(cancel_futures=True)

    def _scan(self, text: str, door: int) -> int:
        headers = {
            "Authorization": f"Bearer {self._key}",
            "Content-Type": "application/json",
            "Idempotency-Key": f"{text} at {door}",
        }
        deadline = time.monotonic() + STUCK_SECONDS
        while time.monotonic() < deadline:
            link = HTTPConnection(LOOPBACK, self._port, timeout=PATIENCE_SECONDS)
            with closing(link), suppress(OSError, HTTPException):
                route = f"/api/v1/pools/{MEETUP}/checkins/"
                link.request("POST", route, dumps({"pass": text}), headers)
                if (status := link.getresponse().status) < HTTPStatus.INTERNAL_SERVER_ERROR:
                    return status
            self._stage.pause(POLL_SECONDS)
        return 0
