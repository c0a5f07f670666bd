"""The people of a rehearsal's event. They sign up among the crowd, and answer its questions."""

import random
import re
from collections import defaultdict
from collections.abc import Callable

from bot.sandbox import Person, Sandbox
from bot.sandbox.apps import buttons
from bot.sandbox.wire import Json
from config.rehearsal.crowd import Action, Crowd, Part
from config.rehearsal.stage import CHANNEL, LARGEST_PARTY, MEETUP, QUESTIONS

# Of those who have a pass, one in so many gives it up before the reminder.
PASSES_A_DROPOUT = 6
_PASS = re.compile(r"P\d+(?:-[0-9A-Z]{4}){4}")


def pass_in(messages: list[Json]) -> str:
    return next((found[0] for each in messages if (found := _PASS.search(each["text"]))), "")


class Guests(Crowd):
    """Each claims once, so a person stands for a claim."""

    first_id = 9_000_000_000

    def __init__(self, sandbox: Sandbox, post: Json, people: int, seed: int) -> None:
        super().__init__(sandbox, post, people, seed)
        # In the order in which they were given: each person's sizes, and answers to each question.
        self.sizes: dict[int, list[int]] = defaultdict(list)
        self.answers: dict[tuple[int, str], list[str]] = defaultdict(list)
        # The ids of the answers that were no replies, until the bot asks which question was meant.
        self.typed: dict[tuple[int, str], int] = {}
        self._dice = random.Random(f"guests {seed}")
        self._calls_read = 0
        self._have_mail: set[int] = set()
        self._idle: set[int] = set()

    def advance(self, arrivals: int | None = None) -> bool:
        calls = self._sandbox.calls[self._calls_read :]
        self._calls_read += len(calls)
        chats = (
            int(c.params["chat_id"]) for c in calls if c.method == "sendMessage" and c.accepted
        )
        self._have_mail.update(chat for chat in chats if chat in self.sizes)
        for person_id in self._have_mail & self._idle:
            self._have_mail.remove(person_id)
            self._idle.remove(person_id)
            self._line.appendleft(self._reads(self._sandbox.person(person_id)))
        return super().advance(arrivals) and (arrivals is not None or not self._have_mail)

    def drop_out(self) -> None:
        """They keep their passes, and their seats go to the waitlist."""
        seated = [each for each in map(self._sandbox.person, self.sizes) if pass_in(each.messages)]
        self._line.extend(map(self._cancels, seated[::PASSES_A_DROPOUT]))

    def _parts(self) -> dict[Callable[[Person], Part], int]:
        return {
            self._presses: 4,
            self._is_repeated_under_new_ids: 1,
            self._follows_a_link: 2,
            self._changes_the_party: 2,
            self._presses_and_cancels: 1,
        }

    def _play(self, part: Callable[[Person], Part], person_id: int) -> Part:
        self._sandbox.person(person_id).join(CHANNEL, deliver=False)
        yield from super()._play(part, person_id)
        self._idle.add(person_id)

    # Signing up.

    def _presses(self, person: Person) -> Part:
        yield [press := self._press_a_size(person)]
        yield from self._goes_to_the_bot(person, press)

    def _is_repeated_under_new_ids(self, person: Person) -> Part:
        yield [press := self._press_a_size(person), self._under_a_new_id(press)]
        yield from self._goes_to_the_bot(person, press)

    def _follows_a_link(self, person: Person) -> Part:
        self.sizes[person.id].append(1)
        yield [self._command(person, "claim", MEETUP)]

    def _changes_the_party(self, person: Person) -> Part:
        yield from self._follows_a_link(person)
        yield [self._ask_for_a_size(person), self._ask_for_a_size(person)]

    def _presses_and_cancels(self, person: Person) -> Part:
        yield from self._presses(person)
        yield from self._cancels(person)

    def _goes_to_the_bot(self, person: Person, press: Json) -> Part:
        yield from self._goes_where_the_answer_leads(person, MEETUP, press)
        if not person.started:
            # Their claim is kept, and they were told to ask again.
            yield [self._command(person, "claim", MEETUP)]

    def _cancels(self, person: Person) -> Part:
        yield [self._command(person, "cancel", MEETUP)]

    def _press_a_size(self, person: Person) -> Json:
        post = self._post(MEETUP)
        button = buttons(post)[self._size(person) - 1]
        return self._press(person, "claim", MEETUP, button["callback_data"], post)

    def _ask_for_a_size(self, person: Person) -> Json:
        return self._say(person, "claim", MEETUP, f"/claim {MEETUP} {self._size(person)}")

    def _size(self, person: Person) -> int:
        self.sizes[person.id].append(size := self._dice.randint(1, LARGEST_PARTY))
        return size

    # Answering.

    def _reads(self, person: Person) -> Part:
        for message in person.messages:
            if updates := self._answer(person, message) or self._confirm(person, message):
                yield updates
        self._idle.add(person.id)

    def _answer(self, person: Person, message: Json) -> list[Json]:
        """Nothing, unless the message asks what they have not answered."""
        if not _buttons_that(message, "skip"):
            return []
        question = next(each for each in QUESTIONS if each in message["text"])
        if (person.id, question) in self.answers:
            return []
        give = self._choose if QUESTIONS[question] else self._reply
        manner = self._dice.choice(["once", "repeated", "corrected", "typed"])
        if manner == "typed" and not QUESTIONS[question]:
            update = self._reply(person, question, None)
            self.typed[person.id, question] = update["message"]["message_id"]
            return [update]
        first = give(person, question, message)
        if manner == "repeated":
            return [first, self._under_a_new_id(first)]
        return [first, give(person, question, message)] if manner == "corrected" else [first]

    def _confirm(self, person: Person, message: Json) -> list[Json]:
        """Nothing, unless the bot asks which question their words were for."""
        quoted = message.get("reply_to_message", {}).get("message_id")
        for button in _buttons_that(message, "quoted"):
            if self.typed.get((person.id, button["text"]), 0) == quoted:
                del self.typed[person.id, button["text"]]
                return [self._press(person, "answer", "", button["callback_data"], message)]
        return []

    def _reply(self, person: Person, question: str, prompt: Json | None) -> Json:
        given = self.answers[person.id, question]
        number = list(QUESTIONS).index(question) + 1
        given.append(f"Try {len(given) + 1} of {person.id} at number {number}")
        update = person.say(given[-1], reply_to=prompt, deliver=False)
        return self._note(Action(person.id, "answer", ""), update)

    def _choose(self, person: Person, question: str, prompt: Json) -> Json:
        self.answers[person.id, question].append(choice := self._dice.choice(QUESTIONS[question]))
        data = next(each["callback_data"] for each in buttons(prompt) if each["text"] == choice)
        return self._press(person, "answer", "", data, prompt)


def _buttons_that(message: Json, deed: str) -> list[Json]:
    return [each for each in buttons(message) if each.get("callback_data", "").endswith(f":{deed}")]
