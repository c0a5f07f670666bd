"""Seeded people, each playing a part, and their own record of what they did.

They do only what Telegram's apps let them: their first message is a /start, and they reach the bot
from a press only if its answer takes them there.
"""

import random
import re
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Literal

from bot.sandbox import Person, Sandbox, links_in
from bot.sandbox.apps import buttons
from bot.sandbox.wire import Json
from config.rehearsal.stage import CODES, FRIENDS, POSTED, SEATS, WON

# More than Telegram's 100 connections, so that all of them are busy.
AT_ONCE = 150
# Between two of a person's turns this many others have theirs, so that a reply can arrive.
TURNS_BETWEEN = 300
# Someone who has seen no answer to so many presses of one button gives up.
MOST_TRIES = 3
# Above 2**32, as real ids are.
FIRST_ID = 7_000_000_000

Verb = Literal[
    "claim", "cancel", "greet", "consider", "enter", "withdraw", "ask", "answer", "pay", "switch"
]
# Each item is one turn's updates. They are sent together and may overtake each other; the next
# turn waits until all of them are acknowledged.
Part = Iterator[list[Json]]


@dataclass(slots=True)
class Action:
    """One thing that a person did once, however often Telegram told of it."""

    person: int
    verb: Verb
    pool: str
    update_ids: list[int] = field(default_factory=list)
    # A press has one, and a command none.
    query_id: str = ""
    # Whether the person had never started the bot, which therefore could not write to them.
    by_a_stranger: bool = False
    # How many presses of this button went before it, each answered too late to be seen.
    earlier_tries: int = 0
    # The person's next press of the button, if they saw no answer to this one.
    repeated_by: "Action | None" = None


