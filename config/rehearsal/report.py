"""A rehearsal's result as plain text."""

from collections import Counter
from collections.abc import Iterator

from config.rehearsal.checker import Findings
from config.rehearsal.faults import FAULTS
from config.rehearsal.records import Records
from config.rehearsal.stage import GIVEAWAY

# Enough to see a pattern. One broken guard can yield thousands.
EXAMPLES = 5


def report(records: Records, findings: Findings) -> Iterator[str]:
    told, stored = records.told, records.stored
    yield "\nThe drop"
    yield _figure(len(told.acknowledged), "updates acknowledged")
    claims = Counter(f"{claim.pool} {claim.state}" for claim in stored.claims)
    claims.update(f"{GIVEAWAY} {entry.state}" for entry in records.entries)
    messages = Counter(f"messages {message.state}" for message in stored.messages)
    for name, count in (*sorted(claims.items()), *sorted(messages.items())):
        yield _figure(count, name)
    if records.faults:
        yield "\nFaults"
    for name, count in records.faults.items():
        yield _figure(count, f"{FAULTS[name]} ({name})")
    yield "\nChecks"
    for name, violations in findings.items():
        yield _figure(len(violations), name)
        for violation in violations[:EXAMPLES]:
            yield f"{'':13}{violation}"


def _figure(count: int, name: str) -> str:
    return f"{count:>9,}  {name}"
