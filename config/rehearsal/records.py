"""The three records of a rehearsal, each read from its own source."""

import json
from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple

from bot import wording
from bot.sandbox import Sandbox
from config.rehearsal.crowd import Action, Crowd
from config.rehearsal.deployment import Deployment
from config.rehearsal.stage import WON
from pools.models import Claim, Holder


class Win(NamedTuple):
    person: int
    pool: str
    # Empty for a seat, and for a code that has not been shown.
    code: str


class Content(NamedTuple):
    chat_id: int
    text: str
    # They hold a claim's id, and so tell apart the same words about two claims.
    buttons: str


class ClaimRow(NamedTuple):
    person: int
    pool: str
    state: str
    code: str


class EventRow(NamedTuple):
    person: int
    pool: str
    kind: str
    reason: str
    taken_change: int


class MessageRow(NamedTuple):
    id: int
    kind: str
    state: str
    content: Content


@dataclass
class Told:
    """What the crowd did, and what it heard back."""

    actions: list[Action]
    acknowledged: set[int]
    # The different answers to each press.
    answers: dict[str, set[str]]
    wins: set[Win]


@dataclass
class Stored:
    # Each update's id and, if it failed, its traceback.
    updates: list[tuple[int, str]]
    claims: list[ClaimRow]
    # In the ledger's order.
    events: list[EventRow]
    messages: list[MessageRow]
    audit_problems: list[str]


@dataclass
class Records:
    slots: int
    told: Told
    stored: Stored
    # The messages that the sandbox accepted, whatever it answered.
    received: Counter[Content]
    # Sweeps go on queuing edits and pointers; only messages up to this one had to settle.
    last_message_id: int
    # Processes that ended without being asked to.
    dead: list[str]
    faults: dict[str, int]


def read_told(crowd: Crowd, sandbox: Sandbox) -> Told:
    answers = {
        query_id: {answer.get("text", "") for answer in history}
        for query_id, history in sandbox.answer_history.items()
    }
    granted = {"state": Claim.State.GRANTED}
    winning = {wording.render_line("brief", claim=granted, changed=new) for new in (True, False)}
    wins = {
        Win(action.person, action.pool, "")
        for action in crowd.actions
        if answers.get(action.query_id, set()) & winning
    }
    for person in {action.person for action in crowd.actions}:
        for message in sandbox.messages(person):
            for pool, words in WON.items():
                _, found, rest = message["text"].partition(words)
                if found:
                    wins.add(Win(person, pool, rest.partition("\n")[0]))
    return Told(crowd.actions, set(sandbox.acknowledged), answers, wins)


def read_stored(deployment: Deployment) -> Stored:
    claims = deployment.sql("""
        SELECT h.key, p.slug, c.state, coalesce(k.value, '') FROM pools_claim c
        JOIN pools_holder h ON h.id = c.holder_id JOIN pools_pool p ON p.id = c.pool_id
        LEFT JOIN pools_code k ON k.id = c.code_id
    """)
    events = deployment.sql("""
        SELECT h.key, p.slug, e.kind, e.reason, e.taken_change FROM pools_event e
        JOIN pools_holder h ON h.id = e.holder_id JOIN pools_pool p ON p.id = e.pool_id
        ORDER BY e.id
    """)
    messages = deployment.sql(
        "SELECT id, kind, state, chat_id, CAST(params AS text) FROM bot_message"
    )
    audit = deployment.run("audit")
    return Stored(
        updates=deployment.sql("SELECT update_id, error FROM bot_seenupdate"),
        claims=[ClaimRow(_person(key), *rest) for key, *rest in claims],
        events=[EventRow(_person(key), *rest) for key, *rest in events],
        messages=[
            MessageRow(pk, kind, state, _content(chat_id, json.loads(params)))
            for pk, kind, state, chat_id, params in messages
        ],
        audit_problems=(audit.stdout or audit.stderr).splitlines() if audit.returncode else [],
    )


def read_received(sandbox: Sandbox) -> Counter[Content]:
    accepted = (call.params for call in sandbox.calls_to("sendMessage") if call.accepted)
    return Counter(_content(int(params["chat_id"]), params) for params in accepted)


def _person(holder_key: str) -> int:
    return Holder(key=holder_key).telegram_id or 0


def _content(chat_id: int, params: dict[str, Any]) -> Content:
    return Content(chat_id, params["text"], json.dumps(params.get("reply_markup"), sort_keys=True))