class Crowd:
    first_id = FIRST_ID

    def __init__(
        self, sandbox: Sandbox, post: Json, people: int, seed: int, *, late_duplicates: bool = True
    ) -> None:
        self.size = people
        self.arrived = self.finished = 0
        # Each person's actions stand in the order in which that person did them.
        self.actions: list[Action] = []
        # Those whom a press took to the bot for a code, and those of them who had to ask again.
        self._collectors: list[Person] = []
        self.asked_again: set[int] = set()
        # Those who have left the channel.
        self.left: set[int] = set()
        self._by_update: dict[int, Action] = {}
        self._sandbox, self._late_duplicates = sandbox, late_duplicates
        self._channel = post["chat"]["id"]
        self._in_flight: list[tuple[Part, list[Json]]] = []
        cast = self._cast(random.Random(f"crowd {seed}"), people)
        self._line = deque(self._play(part, self.first_id + n) for n, part in enumerate(cast))

    def advance(self, arrivals: int | None = None) -> bool:
        """Give people their turns. True once that many have come or, by default, all are done."""
        waiting = []
        for part, sent in self._in_flight:
            if not all(update["update_id"] in self._sandbox.acknowledged for update in sent):
                waiting.append((part, sent))
            elif any(map(self._saw_no_answer, sent)):
                self._line.insert(TURNS_BETWEEN, chain(self._presses_once_more(sent), part))
            else:
                self._line.insert(TURNS_BETWEEN, part)
        self._in_flight = waiting
        while arrivals is None or self.arrived < arrivals:
            if not self._line or len(self._in_flight) >= AT_ONCE:
                return not self._line and not self._in_flight
            part = self._line.popleft()
            if updates := next(part, None):
                self._in_flight.append((part, updates))
                for update in updates:
                    self._sandbox.deliver(update)
        return True

    def ask_again(self) -> None:
        """Line up the winners whose code has not come. They go back to the post, as it is now."""
        for person in self._collectors:
            if not any(WON[CODES] in message["text"] for message in person.messages):
                self.asked_again.add(person.id)
                self._line.append(self._uses_the_post(person, CODES))

    def _cast(self, dice: random.Random, people: int) -> list[Callable[[Person], Part]]:
        parts = self._parts()
        return dice.choices(list(parts), list(parts.values()), k=people)

    def _parts(self) -> dict[Callable[[Person], Part], int]:
        """The parts that people can play, each with a weight that says how common it is."""
        return {
            self._follows_a_link: 2,
            self._presses_in_the_channel: 4,
            self._comes_from_a_forward: 1,
            self._is_repeated_under_new_ids: 2,
            self._cancels_at_once: 2,
            self._cancels_and_claims_again: 1,
            self._presses_and_cancels: 2,
            self._cancels_by_button_and_returns: 1,
        }

    def _play(self, part: Callable[[Person], Part], person_id: int) -> Part:
        self.arrived += 1
        yield from part(self._sandbox.person(person_id))
        self.finished += 1

    # The parts. In each, an update that is applied twice or lost changes how it ends.

    def _follows_a_link(self, person: Person) -> Part:
        yield [self._say(person, "greet", "", "/start")]
        yield [self._say(person, "claim", SEATS, f"/start {SEATS}")]

    def _presses_in_the_channel(self, person: Person) -> Part:
        yield from self._uses_the_post(person, CODES)
        if person.started:
            self._collectors.append(person)

    def _comes_from_a_forward(self, person: Person) -> Part:
        copy = person.forward(self._post(CODES), FRIENDS, deliver=False)["message"]
        for link in links_in(copy)[:1]:
            yield [self._follow(person, CODES, link)]

    def _is_repeated_under_new_ids(self, person: Person) -> Part:
        yield [press := self._tap_post(person, SEATS), self._under_a_new_id(press)]
        yield from self._goes_where_the_answer_leads(person, SEATS, press)
        yield [command := self._command(person, "claim", CODES), self._under_a_new_id(command)]

    def _cancels_at_once(self, person: Person) -> Part:
        yield [self._command(person, "claim", SEATS), self._command(person, "cancel", SEATS)]

    def _cancels_and_claims_again(self, person: Person) -> Part:
        yield [self._command(person, "claim", SEATS)]
        yield [self._command(person, "cancel", SEATS), self._command(person, "claim", SEATS)]

    def _presses_and_cancels(self, person: Person) -> Part:
        yield [press := self._tap_post(person, SEATS)]
        yield from self._goes_where_the_answer_leads(person, SEATS, press)
        if not person.started:
            yield [self._say(person, "greet", "", "/start")]
        yield [self._command(person, "cancel", SEATS)]
        if self._late_duplicates:
            # A press has no date, so only its seen row keeps this from claiming again.
            yield [press]

    def _cancels_by_button_and_returns(self, person: Person) -> Part:
        yield [self._command(person, "claim", SEATS)]
        # The Cancel button of a seat asks first, and that of a place in line acts at once.
        if asking := self._press_own(person, "consider", "", r"cancel:\d+:granted"):
            yield [asking]
        pressed = self._press_own(person, "cancel", SEATS, r"giveup:.+|cancel:\d+:waiting")
        yield [cancel := pressed or self._command(person, "cancel", SEATS)]
        yield [self._command(person, "claim", SEATS)]
        yield [self._under_a_new_id(cancel)]

    # What a person can do.

    def _uses_the_post(self, person: Person, pool: str) -> Part:
        yield [update := self._tap_post(person, pool)]
        yield from self._goes_where_the_answer_leads(person, pool, update)

    def _goes_where_the_answer_leads(self, person: Person, pool: str, press: Json) -> Part:
        if start := person.see(self._answer_to(press), deliver=False).start:
            yield [self._note(Action(person.id, "claim", pool), start)]

    def _answer_to(self, press: Json) -> Json:
        """If they had to press again, it is the answer to their last try."""
        action = self._by_update[press["update_id"]]
        while action.repeated_by:
            action = action.repeated_by
        return self._sandbox.answers.get(action.query_id, {})

    def _saw_no_answer(self, update: Json) -> bool:
        action = self._by_update[update["update_id"]]
        is_unseen = action.query_id and action.query_id not in self._sandbox.answers
        return bool(is_unseen) and not action.repeated_by and action.earlier_tries + 1 < MOST_TRIES

    def _presses_once_more(self, turn: list[Json]) -> Part:
        """They repeat all presses of the turn in order, so that their last word stays the same."""
        presses = {each["callback_query"]["id"]: each for each in turn if "callback_query" in each}
        for press in presses.values():
            first, query = self._by_update[press["update_id"]], press["callback_query"]
            person = self._sandbox.person(first.person)
            again = self._press(person, first.verb, first.pool, query["data"], query["message"])
            first.repeated_by = self._by_update[again["update_id"]]
            first.repeated_by.earlier_tries = first.earlier_tries + 1
            yield [again]

    def _command(self, person: Person, verb: Verb, pool: str) -> Json:
        if verb == "claim" and not person.started:
            return self._follow(person, pool, f"t.me/{self._sandbox.username}?start={pool}")
        return self._say(person, verb, pool, f"/{verb} {pool}")

    def _follow(self, person: Person, pool: str, link: str) -> Json:
        return self._note(Action(person.id, "claim", pool), person.follow(link, deliver=False))

    def _say(self, person: Person, verb: Verb, pool: str, text: str) -> Json:
        return self._note(Action(person.id, verb, pool), person.say(text, deliver=False))

    def _post(self, pool: str) -> Json:
        return self._sandbox.messages(self._channel)[POSTED.index(pool)]

    def _tap_post(self, person: Person, pool: str) -> Json:
        post = self._post(pool)
        # A post has lost its button if that was a link and Telegram refused it.
        button = next(iter(buttons(post)), None) or {"url": links_in(post)[0]}
        if "url" in button:
            return self._follow(person, pool, button["url"])
        return self._press(person, "claim", pool, button["callback_data"], post)

    def _press_own(self, person: Person, verb: Verb, pool: str, pattern: str) -> Json | None:
        """None if no message in their chat has such a button."""
        for message in reversed(person.messages):
            for data in (button.get("callback_data", "") for button in buttons(message)):
                if re.fullmatch(pattern, data):
                    return self._press(person, verb, pool, data, message)
        return None

    def _press(self, person: Person, verb: Verb, pool: str, data: str, message: Json) -> Json:
        action = Action(person.id, verb, pool, by_a_stranger=not person.started)
        update = person.press(data, message, deliver=False)
        action.query_id = update["callback_query"]["id"]
        return self._note(action, update)

    def _under_a_new_id(self, update: Json) -> Json:
        return self._note(self._by_update[update["update_id"]], self._sandbox.renumber(update))

    def _note(self, action: Action, update: Json) -> Json:
        if not action.update_ids:
            self.actions.append(action)
        action.update_ids.append(update["update_id"])
        self._by_update[update["update_id"]] = action
        return update
