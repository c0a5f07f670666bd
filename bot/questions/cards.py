"""What a question and the list of answers look like.

A button names its question, and its choice, by the tag of the original text. So neither an edit of
the list nor a translation can make it mean something else.
"""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from html import escape
from typing import Any

from bot import buttondata
from bot.questions import texts as words
from bot.words.phrases import Form, Phrase
from bot.words.values import Html, as_html
from bot.words.voice import Button, Voice, cut
from pools.models import Claim
from pools.models.questions import MAX_QUESTION, AnswerType, Question, one_line, tag_of
from pools.questions import formats
from pools.questions.answering import Given, asked_of
from pools.questions.holds import awaits_answers

# Five questions with this much of each answer fit in a message.
ANSWER_SHOWN = 350
TITLE_SHOWN = 20
UNANSWERED = "—"
_ASKING = {AnswerType.PHONE: words.ASK_FOR_PHONE, AnswerType.PHOTO: words.ASK_FOR_PHOTO}


class Deed(StrEnum):
    """What a button does that is no choice."""

    LIST = "list"
    ASK = "ask"
    SKIP = "skip"
    REMOVE = "remove"
    # The answer is the message that the pressed one quotes.
    QUOTED = "quoted"
    # It is followed by the tag of an earlier answer, so that it gives the answer on its label.
    AS_BEFORE = "before"


def as_before(earlier: Given) -> str:
    return Deed.AS_BEFORE + tag_of(earlier.photo or earlier.text)


def fits(question: Question, earlier: Given) -> bool:
    """Another pool may ask the same question with other choices, or for another type."""
    if earlier.photo:
        return question.type == AnswerType.PHOTO
    return formats.normalised(question, earlier.text) == earlier.text


def answers_buttons(voice: Voice, claim: Claim) -> list[Button]:
    label = words.ANSWER_NOW_BUTTON if awaits_answers(claim) else words.ANSWERS_BUTTON
    return [voice.button(label, buttondata.answer(claim, "", Deed.LIST))] if asked_of(claim) else []


def prompt(
    claim: Claim,
    question: Question,
    above: Sequence[Html] = (),
    *,
    is_answered: bool = False,
    earlier: Given | None = None,
) -> dict[str, Any]:
    """`earlier` is their last answer to the same question in another claim."""
    voice = Voice.to(claim.holder, claim.pool)
    shown = question.in_language(voice.language)
    asking = voice.line(
        words.ASK_TO_CHOOSE if question.choices else _ASKING.get(question.type, words.ASK),
        number=_number_of(claim, question),
        total=len(claim.pool.questions),
        question=shown.text,
    )
    offered = earlier if earlier and not is_answered and fits(question, earlier) else None
    ways_out = _ways_out(question, is_answered=is_answered)
    if question.type == AnswerType.PHONE:
        keyboard = _phone_keyboard(voice, offered, ways_out)
        return voice.join([*above, asking]).params() | {"reply_markup": keyboard}

    labels = {}
    if offered:
        before = one_line(_shown(voice, question, offered))
        labels[as_before(offered)] = voice.plain(words.AS_BEFORE_BUTTON, given=before)
    labels |= zip(map(tag_of, question.choices), shown.choices, strict=True)
    labels |= {deed: voice.plain(label) for label, deed in ways_out.items()}
    # A reply quotes these buttons, which say what it answers even if the send stayed unknown.
    buttons = [_button(label, claim, question, deed) for deed, label in labels.items()]
    params = voice.join([*above, asking], buttons).params()
    if not question.choices:
        params["reply_markup"] = params.get("reply_markup", {}) | {"force_reply": True}
    return params


def _ways_out(question: Question, *, is_answered: bool) -> dict[Phrase, Deed]:
    """The labels of the buttons that give no answer."""
    if not is_answered:
        return {} if question.required else {words.SKIP_BUTTON: Deed.SKIP}
    removing = {} if question.required else {words.REMOVE_BUTTON: Deed.REMOVE}
    return removing | {words.KEEP_BUTTON: Deed.SKIP}


def _phone_keyboard(
    voice: Voice, earlier: Given | None, ways_out: Mapping[Phrase, Deed]
) -> dict[str, Any]:
    """Only a reply keyboard can ask for a contact. Its other buttons send their labels as text."""
    share = {"text": voice.plain(words.SHARE_PHONE_BUTTON), "request_contact": True}
    labels = [*([earlier.text] if earlier else []), *map(voice.plain, ways_out)]
    rows = [[share], *([{"text": label}] for label in labels)]
    return {"keyboard": rows, "one_time_keyboard": True, "resize_keyboard": True}


def saved(claim: Claim, question: Question, answer: Given) -> Html:
    voice = Voice.to(claim.holder, claim.pool)
    number = _number_of(claim, question)
    return voice.line(words.SAVED, number=number, given=_shown(voice, question, answer))


def summary(
    claim: Claim, answers: Mapping[str, Given], above: Sequence[Html] = ()
) -> dict[str, Any]:
    voice, entries, buttons = Voice.to(claim.holder, claim.pool), [], []
    for number, question in enumerate(asked_of(claim), 1):
        text = question.in_language(voice.language).text
        answer = _shown(voice, question, answers.get(question.text, Given())) or UNANSWERED
        answer = as_html(cut(answer, ANSWER_SHOWN), voice.language)
        entries.append(f"<i>{number}. {escape(cut(text, MAX_QUESTION))}</i>\n{answer}")
        buttons.append(_button(f"{number}. {text}", claim, question, Deed.ASK))
    listed = voice.line(words.SUMMARY, answer_list=Html("\n\n".join(entries)))
    return voice.join([*above, listed], buttons).params()


def which(
    voice: Voice, candidates: Sequence[tuple[Claim, Question]], above: Sequence[Html] = ()
) -> dict[str, Any]:
    in_several_pools = len({claim.pool_id for claim, _ in candidates}) > 1
    buttons = []
    for claim, question in candidates:
        title = cut(claim.pool.in_language("title", voice.language), TITLE_SHOWN)
        text = question.in_language(voice.language).text
        label = f"{voice.dated(title, claim.pool)}: {text}" if in_several_pools else text
        buttons.append(_button(label, claim, question, Deed.QUOTED))
    return voice.join([*above, voice.line(words.WHICH)], buttons).params()


def _number_of(claim: Claim, question: Question) -> int:
    return asked_of(claim).index(question) + 1


def _shown(voice: Voice, question: Question, answer: Given) -> str:
    if answer.photo:
        return voice.plain(words.A_PHOTO)
    return question.label_of(answer.text, voice.language)


def _button(label: str, claim: Claim, question: Question, deed: str) -> Button:
    data = buttondata.answer(claim, question.tag, deed)
    return {"text": cut(label, Form.BUTTON.limit), "callback_data": data}
