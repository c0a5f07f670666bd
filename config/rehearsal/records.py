"""The three records of a rehearsal, each read from its own source."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bot.sandbox import Sandbox, links_in
from bot.sandbox.links import start_payload
from bot.telegram.forms import without
from config.rehearsal.crowd import Action, Crowd
from config.rehearsal.decisions import DecisionRecords
from config.rehearsal.deployment import Deployment
from config.rehearsal.giveaway import DrawRecords, Entry
from config.rehearsal.lapse import LapseRecords
from config.rehearsal.meetup import MeetupRecords
from config.rehearsal.memory import Sample
from config.rehearsal.queries import person_of
from config.rehearsal.receiver import WebhookRecords
from config.rehearsal.stage import CHANNEL, CODES, WON

# Enough for the largest crowd on a busy machine.
AUDIT_SECONDS = 600


class Win(NamedTuple):
    person: int
    pool: str
    # Empty for a seat, and for a code that has not been shown.
    code: str


class Answer(NamedTuple):
    text: str
    url: str


class PostText(NamedTuple):
    text: str
    # What the start links in it send after `/start`.
    leads_to: tuple[str, ...]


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
    # The parts that it went without, after Telegram had refused them.
    left_out: str = ""


class LineupSeats(NamedTuple):
    # The capacity of each option, and the capacity that the two tickets share.
    seats: int
    shared: int


@dataclass
class Told:
    """What the crowd did, and what it heard back."""

    actions: list[Action]
    acknowledged: set[int]
    # The different answers to each press.
    answers: dict[str, set[str]]
    wins: set[Win]
    # The answer to each press that the person's app acted on.
    first_answers: dict[str, Answer] = field(default_factory=dict)
    # Winners who went back to the post because no code had come.
    asked_again: set[int] = field(default_factory=set)


@dataclass
class Stored:
    # Each update's id and, if it failed, its traceback.
    updates: list[tuple[int, str]]
    # The giveaway's claims are in its own records.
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
    draw: DrawRecords | None = None
    # Every text that a post of the channel has had.
    posts: list[PostText] = field(default_factory=list)
    # The method and the reason of each call that Telegram's rules refused.
    refusals: list[tuple[str, str]] = field(default_factory=list)
    meetup: MeetupRecords | None = None
    decisions: DecisionRecords | None = None
    lineups: LineupSeats | None = None
    lapse: LapseRecords | None = None
    memory: list[Sample] = field(default_factory=list)
    webhooks: WebhookRecords | None = None

    @property
    def unlucky(self) -> set[int]:
        """The chats in which a fault may have swallowed a message."""
        return {each.content.chat_id for each in self.stored.messages if each.state == "unknown"}

    @property
    def entries(self) -> list[Entry]:
        return self.draw.entries if self.draw else []


def read_told(
    crowd: Crowd, sandbox: Sandbox, entrants: Crowd | None = None, others: Sequence[Crowd] = ()
) -> Told:
    actions = [action for each in (crowd, *others) for action in each.actions]
    answers = {
        query_id: {"".join(_answer(answer)) for answer in history}
        for query_id, history in sandbox.answer_history.items()
    }
    first_answers = {query_id: _answer(answer) for query_id, answer in sandbox.answers.items()}
    # The codes have no waitlist, so only a winner is sent to the bot.
    wins = {
        Win(action.person, CODES, "")
        for action in actions
        if action.pool == CODES and first_answers.get(action.query_id, Answer("", "")).url
    }
    for person in {action.person for action in actions}:
        for message in sandbox.messages(person):
            for pool, words in WON.items():
                _, found, rest = message.get("text", "").partition(words)
                if found:
                    wins.add(Win(person, pool, rest.partition("\n")[0]))
    acknowledged = set(sandbox.acknowledged)
    actions += entrants.actions if entrants else []
    asked_again = crowd.asked_again.union(*(each.asked_again for each in others))
    return Told(actions, acknowledged, answers, wins, first_answers, asked_again)


def read_stored(deployment: Deployment) -> Stored:
    claims = deployment.sql("""
        SELECT h.key, p.slug, c.state, coalesce(k.value, '') FROM pools_claim c
        JOIN pools_holder h ON h.id = c.holder_id JOIN pools_pool p ON p.id = c.pool_id
        LEFT JOIN pools_code k ON k.id = c.code_id WHERE NOT p.is_draw
    """)
    events = deployment.sql("""
        SELECT h.key, p.slug, e.kind, e.reason, e.taken_change FROM pools_event e
        JOIN pools_holder h ON h.id = e.holder_id JOIN pools_pool p ON p.id = e.pool_id
        WHERE NOT p.is_draw ORDER BY e.id
    """)
    messages = deployment.sql(
        "SELECT id, kind, state, chat_id, CAST(params AS text), left_out FROM bot_message"
    )
    audit = deployment.run("audit", timeout=AUDIT_SECONDS)
    return Stored(
        updates=deployment.sql("SELECT update_id, error FROM bot_seenupdate"),
        claims=[ClaimRow(person_of(key), *rest) for key, *rest in claims],
        events=[EventRow(person_of(key), *rest) for key, *rest in events],
        messages=[
            MessageRow(pk, kind, state, _content(chat, without(json.loads(full), out.split())), out)
            for pk, kind, state, chat, full, out in messages
        ],
        audit_problems=(audit.stdout or audit.stderr).splitlines() if audit.returncode else [],
    )


def read_received(sandbox: Sandbox) -> Counter[Content]:
    sends = (*sandbox.calls_to("sendMessage"), *sandbox.calls_to("sendInvoice"))
    accepted = (call.params for call in sends if call.accepted)
    return Counter(_content(int(params["chat_id"]), params) for params in accepted)


def read_posts(sandbox: Sandbox) -> list[PostText]:
    posts = []
    for call in (*sandbox.calls_to("sendMessage"), *sandbox.calls_to("editMessageText")):
        # A reply announces a result, and is no way in.
        is_post = call.accepted and "reply_parameters" not in call.params
        if is_post and int(call.params["chat_id"]) == CHANNEL:
            payloads = (start_payload(link, sandbox.username) for link in links_in(call.params))
            posts.append(PostText(call.params["text"], tuple(filter(None, payloads))))
    return posts


def read_refusals(sandbox: Sandbox) -> list[tuple[str, str]]:
    return [(call.method, call.refusal) for call in list(sandbox.calls) if call.refusal]


def _answer(params: dict[str, Any]) -> Answer:
    return Answer(params.get("text") or "", params.get("url") or "")


def _content(chat_id: int, params: dict[str, Any]) -> Content:
    buttons = json.dumps(params.get("reply_markup"), sort_keys=True)
    return Content(chat_id, params.get("text") or params.get("payload", ""), buttons)
