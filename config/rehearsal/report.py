"""A rehearsal's result as plain text."""

from collections import Counter
from collections.abc import Iterator

from bot.sandbox.queries import PRESS_DEADLINE
from config.rehearsal.checker import Findings
from config.rehearsal.faults import FAULTS, REFUSALS
from config.rehearsal.memory import Sample
from config.rehearsal.records import Records
from config.rehearsal.stage import GIVEAWAY, KEPT

# Enough to see a pattern. One broken guard can yield thousands.
EXAMPLES = 5


def report(records: Records, findings: Findings) -> Iterator[str]:
    told, stored = records.told, records.stored
    yield "\nThe drop"
    yield _figure(len(told.acknowledged), "updates acknowledged")
    presses = [action.query_id for action in told.actions if action.query_id]
    seen = sum(press in told.answers for press in presses)
    yield _figure(seen, f"presses answered within {PRESS_DEADLINE:g} s")
    yield _figure(len(presses) - seen, "presses answered too late to be seen")
    claims = Counter(f"{claim.pool} {claim.state}" for claim in stored.claims)
    claims.update(f"{GIVEAWAY} {entry.state}" for entry in records.entries)
    messages = Counter(f"messages {message.state}" for message in stored.messages)
    for name, count in (*sorted(claims.items()), *sorted(messages.items())):
        yield _figure(count, name)
    switches = sum((e.kind, e.reason) == ("released", "switched") for e in stored.events)
    yield _figure(switches, "switches between tickets")
    if plainer := sum(bool(message.left_out) for message in stored.messages):
        yield _figure(plainer, "messages in a plainer form")
    if lapse := records.lapse:
        yield _figure(lapse.overdue, "offers and holds overdue together, in an outage")
        yield _figure(round(lapse.seconds), "seconds from the restart until the last had lapsed")
    if meetup := records.meetup:
        kept = {each.content.chat_id for each in stored.messages if KEPT in each.content.text}
        yield _figure(len(kept), "guests sent word that their claim was kept")
        yield _figure(len(meetup.stored_answers), "answers stored")
        yield _figure(meetup.reminders.total(), "reminders received")
        yield _figure(sum(party.is_in for party in meetup.parties), "parties let in")
    if webhooks := records.webhooks:
        yield _figure(
            webhooks.received.total(), f"webhooks taken, for {len(webhooks.ledger):,} events"
        )
    yield from _memory(records.memory)
    if records.faults:
        yield "\nFaults"
    for name, count in records.faults.items():
        yield _figure(count, f"{(FAULTS | REFUSALS)[name]} ({name})")
    yield "\nChecks"
    for name, violations in findings.items():
        yield _figure(len(violations), name)
        for violation in violations[:EXAMPLES]:
            yield f"{'':13}{violation}"


def _memory(samples: list[Sample]) -> Iterator[str]:
    if any(each.server for each in samples):
        yield "\nMemory of each process, in MB"
        for earlier, each in zip([samples[0], *samples], samples, strict=False):
            server, workers = (
                ", ".join(f"{sizes[pid]:.0f}" for pid in sorted(sizes))
                for sizes in (each.server, each.workers)
            )
            lived_on = {*each.server, *each.workers} == {*earlier.server, *earlier.workers}
            note = "" if lived_on else " (restarted since)"
            yield _figure(each.updates, f"updates: server {server}; workers {workers}{note}")


def _figure(count: int, name: str) -> str:
    return f"{count:>9,}  {name}"
