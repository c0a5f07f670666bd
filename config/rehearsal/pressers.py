"""The bulk of a large crowd: readers of the channel who press the codes' post, and no more."""

from collections.abc import Callable

from bot.sandbox import Person
from config.rehearsal.crowd import Crowd, Part
from config.rehearsal.stage import CODES


class Pressers(Crowd):
    first_id = 6_000_000_000

    def _parts(self) -> dict[Callable[[Person], Part], int]:
        return {
            self._presses_in_the_channel: 6,
            self._presses_again: 3,
            self._is_repeated_under_a_new_id: 1,
        }

    def _presses_again(self, person: Person) -> Part:
        yield from self._presses_in_the_channel(person)
        yield from self._uses_the_post(person, CODES)

    def _is_repeated_under_a_new_id(self, person: Person) -> Part:
        yield [press := self._tap_post(person, CODES), self._under_a_new_id(press)]
        yield from self._goes_where_the_answer_leads(person, CODES, press)
        if person.started:
            self._collectors.append(person)
