"""A rehearsal's giveaway from its close to its result, and the records of it."""

import json
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

from config.rehearsal.entrants import Entrants
from config.rehearsal.faults import Faults
from config.rehearsal.processes import ScratchError
from config.rehearsal.queries import person_of
from config.rehearsal.stage import CHANNEL, GIVEAWAY, POSTED, PRIZE, Stage

# Each look opens a connection to the database.
GLANCE_SECONDS = 0.1
_TICKET = re.compile(r"[Tt]icket (\d+)")


class Entry(NamedTuple):
    person: int
    ticket: int
    state: str
    code: str


@dataclass
class DrawRecords:
    prizes: int
    # What people did: who raced the close, and who left the channel before it.
    latecomers: range
    left: set[int]
    # What they heard: every ticket number, and the code in each message about a prize.
    tickets: dict[int, set[int]]
    codes: dict[int, list[str]]
    # Those who had heard of no prize, and pressed the post after the draw.
    asked: set[int]
    entries: list[Entry]
    # How many messages each person was queued.
    queued: Counter[int]
    # What was published. Empty if the entries were never sealed.
    proof: dict[str, Any]
    post: str
    # What the beacon signed for the proof's round.
    signature: str


class Giveaway:
    def __init__(self, stage: Stage, entrants: Entrants, faults: Faults, prizes: int) -> None:
        self._stage, self._entrants, self._faults, self._prizes = stage, entrants, faults, prizes

    def draw(self) -> None:
        """Close it while people are still entering, and see the draw through its faults."""
        stage, beacon = self._stage, self._stage.sandbox.beacon
        # No round appears until the latecomers have their answers.
        beacon.ahead = -3600
        self._close()
        self._faults.kill_the_draw()
        stage.wait(lambda: self._has("round"), every=GLANCE_SECONDS)
        beacon.ahead = 3600
        self._faults.spoil_the_beacon()
        asked = len(beacon.requests)
        stage.wait(lambda: len(beacon.requests) > asked or self._has("drawn_at"))
        self._faults.kill_the_draw()
        stage.wait(lambda: self._has("drawn_at"), self._reached, GLANCE_SECONDS)

    def wait_for_the_post(self) -> None:
        self._stage.wait(lambda: "Winning tickets" in self._post() or "no winner" in self._post())

    def records(self) -> DrawRecords:
        deployment, sandbox, entrants = self._stage.deployment, self._stage.sandbox, self._entrants
        tickets: dict[int, set[int]] = defaultdict(set)
        codes = {}
        for action in entrants.actions:
            for answer in sandbox.answer_history.get(action.query_id, ()):
                tickets[action.person].update(map(int, _TICKET.findall(answer.get("text") or "")))
        for person in {action.person for action in entrants.actions}:
            texts = [message["text"] for message in sandbox.messages(person)]
            tickets[person].update(int(n) for text in texts for n in _TICKET.findall(text))
            codes[person] = [text.partition(PRIZE)[2] for text in texts if PRIZE in text]
        rows = deployment.sql("""
            SELECT h.key, c.ticket, c.state, coalesce(k.value, '') FROM pools_claim c
            JOIN pools_holder h ON h.id = c.holder_id LEFT JOIN pools_code k ON k.id = c.code_id
            WHERE c.ticket IS NOT NULL
        """)
        queued = deployment.sql("SELECT chat_id FROM bot_message WHERE kind IN ('news', 'reply')")
        proof = json.loads(deployment.run("exportdraw", GIVEAWAY).stdout or "{}")
        return DrawRecords(
            prizes=self._prizes,
            latecomers=entrants.latecomers,
            left=entrants.left,
            tickets=tickets,
            codes=codes,
            asked=entrants.asked_again,
            entries=[Entry(person_of(key), *rest) for key, *rest in rows],
            queued=Counter(chat_id for (chat_id,) in queued),
            proof=proof,
            post=self._post(),
            signature=sandbox.beacon.signature(proof["round"]) if proof else "",
        )

    def _close(self) -> None:
        stage, entrants = self._stage, self._entrants
        closing = stage.deployment.start("drawnow", GIVEAWAY)
        while closing.running:
            entrants.send_latecomers()
            stage.pause(GLANCE_SECONDS / 5)
        stage.pause(0)
        if closing.wait():
            raise ScratchError(f"drawnow failed:\n{closing.output}")
        entrants.send_latecomers()
        stage.wait(entrants.advance)

    def _has(self, column: str) -> bool:
        return bool(self._stage.deployment.sql(f"SELECT 1 FROM pools_draw WHERE {column} NOTNULL"))

    def _reached(self) -> object:
        return self._stage.deployment.sql("SELECT count(won_at) FROM pools_pick")

    def _post(self) -> str:
        return str(self._stage.sandbox.messages(CHANNEL)[POSTED.index(GIVEAWAY)]["text"])
