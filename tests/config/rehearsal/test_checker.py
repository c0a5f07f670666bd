"""One real rehearsal with every fault, and the checker's view of it with each record falsified."""

import pickle
from dataclasses import replace

import pytest
from django.core.management import CommandError, call_command

from bot.sandbox import Sandbox
from config.rehearsal.checker import check
from config.rehearsal.crowd import Action
from config.rehearsal.deployment import Deployment
from config.rehearsal.drop import Drop, Plan
from config.rehearsal.faults import FAULTS, KILLS, RESTART, Faults
from config.rehearsal.lapse import LapseRecords, Outcome
from config.rehearsal.lineupchecker import broken_rules
from config.rehearsal.memory import TELLING_UPDATES, Sample
from config.rehearsal.records import (
    Answer,
    ClaimRow,
    EventRow,
    LineupSeats,
    Win,
    read_posts,
    read_refusals,
)
from config.rehearsal.stage import (
    CHANNEL,
    CODES,
    CURATED,
    IN_LINEUPS,
    MEETUP,
    POSTED,
    QUESTIONS,
    SEATS,
    SHOP,
    Stage,
)
from tests.bot.sandbox.rig import Client, keyboard

pytestmark = pytest.mark.postgresql

SLOTS = 30
STRANGER = 1
LINK = f"https://t.me/DibsSandboxBot?start={CODES}"
TOWN, MEAL, TALK = QUESTIONS
# Other tests are using the server. `test_command.py` restarts one.
ASKED = FAULTS.keys() - {RESTART}


class StageWithShortLeases(Stage):
    def start_workers(self):
        self.deployment.sql("UPDATE bot_attempt SET busy_until = now() WHERE result = 'in_flight'")
        self.deployment.sql("UPDATE bot_keptclaim SET due_at = now()")
        self.deployment.sql("UPDATE pools_draw SET due_at = now() WHERE due_at > now()")
        super().start_workers()


@pytest.fixture(scope="module")
def rehearse(postgres, migrated_template, tmp_path_factory):
    def run(plan):
        url = postgres.create_database(migrated_template.database_url)
        with Sandbox(seed=1) as sandbox, Deployment(tmp_path_factory.mktemp("drop"), url) as dibs:
            # Only the `late` fault may make an answer late here, and not a machine that is busy.
            sandbox.press_deadline = sandbox.query_lifetime
            return Drop(StageWithShortLeases(dibs, sandbox), plan).run()

    return run


@pytest.fixture(scope="module")
def rehearsed(rehearse):
    return rehearse(Plan(400, SLOTS, 1, ASKED, pressers=50, has_lineups_and_approvals=False))


@pytest.fixture(scope="module")
def with_lineups(rehearse):
    """It also has approvals and reservations. Only long tests use it."""
    return rehearse(Plan(400, SLOTS, 1, ASKED))


@pytest.fixture
def records(rehearsed):
    """A copy, made far sooner than `deepcopy` would."""
    return pickle.loads(pickle.dumps(rehearsed))


def violations(records):
    return {name: found for name, found in check(records).items() if found}


def test_a_drop_keeps_every_promise_under_every_fault(rehearsed):
    assert not (found := violations(rehearsed)), str(found)
    assert rehearsed.faults.keys() == ASKED
    assert rehearsed.faults["kill-server"] == 3
    for pool in (SEATS, CODES):
        assert len(claims(rehearsed, pool, "granted")) == SLOTS
    assert claims(rehearsed, SEATS, "waiting")
    assert any(event.reason == "waitlist" for event in rehearsed.stored.events)
    assert {win.pool for win in rehearsed.told.wins} == {SEATS, CODES}
    # The posts were sent, and edited as the pools filled.
    assert len(rehearsed.posts) > 2
    assert {pool for post in rehearsed.posts for pool in post.leads_to} == {*POSTED}


