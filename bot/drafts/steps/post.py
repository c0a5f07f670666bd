"""The steps that say what the pool is, and what its post says."""

from django.conf import settings

from bot.drafts import texts as words
from bot.drafts.models import Draft
from bot.drafts.sitting import Sitting
from bot.drafts.steps.base import ANSWER, Question, Step
from bot.telegram import markup, written
from bot.telegram.updates import Message
from pools.fields import DROP, EVENT, GIVEAWAY
from pools.models import Pool

KINDS = {GIVEAWAY: words.GIVEAWAY_BUTTON, DROP: words.DROP_BUTTON, EVENT: words.EVENT_BUTTON}
# Telegram lets a bot fetch no larger file.
LARGEST_FILE = 20 * 2**20
# A title is plain and bold, so a first line that has anything else stays in the text.
_LOST_IN_A_TITLE = ("text_link", "spoiler", "custom_emoji", "date_time", "strikethrough")


def _longest(setting: str) -> int:
    return getattr(Pool._meta.get_field(setting), "max_length", 0)


class Kind(Step):
    name, label = "kind", words.KIND_LABEL

    def ask(self, sitting: Sitting) -> Question:
        buttons = [sitting.button(label, ANSWER, kind) for kind, label in KINDS.items()]
        return Question([sitting.line(words.ASK_KIND)], buttons)

    def press(self, sitting: Sitting, value: str) -> bool:
        draft = sitting.draft
        if value not in KINDS:
            return super().press(sitting, value)
        if draft.kind != value:
            # These mean something else in a pool of another kind.
            for name in ("capacity", "prizes", "starts_at", "closes_at", "place"):
                draft.settings.pop(name, None)
                draft.done = [step for step in draft.done if step != name]
        draft.notes["kind"] = value
        return True


class Post(Step):
    name, label = "post", words.POST_LABEL

    def ask(self, sitting: Sitting) -> Question:
        has_photo = sitting.draft.notes.get("photo_waits")
        return Question([sitting.line(words.ASK_TEXT if has_photo else words.ASK_POST)], [])

    def hear(self, sitting: Sitting, message: Message) -> bool:
        draft, file = sitting.draft, message.document
        is_picture = file and file.mime_type.startswith("image/") and file.file_size <= LARGEST_FILE
        photo = file.file_id if file and is_picture else message.photo_id
        if not (photo or message.text):
            raise sitting.again(words.NOT_A_POST)
        if photo or not draft.notes.get("photo_waits"):
            draft.photo = None
            draft.drop_errands()
        if photo:
            draft.add_errand("photo", file_id=photo)
        draft.notes |= {"album": message.media_group_id, "photo_waits": not message.words}
        if message.words:
            self._take_words(draft, message)
        return bool(message.words)

    def _take_words(self, draft: Draft, message: Message) -> None:
        first = message.words.partition("\n")[0]
        within = [
            each["type"] for each in message.formatting if each["offset"] < markup.units(first)
        ]
        if len(first) > _longest("title") or set(within).intersection(_LOST_IN_A_TITLE):
            first = ""
        html = written.as_html(message.words, message.formatting, skipping=first)
        plain = message.words.removeprefix(first).strip()
        # Plain words go where the admin's form has them.
        is_plain = "<" not in html and len(plain) <= _longest("description")
        draft.settings |= {"title": first.strip(), "description": plain if is_plain else ""}
        draft.notes |= {"text": "" if is_plain else html, "has_no_title": not first.strip()}
        draft.done = [step for step in draft.done if step != Title.name]


class OneLine(Step):
    question = words.ASK_TITLE

    def ask(self, sitting: Sitting) -> Question:
        return Question([sitting.line(self.question)], [])

    def hear(self, sitting: Sitting, message: Message) -> bool:
        if not 0 < len(line := " ".join(message.text.split())) <= _longest(self.name):
            raise sitting.again(words.ONE_LINE, count=_longest(self.name))
        sitting.draft.settings[self.name] = line
        return True


class Title(OneLine):
    name, label = "title", words.TITLE_LABEL

    def is_needed(self, draft: Draft) -> bool:
        return bool(draft.notes.get("has_no_title"))


class Place(OneLine):
    name, label, question = "place", words.PLACE_LABEL, words.ASK_PLACE

    def ask(self, sitting: Sitting) -> Question:
        return super().ask(sitting)._replace(buttons=[sitting.button(words.NONE_BUTTON, ANSWER)])

    def press(self, sitting: Sitting, value: str) -> bool:
        sitting.draft.settings.pop(self.name, None)
        return True


class Language(Step):
    name, label = "language", words.LANGUAGE_LABEL

    def is_needed(self, draft: Draft) -> bool:
        return False

    def ask(self, sitting: Sitting) -> Question:
        buttons = [sitting.button(name, ANSWER, code) for code, name in settings.LANGUAGES]
        return Question([sitting.line(words.ASK_LANGUAGE)], buttons)

    def press(self, sitting: Sitting, value: str) -> bool:
        sitting.draft.settings[self.name] = value
        return True
