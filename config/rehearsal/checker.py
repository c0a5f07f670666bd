"""Comparing what the crowd was told, what the database holds and what the sandbox received.

Each check yields one line for each violation. None of them asks the code under test what is right.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import accumulate

from bot.sandbox.queries import PRESS_DEADLINE
from config.rehearsal import drawchecker, lineupchecker, meetupchecker, memory
from config.rehearsal.receiver import wrong_deliveries
from config.rehearsal.records import Content, Records
from config.rehearsal.stage import (
    CODES,
    CURATED,
    IN_LINEUPS,
    KEPT,
    MEETUP,
    POSTED,
    SEATS,
    SHOP,
    TICKETS,
    TIMED,
    WON,
)

Findings = dict[str, list[str]]
# Characters: the error, and the last few frames before it.
TRACEBACK_TAIL = 1200
# Refusals that a correct bot meets too: an edit repeated after a lost answer, a press delivered
# late, and the half of a request that a killed sender left.
BLAMELESS = ("message is not modified", "query is too old", "can't parse parameters")
# These change a message that is already there.
EDITS = ("edit", "tidy")
# In these pools a claim can rightly be refused or ended, so they have checks of their own.
CHECKED_APART = (*TIMED, *IN_LINEUPS, CURATED)
# Where an application or a reservation stands, by the last thing that was done about it.
STATES_AFTER = {
    "claim": {"applied"},
    # A cancel that overtook its claim leaves none.
    "cancel": {"released", "missing"},
    "approve": {"granted", "waiting"},
    "decline": {"declined"},
    "reserve": {"held"},
    "confirm": {"granted"},
}
# The reasons for which a slot ends although its holder did not cancel it.
BY_A_LINEUP = ("switched", "needed_slot_ended")


def check(records: Records) -> Findings:
    return {name: list(find(records)) for name, find in CHECKS.items()}


def _oversold(records: Records) -> Iterator[str]:
    told, stored, slots = records.told, records.stored, records.slots
    cancelled = {(each.person, each.pool) for each in told.actions if each.verb == "cancel"}
    believers = Counter(pool for _, pool in {win[:2] for win in told.wins} - cancelled)
    holders = Counter(claim.pool for claim in stored.claims if claim.state == "granted")
    taken: Counter[str] = Counter()
    peak: Counter[str] = Counter()
    for event in stored.events:
        taken[event.pool] += event.taken_change
        peak[event.pool] = max(peak[event.pool], taken[event.pool])
    for pool in WON:
        most = max(believers[pool], holders[pool], peak[pool])
        for number in range(slots + 1, most + 1):
            yield (
                f"{pool} gave out slot {number} of {slots}: {believers[pool]} people were told "
                f"they have one, {holders[pool]} hold one, and the ledger peaked at {peak[pool]}"
            )
    for (person, pool), count in _live_claims(records).items():
        if count > 1:
            yield f"person {person} has {count} live claims in {pool}"
    for code, count in Counter(win.code for win in told.wins if win.code).items():
        if count > 1:
            yield f"{count} people were shown the code {code}"


def _lost(records: Records) -> Iterator[str]:
    told, stored = records.told, records.stored
    for update_id in told.acknowledged - {update_id for update_id, _ in stored.updates}:
        yield f"update {update_id} was acknowledged and is not stored"

    granted = {(event.person, event.pool) for event in stored.events if event.kind == "granted"}
    codes = {(claim.person, claim.code) for claim in stored.claims}
    for person, pool, code in told.wins:
        if (person, pool) not in granted or (code and (person, code) not in codes):
            yield f"person {person} was told of a win in {pool} that is not stored"

    live = _live_claims(records)
    holders = Counter(claim.pool for claim in stored.claims if claim.state == "granted")
    last_words = {(action.person, action.pool): action for action in told.actions if action.pool}
    for (person, pool), action in last_words.items():
        if told.acknowledged.isdisjoint(action.update_ids) or pool in CHECKED_APART:
            continue
        has_room = pool in (SEATS, MEETUP) or holders[pool] < records.slots
        if action.verb == "claim" and has_room and not live[person, pool]:
            yield f"person {person} last asked for a slot in {pool}, and has no claim"
        if action.verb == "cancel" and live[person, pool]:
            yield f"person {person} last cancelled in {pool}, and still has a claim"

    answered = {message.content.chat_id for message in stored.messages}
    commands = (action for action in told.actions if not action.query_id)
    writers = {each.person for each in commands if told.acknowledged & set(each.update_ids)}
    for person in writers - answered:
        yield f"person {person} wrote to the bot, and no reply was queued"


def _applied_twice(records: Records) -> Iterator[str]:
    told, stored = records.told, records.stored
    for update_id, count in Counter(update_id for update_id, _ in stored.updates).items():
        if count > 1:
            yield f"update {update_id} is stored {count} times"

    asked = Counter((action.person, action.pool, str(action.verb)) for action in told.actions)
    done = Counter((claim.person, claim.pool, "claim") for claim in stored.claims)
    releases = (e for e in stored.events if e.kind == "released" and e.reason not in BY_A_LINEUP)
    done.update((event.person, event.pool, "cancel") for event in releases)
    # A switch makes a claim in whichever ticket the person did not have.
    switches = (action for action in told.actions if action.verb == "switch")
    asked.update((action.person, pool, "claim") for action in switches for pool in TICKETS)
    if records.decisions:
        asked.update((person, SHOP, "claim") for person in records.decisions.reserved)
    for (person, pool, verb), count in done.items():
        if count > (times := asked[person, pool, verb]):
            yield f"person {person} asked to {verb} in {pool} {times} times; it was done {count}"

    # These each cause one message: an action, a rise from the waitlist, a lapse, the end of a
    # slot by a lineup's rules, a decision, a prize, and a guest's seat, which brings a question.
    causes = Counter(action.person for action in told.actions)
    causes.update(event.person for event in stored.events if event.reason == "waitlist")
    causes.update(event.person for event in stored.events if event.kind == "expired")
    ended = (event for event in stored.events if event.kind == "released")
    causes.update(event.person for event in ended if event.reason in BY_A_LINEUP)
    causes.update(event.person for event in stored.events if event.kind == "declined")
    causes.update(event.person for event in stored.events if event.reason == "approved")
    causes.update(entry.person for entry in records.entries if entry.state == "granted")
    causes.update(e.person for e in stored.events if (e.pool, e.kind) == (MEETUP, "granted"))
    # A claim that was kept is answered twice.
    causes.update({m.content.chat_id for m in stored.messages if KEPT in m.content.text})
    replies = Counter(m.content.chat_id for m in stored.messages if m.kind in ("news", "reply"))
    for person, extra in (replies - causes).items():
        yield f"person {person} was queued {extra} more messages than they gave cause for"

    for action in told.actions:
        if len(answers := told.answers.get(action.query_id, ())) > len(action.update_ids):
            yield f"update {action.update_ids[0]} was answered in {len(answers)} different ways"


def _received_twice(records: Records) -> Iterator[str]:
    for content in (records.received - _queued(records)).elements():
        yield f"chat {content.chat_id} got this more often than it was queued: {content.text!r}"


def _unsettled(records: Records) -> Iterator[str]:
    told, stored = records.told, records.stored
    for action in told.actions:
        for update_id in set(action.update_ids) - told.acknowledged:
            yield f"update {update_id} was never acknowledged"
        # The sandbox records no answer that came too late. Whoever got one has pressed again.
        if action.query_id and action.query_id not in told.answers and not action.repeated_by:
            yield (
                f"the press in update {action.update_ids[0]} was never answered within "
                f"{PRESS_DEADLINE:g} s"
            )
    for update_id, traceback in stored.updates:
        if traceback:
            yield f"update {update_id} failed: {traceback[-TRACEBACK_TAIL:]}"
    for message in stored.messages:
        if message.state in ("queued", "sending") and message.id <= records.last_message_id:
            yield f"message {message.id} is still {message.state}"
    for process in records.dead:
        yield f"a process ended by itself: {process}"


def _wrong_records(records: Records) -> Iterator[str]:
    yield from records.stored.audit_problems
    for content in (_queued(records, "sent") - records.received).elements():
        yield f"a message to {content.chat_id} is marked sent and never came: {content.text!r}"
    admitted = _queued(records, "sent", "unknown", "sending")
    for content in ((records.received & _queued(records)) - admitted).elements():
        yield f"a message to {content.chat_id} came and is marked unsent: {content.text!r}"


def _stranded(records: Records) -> Iterator[str]:
    told, stored = records.told, records.stored
    claimants = {(claim.person, claim.pool) for claim in stored.claims}
    shown_a_code = {win.person for win in told.wins if win.code}
    for action in told.actions:
        if (answer := told.first_answers.get(action.query_id)) is None:
            continue
        person = action.person
        if answer.text and answer.url:
            yield f"person {person} was answered with a text and a url, and apps drop such a url"
        if action.by_a_stranger and (person, action.pool) in claimants:
            if not answer.url and KEPT not in answer.text:
                yield f"person {person} has a claim in {action.pool}, and no url led to the bot"
            if action.pool == CODES and person not in shown_a_code:
                yield f"person {person} won in the channel, and never saw their code"
    for person in told.asked_again - records.unlucky:
        yield f"person {person} had to ask twice for their code, though no fault struck their chat"
    for message in stored.messages:
        if message.state == "failed":
            yield f"Telegram took message {message.id} ({message.kind}) in no form"
    for post in records.posts:
        if set(POSTED).isdisjoint(post.leads_to):
            yield f"a forward of this post has no link to its pool: {post.text!r}"


def _wrongly_lapsed(records: Records) -> Iterator[str]:
    if not (lapse := records.lapse):
        return
    unlucky = records.unlucky
    for person, due in lapse.due.items():
        state, told = lapse.found[person]
        if state != due:
            yield f"the claim of person {person} should be {due}, and is {state}"
        elif told != (due == "expired") and (told or person not in unlucky):
            yield f"the claim of person {person} is {state}, and they heard of {told} lapses"


def _wrongly_decided(records: Records) -> Iterator[str]:
    if not (decisions := records.decisions):
        return
    for pool in (CURATED, SHOP):
        changes = (event.taken_change for event in records.stored.events if event.pool == pool)
        if (peak := max(accumulate(changes), default=0)) > decisions.capacity:
            yield f"{pool} gave out {peak} slots of {decisions.capacity}"
    states = {c.person: c.state for c in records.stored.claims if c.pool in (CURATED, SHOP)}
    asked = {a.person: a.verb for a in records.told.actions if a.pool == CURATED}
    for person in asked.keys() | decisions.reserved:
        verbs, state = {*decisions.succeeded.get(person, ())}, states.get(person, "missing")
        if len(verbs) > 1:
            yield f"person {person} was both approved and declined"
        elif person in decisions.succeeded and not verbs:
            yield f"no call about the claim of person {person} succeeded"
        elif state not in STATES_AFTER[next(iter(verbs), asked.get(person, "reserve"))]:
            yield f"the claim of person {person} is {state} after {verbs or 'no decision'}"
    confirmed = [person for person, verbs in decisions.succeeded.items() if "confirm" in verbs]
    for person in {*confirmed, *decisions.receipts}:
        if (count := decisions.receipts.count(person)) != confirmed.count(person):
            yield f"person {person} has {count} receipts"


def _refused(records: Records) -> Iterator[str]:
    for method, reason in records.refusals:
        if not any(words in reason for words in BLAMELESS):
            yield f"{method}: {reason}"


def _missing_faults(records: Records) -> Iterator[str]:
    for name, count in records.faults.items():
        if not count:
            yield f"{name} never happened, so this run proves nothing about it; add people"


def _live_claims(records: Records) -> Counter[tuple[int, str]]:
    live = (claim for claim in records.stored.claims if claim.state in ("granted", "waiting"))
    return Counter((claim.person, claim.pool) for claim in live)


def _queued(records: Records, *states: str) -> Counter[Content]:
    """The rows that stand for a new message, in any of these states or, by default, in any."""
    rows = (message for message in records.stored.messages if message.kind not in EDITS)
    return Counter(row.content for row in rows if not states or row.state in states)


CHECKS: dict[str, Callable[[Records], Iterator[str]]] = {
    "slots oversold": _oversold,
    "acknowledged updates lost": _lost,
    "updates applied twice": _applied_twice,
    "messages received twice": _received_twice,
    "work left unsettled": _unsettled,
    "wrong records": _wrong_records,
    "people left stranded": _stranded,
    "entries lost or doubled": drawchecker.wrong_entries,
    "wrong winners": drawchecker.wrong_winners,
    "entrants told wrongly": drawchecker.wrongly_told,
    "parties seated wrongly": meetupchecker.wrong_seats,
    "reminders missed or doubled": meetupchecker.wrongly_reminded,
    "passes judged wrongly": meetupchecker.wrongly_admitted,
    "answers lost or misplaced": meetupchecker.wrong_answers,
    "rules of lineups broken": lineupchecker.broken_rules,
    "applications and reservations decided wrongly": _wrongly_decided,
    "offers and holds ended wrongly": _wrongly_lapsed,
    "webhooks lost or wrong": lambda records: wrong_deliveries(records.webhooks),
    "calls that Telegram refused": _refused,
    "processes that kept growing": lambda records: memory.growth(records.memory),
    "faults that did not happen": _missing_faults,
}