def test_the_giveaway_met_every_kind_of_entrant(rehearsed):
    draw = rehearsed.draw
    assert {entry.state for entry in draw.entries} >= {"granted", "lost", "released"}
    assert len(draw.proof["winners"]) == draw.prizes == 20
    assert rehearsed.faults["kill-draw"] == rehearsed.faults["beacon"] == 2
    assert draw.left
    in_time = {entry.person for entry in draw.entries}.intersection(draw.latecomers)
    assert 0 < len(in_time) < len(draw.latecomers)


def test_the_event_met_every_kind_of_guest(rehearsed):
    meetup = rehearsed.meetup
    assert {party.state for party in meetup.parties} == {"granted", "waiting", "released"}
    assert {party.is_in for party in seated(rehearsed)} == {True, False}
    assert {tuple(sorted(each)) for each in meetup.scans.values()} == {(201, 409), (404, 404)}
    assert max(party.size for party in seated(rehearsed)) > 1
    assert any(e.pool == MEETUP and e.reason == "waitlist" for e in rehearsed.stored.events)
    assert {question for _, question in meetup.stored_answers} == {*QUESTIONS}
    assert any(len(given) > 1 for given in meetup.answers.values())


@pytest.mark.long
def test_the_lineups_met_every_kind_of_chooser(with_lineups):
    events = [event for event in with_lineups.stored.events if event.pool in IN_LINEUPS]
    assert {event.reason for event in events} >= {"switched", "needed_slot_ended", "waitlist"}
    assert {event.pool for event in events if event.kind == "granted"} == {*IN_LINEUPS}
    # The shared capacity was reached, or a smaller one would not show as broken.
    assert any("that they share" in each for each in with_fewer_seats(with_lineups, shared=1))


@pytest.mark.long
def test_every_kind_of_decision_was_made(with_lineups):
    def states(pool):
        return {claim.state for claim in with_lineups.stored.claims if claim.pool == pool}

    assert states(CURATED) >= {"applied", "granted", "declined"}
    assert states(SHOP) == {"held", "granted"}
    assert len(with_lineups.decisions.reserved) == with_lineups.decisions.capacity


def with_fewer_seats(records, seats=0, shared=0):
    fewer = LineupSeats(records.lineups.seats - seats, records.lineups.shared - shared)
    return list(broken_rules(replace(records, lineups=fewer)))


def test_the_memory_of_every_process_is_read(rehearsed):
    last = rehearsed.memory[-1]
    assert (len(last.server), len(last.workers)) == (3, 2)
    assert all(20 < size < 1000 for size in (*last.server.values(), *last.workers.values()))


def claims(records, pool, state):
    return [claim for claim in records.stored.claims if (claim.pool, claim.state) == (pool, state)]


def shown_code(records):
    return next(win for win in records.told.wins if win.code)


def change_a_sent_message(records, state):
    messages = records.stored.messages
    index = next(n for n, m in enumerate(messages) if m.state == "sent" and m.kind == "news")
    messages[index] = messages[index]._replace(state=state)


def sent_message(records):
    return next(m for m in records.stored.messages if m.state == "sent" and m.kind == "news")


def single_press(records):
    answered = (a for a in records.told.actions if a.query_id in records.told.answers)
    return next(a for a in answered if len(a.update_ids) == 1 and not a.repeated_by)


def press_only_once(records):
    late = (a for a in records.told.actions if a.query_id not in records.told.answers)
    next(action for action in late if action.repeated_by).repeated_by = None


def undo_a_cancel(records):
    last_words = {(action.person, action.pool): action for action in records.told.actions}
    person = next(action.person for action in last_words.values() if action.verb == "cancel")
    records.stored.claims.append(ClaimRow(person, SEATS, "waiting", ""))


def overdraw_for_a_moment(records):
    records.stored.events += [EventRow(STRANGER, SEATS, "granted", "", n) for n in (1, -1)]


def write_unanswered(records):
    records.told.actions.append(Action(STRANGER, "greet", "", [min(records.told.acknowledged)]))


def winning_press(records):
    winners = {claim.person for claim in claims(records, CODES, "granted")}
    presses = (a for a in records.told.actions if a.by_a_stranger and a.pool == CODES)
    return next(press for press in presses if press.person in winners and not press.repeated_by)


