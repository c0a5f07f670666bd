"""The people of a rehearsal's lineups, who choose a ticket, change their minds and want more."""

from collections.abc import Callable

from bot.sandbox import Person
from config.rehearsal.crowd import Crowd, Part
from config.rehearsal.stage import DAY, NIGHT, WORKSHOP


def _choices(person: Person) -> tuple[str, str]:
    """Their first and their second. Two in three prefer the day, so that it fills up by itself."""
    return (DAY, NIGHT) if person.id % 3 else (NIGHT, DAY)


class Choosers(Crowd):
    first_id = 4_500_000_000

    def confirm(self) -> None:
        """Everybody says yes to what the bot has asked them, however slowly it was sending."""
        people = (self._sandbox.person(self.first_id + n) for n in range(self.arrived))
        self._line.extend(map(self._confirms, people))

    def _parts(self) -> dict[Callable[[Person], Part], int]:
        return {
            self._takes_a_ticket_and_the_workshop: 2,
            self._gives_up_the_ticket: 3,
            self._asks_for_both_at_once: 2,
            self._asks_to_switch: 4,
            self._cancels_while_asking_for_the_workshop: 1,
            self._asks_for_the_workshop_alone: 1,
        }

    def _takes_a_ticket_and_the_workshop(self, person: Person) -> Part:
        yield [self._command(person, "claim", _choices(person)[0])]
        yield [self._command(person, "claim", WORKSHOP)]

    def _asks_for_both_at_once(self, person: Person) -> Part:
        yield [self._command(person, "claim", pool) for pool in _choices(person)]

    def _asks_to_switch(self, person: Person) -> Part:
        yield from self._takes_a_ticket_and_the_workshop(person)
        yield [self._command(person, "claim", _choices(person)[1])]
        yield from self._confirms(person)

    def _gives_up_the_ticket(self, person: Person) -> Part:
        yield from self._takes_a_ticket_and_the_workshop(person)
        yield [self._command(person, "cancel", _choices(person)[0])]

    def _cancels_while_asking_for_the_workshop(self, person: Person) -> Part:
        ticket = _choices(person)[0]
        yield [self._command(person, "claim", ticket)]
        yield [self._command(person, "claim", WORKSHOP), self._command(person, "cancel", ticket)]

    def _asks_for_the_workshop_alone(self, person: Person) -> Part:
        yield [self._command(person, "claim", WORKSHOP)]

    def _confirms(self, person: Person) -> Part:
        press = self._press_own(person, "switch", "", "swap:.+")
        if press := press or self._press_own(person, "consider", "", "giveup:.+"):
            yield [press, self._under_a_new_id(press)]
