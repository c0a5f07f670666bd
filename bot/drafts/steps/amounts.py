"""The steps that say what is given out: a number, named prizes, or codes."""

import re

from django.core.exceptions import ValidationError

from bot.drafts import texts as words
from bot.drafts.models import Draft
from bot.drafts.sitting import Sitting
from bot.drafts.steps.base import ANSWER, Question, Step
from bot.telegram.markup import Narrow
from bot.telegram.updates import Message
from pools.admin.kinds import PrizesField
from pools.draws import prizes
from pools.fields import DROP, EVENT, GIVEAWAY

# They are imported in one transaction. The admin takes more, in steps.
MOST_CODES = 10_000
LARGEST_FILE = 2 * 2**20
USUAL = {GIVEAWAY: (1, 3, 5, 10), DROP: (10, 20, 50, 100), EVENT: (10, 20, 50, 100)}
QUESTIONS = {GIVEAWAY: words.ASK_PRIZES, DROP: words.ASK_SLOTS, EVENT: words.ASK_SEATS}
CODES = "codes"


class Amount(Step):
    name, label = "capacity", words.AMOUNT_LABEL

    def ask(self, sitting: Sitting) -> Question:
        kind = sitting.draft.kind
        buttons = [Narrow(sitting.button(str(count), ANSWER, count)) for count in USUAL[kind]]
        codes = [] if kind == EVENT else [sitting.button(words.CODES_BUTTON, ANSWER, CODES)]
        return Question([sitting.line(QUESTIONS[kind])], [*buttons, *codes])

    def hear(self, sitting: Sitting, message: Message) -> bool:
        if message.document:
            self.press(sitting, CODES)
            Codes().hear(sitting, message)
            return True
        text = message.text.strip()
        is_grouped = re.fullmatch(r"\d{1,3}([\s,.]\d{3})+", text)
        return self.press(sitting, re.sub(r"\D", "", text) if is_grouped else text)

    def press(self, sitting: Sitting, value: str) -> bool:
        draft = sitting.draft
        if value.isdecimal() and len(value) <= 9 and int(value):
            given: dict[str, object] = {"capacity": int(value)}
        else:
            given = {"uses_codes": True} if value == CODES else {"prizes": _prizes(sitting, value)}
        others = {"capacity", "prizes", "uses_codes"}
        draft.settings = {n: v for n, v in draft.settings.items() if n not in others} | given
        draft.codes = draft.codes if value == CODES else []
        draft.done = [step for step in draft.done if step != Codes.name]
        return True


def _prizes(sitting: Sitting, text: str) -> object:
    """A line with no count is not guessed at, because it may be a code and would be posted."""
    if sitting.draft.kind != GIVEAWAY:
        raise sitting.again(words.NOT_A_NUMBER)
    try:
        if named := prizes.read(PrizesField().to_python(text)):
            return named
    except ValidationError:
        pass
    raise sitting.again(words.NOT_PRIZES, count=prizes.MAX_PRIZES, total=prizes.MAX_NAME)


class Codes(Step):
    """It takes any number of messages, because an app cuts a long list into several."""

    name, label = "codes", words.CODES_LABEL

    def applies_to(self, draft: Draft) -> bool:
        return bool(draft.settings.get("uses_codes"))

    def ask(self, sitting: Sitting) -> Question:
        draft = sitting.draft
        if draft.notes.get("doubtful"):
            choices = {"code": words.IS_A_CODE_BUTTON, "heading": words.IS_A_HEADING_BUTTON}
            lines = [sitting.line(words.ASK_HEADING)]
        elif draft.codes:
            choices = {"done": words.DONE_BUTTON, "clear": words.CLEAR_BUTTON}
            lines = [sitting.line(words.CODES_SO_FAR, count=len(draft.codes))]
        else:
            choices, lines = {}, [sitting.line(words.ASK_CODES)]
        return Question(lines, [sitting.button(label, ANSWER, v) for v, label in choices.items()])

    def hear(self, sitting: Sitting, message: Message) -> bool:
        if file := message.document:
            if file.file_size > LARGEST_FILE:
                raise sitting.again(words.TOO_MANY_CODES, count=MOST_CODES)
            sitting.draft.add_errand(CODES, file_id=file.file_id, filename=file.file_name)
        elif message.text:
            sitting.draft.add_errand(CODES, text=message.text)
        else:
            raise sitting.again(words.NOT_CODES)
        return False

    def press(self, sitting: Sitting, value: str) -> bool:
        draft = sitting.draft
        if value == "clear":
            draft.codes, draft.done = [], [step for step in draft.done if step != self.name]
        elif value in ("code", "heading") and draft.notes.get("doubtful"):
            draft.add_errand(CODES, **draft.notes["doubtful"].pop(0), header=value == "heading")
        return value == "done" and bool(draft.codes)