def answer_a_winner(records, text, url):
    records.told.first_answers[winning_press(records).query_id] = Answer(text, url)


def hide_a_code(records):
    winner = winning_press(records).person
    records.told.wins = {win for win in records.told.wins if win.person != winner}


def send_to_the_channel(records, **content):
    """Through a real sandbox, so that the reading of its calls is tested too."""
    with Sandbox() as sandbox, (api := Client(sandbox)).http:
        sandbox.add_chat(CHANNEL)
        api.post("sendMessage", chat_id=CHANNEL, text="Codes", **content)
    records.posts += read_posts(sandbox)
    records.refusals += read_refusals(sandbox)


def entry(records, state):
    return next(each for each in records.draw.entries if each.state == state)


def add_an_entry(records, **changes):
    records.draw.entries.append(entry(records, "lost")._replace(**changes))


def swap_a_winner(records):
    entries, loser = records.draw.entries, entry(records, "lost")
    entries[entries.index(loser)] = loser._replace(state="granted")


def leave_a_winner_untold(records):
    winner = entry(records, "granted").person
    records.told.actions.append(Action(winner, "enter", "giveaway"))
    records.draw.asked.add(winner)
    records.stored.messages[:] = [m for m in records.stored.messages if m.state != "unknown"]


def seated(records):
    return [party for party in records.meetup.parties if party.state == "granted"]


def guest(records):
    """One who was let in, and whose chat no fault struck as far as the records tell."""
    person = next(party.person for party in seated(records) if party.is_in)
    messages = records.stored.messages
    messages[:] = [m._replace(state="sent") if m.content.chat_id == person else m for m in messages]
    return person


def dropout(records):
    return next(person for person, statuses in records.meetup.scans.items() if 404 in statuses)


def change_a_party(records, person, **changes):
    parties = records.meetup.parties
    parties[:] = [each._replace(**changes) if each.person == person else each for each in parties]


def tell_a_stranger(records, seats):
    records.meetup.seats[STRANGER], records.meetup.sizes[STRANGER] = seats, [seats]


def overfill_for_a_moment(records):
    records.stored.events += [EventRow(STRANGER, MEETUP, "granted", "", n) for n in (99, -99)]


def queue_a_reminder_again(records):
    records.stored.messages.append(next(m for m in records.stored.messages if m.kind == "reminder"))


def check_in_again(records):
    records.stored.events.append(EventRow(guest(records), MEETUP, "checked_in", "pass", 0))


def misplace_an_answer(records):
    answers = records.meetup.stored_answers
    person = next(person for person, question in answers if question == TOWN)
    answers[person, TALK] = answers[person, TOWN]


def answered(records):
    people = {party.person for party in seated(records)}
    return next(key for key in records.meetup.stored_answers if key[0] in people and key[1] == MEAL)


def never_ask(records):
    person = guest(records)
    for answers in (records.meetup.answers, records.meetup.stored_answers):
        answers.pop((person, TALK), None)


def leak(records, updates=TELLING_UPDATES, megabytes=111, pid=1):
    records.memory = [Sample(0, {}, {1: 100}), Sample(updates, {}, {pid: megabytes})]


def choose(records, *steps, reason=""):
    records.stored.events += [EventRow(STRANGER, pool, kind, reason, 0) for kind, pool in steps]


GETS_DAY, GETS_NIGHT, GETS_WORKSHOP = (("granted", pool) for pool in IN_LINEUPS)
LOSES_DAY = ("released", GETS_DAY[1])


def decide(records, state, *verbs):
    records.decisions.succeeded[claims(records, CURATED, state)[0].person] = verbs


def count_a_receipt_again(records):
    records.decisions.receipts.append(records.decisions.receipts[0])


def lapse(records, state, told):
    records.lapse = LapseRecords(1, 1.0, {STRANGER: "expired"}, {STRANGER: Outcome(state, told)})


