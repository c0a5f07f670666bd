"""The checks of a rehearsal's event: its seats, its reminder, its door and its answers."""

from collections import Counter
from collections.abc import Iterator
from http import HTTPStatus
from itertools import accumulate

from config.rehearsal.backend import DOORS
from config.rehearsal.meetup import MeetupRecords, Party
from config.rehearsal.records import Records
from config.rehearsal.stage import MEETUP, QUESTIONS

ADMITTED_ONCE = [HTTPStatus.CREATED, *[HTTPStatus.CONFLICT] * (DOORS - 1)]
TURNED_AWAY = [HTTPStatus.NOT_FOUND] * DOORS


def wrong_seats(records: Records) -> Iterator[str]:
    if not (meetup := records.meetup):
        return
    seated, capacity = _seated(meetup), meetup.capacity
    actions = (each for each in records.told.actions if each.pool == MEETUP)
    gone = {each.person for each in actions if each.verb == "cancel"}
    # The news that a party has shrunk may be lost, but they know what they asked for.
    heard = {each: min(seats, meetup.sizes[each][-1]) for each, seats in meetup.seats.items()}
    believed = sum(seats for person, seats in heard.items() if person not in gone)
    held = sum(party.size for party in seated.values())
    changes = (event.taken_change for event in records.stored.events if event.pool == MEETUP)
    peak = max(accumulate(changes), default=0)
    if max(believed, held, peak) > capacity:
        yield (
            f"of {capacity} seats, people were told of {believed}, they hold {held}, "
            f"and the ledger peaked at {peak}"
        )
    for person, state, size, _ in meetup.parties:
        # A party may be refused more seats, and never fewer.
        asked = meetup.sizes.get(person, [0])
        if size not in asked or size > asked[-1]:
            yield f"person {person} asked for {asked} seats, and their party is of {size}"
        if state == "waiting" and size <= capacity - held:
            yield f"person {person} waits for {size} seats, and {capacity - held} are free"
    for person in meetup.seats.keys() - seated.keys() - gone:
        yield f"person {person} was told of seats, and has none"
    for person in seated.keys() - records.unlucky:
        if (seats := meetup.seats.get(person, 0)) != seated[person].size:
            yield f"person {person} has {seated[person].size} seats, and last heard of {seats}"


def wrongly_reminded(records: Records) -> Iterator[str]:
    if not (meetup := records.meetup):
        return
    seated = _seated(meetup)
    rows = [each for each in records.stored.messages if each.kind == "reminder"]
    queued = Counter(row.content.chat_id for row in rows)
    doubtful = {row.content.chat_id for row in rows if row.state == "unknown"}
    for person in {*seated, *queued, *meetup.reminders}:
        due, came = int(person in seated), meetup.reminders[person]
        if queued[person] != due or came > due or (came < due and person not in doubtful):
            yield f"person {person} was due {due}: {queued[person]} were queued, and {came} came"


def wrongly_admitted(records: Records) -> Iterator[str]:
    if not (meetup := records.meetup):
        return
    seated = _seated(meetup)
    for person, statuses in meetup.scans.items():
        if sorted(statuses) != (ADMITTED_ONCE if person in seated else TURNED_AWAY):
            its = "valid" if person in seated else "cancelled"
            yield f"the {its} pass of person {person} met {statuses} at the doors"
    lines = Counter(event.person for event in records.stored.events if event.kind == "checked_in")
    for party in meetup.parties:
        admitted = meetup.scans.get(party.person, []).count(HTTPStatus.CREATED)
        if not admitted == party.is_in == lines[party.person]:
            yield (
                f"person {party.person} was let in {admitted} times, counts as "
                f"{'in' if party.is_in else 'out'}, and has {lines[party.person]} in the ledger"
            )


def wrong_answers(records: Records) -> Iterator[str]:
    if not (meetup := records.meetup):
        return
    seated, unlucky = _seated(meetup), records.unlucky
    for (person, question), text in meetup.stored_answers.items():
        if text not in meetup.answers.get((person, question), ()):
            yield f"person {person} never said {text!r} to {question!r}"
    for (person, question), given in meetup.answers.items():
        stored = meetup.stored_answers.get((person, question))
        # The bot may have asked which question they meant, in a message that was lost.
        is_excused = stored is None and (person, question) in meetup.typed and person in unlucky
        if person in seated and stored != given[-1] and not is_excused:
            yield f"person {person} last said {given[-1]!r} to {question!r}, and it has {stored!r}"
    answered = Counter(person for person, _ in meetup.stored_answers)
    for person in seated.keys() - unlucky:
        if answered[person] < len(QUESTIONS):
            yield f"person {person} was taken through {answered[person]} questions alone"


def _seated(meetup: MeetupRecords) -> dict[int, Party]:
    return {party.person: party for party in meetup.parties if party.state == "granted"}
