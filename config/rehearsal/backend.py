"""A rehearsal's client of the API. It races with itself, and tries again until it is answered."""

import json
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import cached_property
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException
from typing import Any, NamedTuple
from uuid import uuid4

from config.rehearsal.processes import LOOPBACK, PATIENCE_SECONDS, POLL_SECONDS
from config.rehearsal.stage import STUCK_SECONDS, Stage

CONNECTIONS = 8
# Each pass is shown at so many doors at the same moment.
DOORS = 2


class Post(NamedTuple):
    route: str
    body: dict[str, Any]


class Backend:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage

    @cached_property
    def _key(self) -> str:
        return self._stage.deployment.run("createapikey", "backend", check=True).stdout.split()[-1]

    def post_all(
        self, posts: Sequence[Post], midway: Callable[[], object] = lambda: None
    ) -> list[int]:
        """The status of each, or zero if it got no answer. Neighbours are in flight together."""
        key, threads = self._key, ThreadPoolExecutor(CONNECTIONS)
        try:
            answers = [threads.submit(self._post, post, key) for post in posts]
            if answers:
                answers[len(answers) // 3].result()
                midway()
            return [answer.result() for answer in answers]
        finally:
            threads.shutdown(cancel_futures=True)

    def _post(self, post: Post, key: str) -> int:
        headers = {
            "Authorization": f"Bearer {key}",
            "Content-Type": "application/json",
            "Idempotency-Key": uuid4().hex,
        }
        deadline = time.monotonic() + STUCK_SECONDS
        while time.monotonic() < deadline:
            link = HTTPConnection(LOOPBACK, self._stage.server.port, timeout=PATIENCE_SECONDS)
            with closing(link), suppress(OSError, HTTPException):
                link.request("POST", f"/api/v1/{post.route}/", json.dumps(post.body), headers)
                if (status := link.getresponse().status) < HTTPStatus.INTERNAL_SERVER_ERROR:
                    return status
            self._stage.pause(POLL_SECONDS)
        return 0