DECIDED = "applications and reservations decided wrongly"
LAPSES, LINEUPS = "offers and holds ended wrongly", "rules of lineups broken"
PARTIES, REMINDERS = "parties seated wrongly", "reminders missed or doubled"
PASSES, ANSWERS = "passes judged wrongly", "answers lost or misplaced"
ENTRIES, WINNERS, TOLD = "entries lost or doubled", "wrong winners", "entrants told wrongly"
# The figure that must rise, words from its finding, and how to falsify the records.
FALSIFICATIONS = [
    (
        "slots oversold",
        f"{SLOTS + 1} hold one",
        lambda r: r.stored.claims.append(ClaimRow(STRANGER, SEATS, "granted", "")),
    ),
    (
        "slots oversold",
        "people were told",
        lambda r: r.told.wins.update(Win(n, CODES, "") for n in range(SLOTS)),
    ),
    ("slots oversold", f"peaked at {SLOTS + 1}", overdraw_for_a_moment),
    (
        "slots oversold",
        "2 live claims",
        lambda r: r.stored.claims.append(claims(r, SEATS, "waiting")[0]),
    ),
    (
        "slots oversold",
        "2 people were shown",
        lambda r: r.told.wins.add(shown_code(r)._replace(person=STRANGER)),
    ),
    ("acknowledged updates lost", "is not stored", lambda r: r.stored.updates.pop()),
    ("acknowledged updates lost", "told of a win", lambda r: r.stored.events.clear()),
    (
        "acknowledged updates lost",
        "told of a win",
        lambda r: r.told.wins.add(shown_code(r)._replace(code="OTHER")),
    ),
    (
        "acknowledged updates lost",
        "has no claim",
        lambda r: r.stored.claims.remove(claims(r, SEATS, "waiting")[0]),
    ),
    ("acknowledged updates lost", "still has a claim", undo_a_cancel),
    ("acknowledged updates lost", "no reply was queued", write_unanswered),
    (
        "updates applied twice",
        "stored 2 times",
        lambda r: r.stored.updates.append(r.stored.updates[0]),
    ),
    (
        "updates applied twice",
        "asked to claim",
        lambda r: r.stored.claims.extend(claims(r, SEATS, "released")),
    ),
    (
        "updates applied twice",
        "asked to cancel",
        lambda r: r.stored.events.extend([e for e in r.stored.events if e.kind == "released"]),
    ),
    (
        "updates applied twice",
        "more messages",
        lambda r: r.stored.messages.extend(r.stored.messages),
    ),
    (
        "updates applied twice",
        "2 different ways",
        lambda r: r.told.answers[single_press(r).query_id].add("Other words"),
    ),
    (
        "messages received twice",
        "more often than it was queued",
        lambda r: r.received.update([sent_message(r).content]),
    ),
    ("work left unsettled", "never acknowledged", lambda r: r.told.acknowledged.pop()),
    (
        "work left unsettled",
        "never answered",
        lambda r: r.told.answers.pop(single_press(r).query_id),
    ),
    ("work left unsettled", "never answered within 15 s", press_only_once),
    ("work left unsettled", "failed: Boom", lambda r: r.stored.updates.append((1, "Boom"))),
    ("work left unsettled", "still queued", lambda r: change_a_sent_message(r, "queued")),
    ("work left unsettled", "still sending", lambda r: change_a_sent_message(r, "sending")),
    ("work left unsettled", "ended by itself", lambda r: r.dead.append("work")),
    ("wrong records", "is off", lambda r: r.stored.audit_problems.append("The ledger is off")),
    ("wrong records", "never came", lambda r: r.received.pop(sent_message(r).content)),
    ("wrong records", "marked unsent", lambda r: change_a_sent_message(r, "failed")),
    ("people left stranded", "a text and a url", lambda r: answer_a_winner(r, "Yours", LINK)),
    ("people left stranded", "no url led", lambda r: answer_a_winner(r, "Yours", "")),
    ("people left stranded", "never saw their code", hide_a_code),
    ("people left stranded", "had to ask twice", lambda r: r.told.asked_again.add(STRANGER)),
    ("people left stranded", "no link", lambda r: send_to_the_channel(r, **keyboard(url=LINK))),
    (
        "calls that Telegram refused",
        "Wrong HTTP URL",
        lambda r: send_to_the_channel(r, **keyboard(url="http://localhost/")),
    ),
    (
        "calls that Telegram refused",
        "can't parse entities",
        lambda r: send_to_the_channel(r, entities=[{"type": "bold", "offset": 0, "length": 9}]),
    ),
    (ENTRIES, "has 2 entries", lambda r: add_an_entry(r, ticket=9999)),
    (ENTRIES, "2 people have ticket", lambda r: add_an_entry(r, person=STRANGER)),
    (ENTRIES, "not theirs", lambda r: r.draw.tickets[entry(r, "lost").person].add(9999)),
    (ENTRIES, "missing from the seal", lambda r: r.draw.proof["tickets"].pop()),
    (ENTRIES, "withdrawn", lambda r: r.draw.proof["tickets"].append(entry(r, "released").ticket)),
    (WINNERS, "never took place", lambda r: r.draw.proof.update(signature=None)),
    (WINNERS, "its tickets give", lambda r: r.draw.proof["tickets"].pop()),
    (WINNERS, "the beacon gives", lambda r: setattr(r.draw, "signature", "00" * 48)),
    (WINNERS, "has no prize", lambda r: r.draw.entries.remove(entry(r, "granted"))),
    (WINNERS, "holds a prize and lost", swap_a_winner),
    (WINNERS, "holds a prize and lost", lambda r: r.draw.left.add(entry(r, "granted").person)),
    (WINNERS, "does not show", lambda r: setattr(r.draw, "post", "Entries: 100")),
    (TOLD, "was sent []", lambda r: r.draw.codes[entry(r, "granted").person].clear()),
    (TOLD, "'AGAIN']", lambda r: r.draw.codes[entry(r, "granted").person].append("AGAIN")),
    (TOLD, "told of a prize", lambda r: r.draw.codes[entry(r, "lost").person].append("KEY")),
    (TOLD, "did not ask for", lambda r: r.draw.queued.update([entry(r, "lost").person] * 4)),
    (TOLD, "had to ask", leave_a_winner_untold),
    (PARTIES, "people were told of", lambda r: tell_a_stranger(r, SLOTS)),
    (PARTIES, "they hold", lambda r: change_a_party(r, guest(r), size=SLOTS)),
    (PARTIES, "the ledger peaked", overfill_for_a_moment),
    (PARTIES, "their party is of", lambda r: r.meetup.sizes[guest(r)].append(0)),
    (PARTIES, "are free", lambda r: change_a_party(r, guest(r), state="waiting")),
    (PARTIES, "and has none", lambda r: tell_a_stranger(r, 1)),
    (PARTIES, "last heard of 0", lambda r: r.meetup.seats.pop(guest(r), None)),
    (REMINDERS, "2 were queued", queue_a_reminder_again),
    (REMINDERS, "and 2 came", lambda r: r.meetup.reminders.__setitem__(guest(r), 2)),
    (REMINDERS, "and 0 came", lambda r: r.meetup.reminders.pop(guest(r))),
    (REMINDERS, "was due 0", lambda r: r.meetup.reminders.update([dropout(r)])),
    (PASSES, "met [201, 201]", lambda r: r.meetup.scans.update({guest(r): [201, 201]})),
    (PASSES, "met [409, 409]", lambda r: r.meetup.scans.update({guest(r): [409, 409]})),
    (PASSES, "the cancelled pass", lambda r: r.meetup.scans.update({dropout(r): [201, 409]})),
    (PASSES, "counts as out", lambda r: change_a_party(r, guest(r), is_in=False)),
    (PASSES, "0 times, counts as in", lambda r: change_a_party(r, dropout(r), is_in=True)),
    (PASSES, "has 2 in the ledger", check_in_again),
    (ANSWERS, "never said", misplace_an_answer),
    (ANSWERS, "it has None", lambda r: r.meetup.stored_answers.pop(answered(r))),
    (ANSWERS, "last said 'Later'", lambda r: r.meetup.answers[answered(r)].append("Later")),
    (ANSWERS, "questions alone", never_ask),
    (LAPSES, "should be expired, and is held", lambda r: lapse(r, "held", 0)),
    (LAPSES, "heard of 0 lapses", lambda r: lapse(r, "expired", 0)),
    (LAPSES, "heard of 2 lapses", lambda r: lapse(r, "expired", 2)),
    ("people left stranded", "in no form", lambda r: change_a_sent_message(r, "failed")),
    ("processes that kept growing", "from 100 to 111 MB", leak),
    ("faults that did not happen", "cut never happened", lambda r: r.faults.update(cut=0)),
]


