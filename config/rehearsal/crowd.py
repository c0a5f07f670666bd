"""Seeded people, each playing a part, and their own record of what they did."""

import random
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from bot.sandbox import Person, Sandbox
from bot.sandbox.wire import Json
from config.rehearsal.stage import CODES, SEATS

# More than Telegram's 100 connections, so that all of them are busy.
AT_ONCE = 150
# Between two of a person's turns this many others have theirs, so that a reply can arrive.
TURNS_BETWEEN = 300
# Above 2**32, as real ids are.
FIRST_ID = 7_000_000_000

Verb = Literal["claim", "cancel", "greet"]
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


class Crowd:
    def __init__(
        self, sandbox: Sandbox, post: Json, people: int, seed: int, *, late_duplicates: bool = True
    ) -> None:
        self.size = people
        self.arrived = self.finished = 0
        # Each person's are in the order in which they were done.
        self.actions: list[Action] = []
        self._by_update: dict[int, Action] = {}
        self._sandbox, self._post, self._late_duplicates = sandbox, post, late_duplicates
        self._in_flight: list[tuple[Part, set[int]]] = []
        parts: dict[Callable[[Person], Part], int] = {
            self._follows_a_link: 2,
            self._presses_in_the_channel: 4,
            self._is_repeated_under_new_ids: 2,
            self._cancels_at_once: 2,
            self._cancels_and_claims_again: 1,
            self._presses_and_cancels: 2,
            self._cancels_by_button_and_returns: 1,
        }
        cast = random.Random(f"crowd {seed}").choices(list(parts), list(parts.values()), k=people)
        self._line = deque(self._play(part, FIRST_ID + n) for n, part in enumerate(cast))

    def advance(self, arrivals: int | None = None) -> bool:
        """Give people their turns. True once that many have come or, by default, all are done."""
        waiting = []
        for part, update_ids in self._in_flight:
            if update_ids <= self._sandbox.acknowledged:
                self._line.insert(TURNS_BETWEEN, part)
            else:
                waiting.append((part, update_ids))
        self._in_flight = waiting
        while arrivals is None or self.arrived < arrivals:
            if not self._line or len(self._in_flight) >= AT_ONCE:
                return self.finished == self.size
            part = self._line.popleft()
            if updates := next(part, None):
                self._in_flight.append((part, {update["update_id"] for update in updates}))
                for update in updates:
                    self._sandbox.deliver(update)
        return True

    def _play(self, part: Callable[[Person], Part], person_id: int) -> Part:
        self.arrived += 1
        yield from part(self._sandbox.person(person_id))
        self.finished += 1

    # The parts. In each, an update that is applied twice or lost changes how it ends.

    def _follows_a_link(self, person: Person) -> Part:
        yield [self._say(person, "greet", "", "/start")]
        yield [self._say(person, "claim", SEATS, f"/start {SEATS}")]

    def _presses_in_the_channel(self, person: Person) -> Part:
        yield [press := self._press_claim(person, CODES)]
        # A winner's answer opens the bot, where the code is.
        if self._sandbox.answers.get(press["callback_query"]["id"], {}).get("url"):
            yield [self._say(person, "claim", CODES, f"/start {CODES}")]

    def _is_repeated_under_new_ids(self, person: Person) -> Part:
        yield [press := self._press_claim(person, SEATS), self._under_a_new_id(press)]
        yield [command := self._command(person, "claim", CODES), self._under_a_new_id(command)]

    def _cancels_at_once(self, person: Person) -> Part:
        yield [self._command(person, "claim", SEATS), self._command(person, "cancel", SEATS)]

    def _cancels_and_claims_again(self, person: Person) -> Part:
        yield [self._command(person, "claim", SEATS)]
        yield [self._command(person, "cancel", SEATS), self._command(person, "claim", SEATS)]

    def _presses_and_cancels(self, person: Person) -> Part:
        yield [press := self._press_claim(person, SEATS)]
        yield [self._command(person, "cancel", SEATS)]
        if self._late_duplicates:
            # A press has no date, so only its seen row keeps this from claiming again.
            yield [press]

    def _cancels_by_button_and_returns(self, person: Person) -> Part:
        yield [self._command(person, "claim", SEATS)]
        yield [cancel := self._press_cancel(person) or self._command(person, "cancel", SEATS)]
        yield [self._command(person, "claim", SEATS)]
        yield [self._under_a_new_id(cancel)]

    # What a person can do.

    def _command(self, person: Person, verb: Verb, pool: str) -> Json:
        return self._say(person, verb, pool, f"/{verb} {pool}")

    def _say(self, person: Person, verb: Verb, pool: str, text: str) -> Json:
        return self._note(Action(person.id, verb, pool), person.say(text, deliver=False))

    def _press_claim(self, person: Person, pool: str) -> Json:
        return self._press(person, "claim", pool, f"claim:{pool}", self._post)

    def _press_cancel(self, person: Person) -> Json | None:
        """None if no message with the button has reached them."""
        for message in person.messages:
            for row in message.get("reply_markup", {}).get("inline_keyboard", []):
                for data in (button.get("callback_data", "") for button in row):
                    if data.startswith("cancel:"):
                        return self._press(person, "cancel", SEATS, data, message)
        return None

    def _press(self, person: Person, verb: Verb, pool: str, data: str, message: Json) -> Json:
        update = person.press(data, message, deliver=False)
        action = Action(person.id, verb, pool, query_id=update["callback_query"]["id"])
        return self._note(action, update)

    def _under_a_new_id(self, update: Json) -> Json:
        return self._note(self._by_update[update["update_id"]], self._sandbox.renumber(update))

    def _note(self, action: Action, update: Json) -> Json:
        if not action.update_ids:
            self.actions.append(action)
        action.update_ids.append(update["update_id"])
        self._by_update[update["update_id"]] = action
        return update
