"""The checks of a rehearsal's giveaway. They repeat the draw with none of the code that made it."""

from collections import Counter
from collections.abc import Iterator
from hashlib import sha256

from config.rehearsal.giveaway import DrawRecords
from config.rehearsal.records import Records, Told
from config.rehearsal.stage import GIVEAWAY


def wrong_entries(records: Records) -> Iterator[str]:
    if not (draw := records.draw):
        return
    for person, count in Counter(entry.person for entry in draw.entries).items():
        if count > 1:
            yield f"person {person} has {count} entries"
    for ticket, count in Counter(entry.ticket for entry in draw.entries).items():
        if count > 1:
            yield f"{count} people have ticket {ticket}"
    held = {entry.person: entry.ticket for entry in draw.entries}
    for person, heard in draw.tickets.items():
        for ticket in heard - {held.get(person)}:
            yield f"person {person} was told of ticket {ticket}, which is not theirs"

    sealed, entrants = set(draw.proof.get("tickets", ())), _entrants(draw, records.told)
    for person in entrants:
        if held.get(person) not in sealed:
            yield f"person {person} entered, and is missing from the seal"
    for ticket in sealed - {held.get(person) for person in entrants}:
        yield f"ticket {ticket} is sealed, though it was withdrawn or refused"


def wrong_winners(records: Records) -> Iterator[str]:
    if not (draw := records.draw):
        return
    if not draw.proof.get("signature"):
        yield "the draw never took place"
        return
    digest, winners = _repeat(draw)
    if draw.proof["digest"] != digest:
        yield f"the proof's digest is {draw.proof['digest']}, and its tickets give {digest}"
    if draw.proof["winners"] != winners:
        yield f"the proof's winners are {draw.proof['winners']}, and the beacon gives {winners}"
    holding = {entry.ticket for entry in draw.entries if entry.state == "granted"}
    for ticket in holding ^ set(winners):
        yield f"ticket {ticket} {'holds a prize and lost' if ticket in holding else 'has no prize'}"
    for published in (digest, str(draw.proof["round"]), ", ".join(map(str, winners[:10]))):
        if published not in draw.post:
            yield f"the post does not show {published}"


def wrongly_told(records: Records) -> Iterator[str]:
    if not (draw := records.draw):
        return
    prizes = {entry.person: entry.code for entry in draw.entries if entry.state == "granted"}
    for person, codes in draw.codes.items():
        if person in prizes and codes != [prizes[person]]:
            yield f"person {person} won {prizes[person]}, and was sent {codes}"
        if person not in prizes and codes:
            yield f"person {person} lost, and was told of a prize"
    commands = Counter(each.person for each in records.told.actions if not each.query_id)
    for person in draw.codes.keys() - prizes.keys():
        if draw.queued[person] > commands[person]:
            yield f"person {person} lost, and was queued a message that they did not ask for"

    entered = (each for each in records.told.actions if each.verb in ("enter", "withdraw"))
    wrote = {each.person for each in entered if not each.query_id}
    for person in (draw.asked & wrote & prizes.keys()) - records.unlucky:
        yield f"person {person} won and had to ask, though the bot could write to them"


def _entrants(draw: DrawRecords, told: Told) -> set[int]:
    """Those whose last word was to enter. Of the latecomers, those who were given a ticket."""
    actions, answers = told.actions, told.first_answers
    last_words = {each.person: each.verb for each in actions if each.verb in ("enter", "withdraw")}
    wanted = {person for person, verb in last_words.items() if verb == "enter"}
    late = (each for each in actions if each.verb == "enter" and each.person in draw.latecomers)
    answered = ((each.person, answers.get(each.query_id)) for each in late)
    return wanted - {person for person, answer in answered if answer and "Too late" in answer.text}


def _repeat(draw: DrawRecords) -> tuple[str, list[int]]:
    """The digest and the winners, from the sealed tickets, the beacon, and who really left."""
    tickets = sorted(draw.proof["tickets"])
    digest = sha256("\n".join(map(str, [GIVEAWAY, draw.prizes, *tickets])).encode()).hexdigest()
    randomness = sha256(bytes.fromhex(draw.signature)).hexdigest()
    order = sorted(tickets, key=lambda n: sha256(f"{randomness}:{digest}:{n}".encode()).hexdigest())
    gone = {entry.ticket for entry in draw.entries if entry.person in draw.left}
    return digest, [ticket for ticket in order if ticket not in gone][: draw.prizes]