@pytest.mark.parametrize(("figure", "words", "falsify"), FALSIFICATIONS)
def test_the_checker_catches(records, figure, words, falsify):
    falsify(records)
    assert any(words in finding for finding in check(records)[figure])


@pytest.mark.long
def test_lineups_and_approvals_keep_their_promises_under_every_fault(with_lineups):
    assert not (found := violations(with_lineups)), str(found)


@pytest.mark.long
@pytest.mark.parametrize(
    ("figure", "words", "falsify"),
    [
        (LINEUPS, "had both tickets", lambda r: choose(r, GETS_DAY, GETS_NIGHT)),
        (LINEUPS, "got the workshop without", lambda r: choose(r, GETS_WORKSHOP)),
        (LINEUPS, "kept the workshop", lambda r: choose(r, GETS_DAY, GETS_WORKSHOP, LOSES_DAY)),
        (LINEUPS, "has lost theirs", lambda r: choose(r, GETS_DAY, LOSES_DAY)),
        (LINEUPS, "the claims differ", lambda r: choose(r, GETS_DAY)),
        (LINEUPS, "agreed to 0 switches", lambda r: choose(r, LOSES_DAY, reason="switched")),
        (LINEUPS, "day gave out seat 2 of 1", lambda r: setattr(r, "lineups", LineupSeats(1, 99))),
        (DECIDED, "slots of 0", lambda r: setattr(r.decisions, "capacity", 0)),
        (DECIDED, "both approved and", lambda r: decide(r, "granted", "approve", "decline")),
        (DECIDED, "is applied after {'approve'}", lambda r: decide(r, "applied", "approve")),
        (DECIDED, "is granted after {'decline'}", lambda r: decide(r, "granted", "decline")),
        (DECIDED, "no call about", lambda r: decide(r, "applied")),
        (DECIDED, "has 2 receipts", count_a_receipt_again),
    ],
)
def test_the_checker_of_lineups_and_approvals_catches(with_lineups, figure, words, falsify):
    test_the_checker_catches(pickle.loads(pickle.dumps(with_lineups)), figure, words, falsify)


