"""The people of a rehearsal's giveaway, who come among the crowd of its drop."""

import random
from collections.abc import Callable

from bot.sandbox import Person, Sandbox
from bot.sandbox.apps import buttons
from bot.sandbox.wire import Json
from config.rehearsal.crowd import Action, Crowd, Part, Verb
from config.rehearsal.stage import CHANNEL, GIVEAWAY, PRIZE

# Enough to keep the pool's lock in use while it is closed.
LATECOMERS_AT_ONCE = 3


class Entrants(Crowd):
    first_id = 8_000_000_000

    def __init__(
        self,
        sandbox: Sandbox,
        post: Json,
        people: int,
        seed: int,
        *,
        late_duplicates: bool = True,
        pressers: int = 0,
    ) -> None:
        """The pressers come besides the people, and only press."""
        self._pressers = pressers
        super().__init__(sandbox, post, people + pressers, seed, late_duplicates=late_duplicates)

    @property
    def latecomers(self) -> range:
        """The ids of those who raced the close, and may rightly have been refused."""
        return range(self.first_id + self.size, self.first_id + self.arrived)

    def send_latecomers(self) -> None:
        if len(self._line) + len(self._in_flight) < LATECOMERS_AT_ONCE:
            self._line.append(self._play(self._presses, self.first_id + self.arrived))
        self.advance()

    def ask_again(self) -> None:
        """Whoever has heard of no prize goes back to the post, as it told them to."""
        for person in map(self._sandbox.person, sorted({each.person for each in self.actions})):
            if not any(PRIZE in message["text"] for message in person.messages):
                self.asked_again.add(person.id)
                self._line.append(self._asks(person))

    def _cast(self, dice: random.Random, people: int) -> list[Callable[[Person], Part]]:
        cast = super()._cast(dice, people - self._pressers) + [self._presses] * self._pressers
        dice.shuffle(cast)
        return cast

    def _parts(self) -> dict[Callable[[Person], Part], int]:
        return {
            self._presses: 4,
            self._presses_again: 2,
            self._enters_by_link: 4,
            self._leaves_the_channel: 2,
            self._withdraws: 1,
            self._withdraws_and_returns: 1,
        }

    def _presses(self, person: Person) -> Part:
        yield [self._enter_by_press(person)]

    def _presses_again(self, person: Person) -> Part:
        yield [press := self._enter_by_press(person), self._under_a_new_id(press)]
        yield [self._enter_by_press(person)]

    def _enters_by_link(self, person: Person) -> Part:
        yield [self._enter_by_link(person)]

    def _leaves_the_channel(self, person: Person) -> Part:
        yield [self._enter_by_link(person)]
        person.leave(CHANNEL, deliver=False)
        self.left.add(person.id)

    def _withdraws(self, person: Person) -> Part:
        yield [press := self._enter_by_press(person)]
        yield [self._say(person, "greet", "", "/start")]
        yield [self._withdraw(person)]
        if self._late_duplicates:
            yield [press]

    def _withdraws_and_returns(self, person: Person) -> Part:
        yield [self._enter_by_link(person)]
        yield [self._withdraw(person), self._enter_by_link(person)]

    def _asks(self, person: Person) -> Part:
        yield [press := self._press_post(person, "ask")]
        if start := person.see(self._answer_to(press), deliver=False).start:
            yield [self._note(Action(person.id, "ask", GIVEAWAY), start)]

    def _enter_by_press(self, person: Person) -> Json:
        person.join(CHANNEL, deliver=False)
        return self._press_post(person, "enter")

    def _enter_by_link(self, person: Person) -> Json:
        person.join(CHANNEL, deliver=False)
        return self._say(person, "enter", GIVEAWAY, f"/start {GIVEAWAY}")

    def _withdraw(self, person: Person) -> Json:
        return self._say(person, "withdraw", GIVEAWAY, f"/cancel {GIVEAWAY}")

    def _press_post(self, person: Person, verb: Verb) -> Json:
        post = self._post(GIVEAWAY)
        return self._press(person, verb, GIVEAWAY, buttons(post)[0]["callback_data"], post)
