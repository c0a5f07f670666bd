"""The steps that pick channels: where the post goes, and whose members can take part."""

from typing import Any

from bot.channels.known import known_chats
from bot.drafts import texts as words
from bot.drafts.models import Draft
from bot.drafts.sitting import Sitting
from bot.drafts.steps.base import ANSWER, Question, Step
from bot.identity import link_to_add, profile
from bot.telegram.updates import Message
from bot.words.phrases import Phrase
from pools.models.required import MAX_CHATS

# Any other can be named.
MOST_OFFERED = 20


class Chats(Step):
    question: Phrase
    # The label of the button that picks no chat.
    none: Phrase

    def ask(self, sitting: Sitting) -> Question:
        chosen, voice = sitting.draft.chats(self.name), sitting.voice
        buttons = [sitting.button(f"✅ {c['name']}", ANSWER, f"off{c['id']}") for c in chosen]
        buttons += [sitting.button(name, ANSWER, pk) for pk, name in self._others(sitting.draft)]
        if username := profile().username:
            buttons.append(voice.link(words.ADD_CHANNEL_BUTTON, link_to_add(username, "channel")))
            buttons.append(voice.link(words.ADD_GROUP_BUTTON, link_to_add(username, "group")))
        buttons.append(sitting.button(words.DONE_BUTTON if chosen else self.none, ANSWER))
        return Question(
            [sitting.line(self.question), sitting.line(words.HOW_TO_NAME_A_CHAT)], buttons
        )

    def hear(self, sitting: Sitting, message: Message) -> bool:
        match message.forward_origin:
            case {"chat": {"id": int(chat_id)}}:
                named = [str(chat_id)]
            case None if message.text:
                named = message.text.replace(",", " ").split()[:MAX_CHATS]
            case _:
                raise sitting.again(words.USE_A_BUTTON)
        sitting.draft.add_errand("chats", named=named)
        return False

    def press(self, sitting: Sitting, value: str) -> bool:
        draft = sitting.draft
        if name := dict(self._others(draft)).get(value):
            self.add(sitting, {"id": int(value), "name": name})
            # With nothing else to pick, asking for more would only cost a tap.
            return not self._others(draft)
        draft.notes[self.name] = [c for c in draft.chats(self.name) if f"off{c['id']}" != value]
        return not value

    def add(self, sitting: Sitting, chat: dict[str, Any]) -> None:
        others = [each for each in sitting.draft.chats(self.name) if each["id"] != chat["id"]]
        if len(others) >= MAX_CHATS:
            raise sitting.again(words.TOO_MANY_CHATS, count=MAX_CHATS)
        sitting.draft.notes[self.name] = [*others, chat]

    def _others(self, draft: Draft) -> list[tuple[str, str]]:
        chosen = {each["id"] for each in draft.chats(self.name)}
        return [(c.reference, c.name) for c in known_chats() if c.chat_id not in chosen][
            :MOST_OFFERED
        ]


class Places(Chats):
    name, label = "places", words.PLACES_LABEL
    question, none = words.ASK_PLACES, words.NO_POST_BUTTON


class Members(Chats):
    name, label = "required_chat", words.MEMBERS_LABEL
    question, none = words.ASK_MEMBERS, words.ANYBODY_BUTTON