@pytest.mark.parametrize("but", [{"updates": TELLING_UPDATES - 1}, {"megabytes": 109}, {"pid": 2}])
def test_growth_counts_only_if_it_is_large_and_in_one_long_life(records, but):
    leak(records, **but)
    assert violations(records) == {}


def test_a_violation_is_shown_and_fails_the_command(records, monkeypatch, capsys):
    records.received.update([sent_message(records).content])
    monkeypatch.setattr("config.management.commands.rehearse._rehearse", lambda *_: records)
    with pytest.raises(CommandError, match=r"failed: messages received twice\.$"):
        call_command("rehearse")
    assert "1  messages received twice\n             chat " in capsys.readouterr().out


def test_a_fault_that_was_asked_for_and_never_struck_counts_zero(tmp_path):
    with Sandbox() as sandbox:
        faults = Faults(Stage(Deployment(tmp_path), sandbox), FAULTS)
        faults.begin(people=400, seed=1)
        assert faults.counts() == dict.fromkeys(FAULTS, 0)


def test_kills_that_come_early_are_no_fewer(tmp_path):
    with Sandbox() as sandbox:
        faults = Faults(Stage(Deployment(tmp_path), sandbox), KILLS)
        spread, early = (faults.begin(5000, 1, kills_until=share) for share in (1, 0.5))
    assert len(early) == len(spread) == 10
    assert early[-1][0] < 2500 < spread[-1][0]
