"""What a question and the list of answers look like.

A button names its question, and its choice, by the tag of the text. So no edit of the list can make
it mean another.
"""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from html import escape
from typing import Any

from bot import buttondata
from bot.questions import texts as words
from bot.words.phrases import Form
from bot.words.values import Html, as_html
from bot.words.voice import Button, Voice, cut
from pools.models import Claim
from pools.models.questions import MAX_QUESTION, Question, tag_of

# Five questions with this much of each answer fit in a message.
ANSWER_SHOWN = 350
TITLE_SHOWN = 20
UNANSWERED = "—"


class Deed(StrEnum):
    """What a button does that is no choice."""

    LIST = "list"
    ASK = "ask"
    SKIP = "skip"
    REMOVE = "remove"
    # The answer is the message that the pressed one quotes.
    QUOTED = "quoted"


def answers_buttons(voice: Voice, claim: Claim) -> list[Button]:
    """For the card of a granted claim."""
    data = buttondata.answer(claim, "", Deed.LIST)
    return [voice.button(words.ANSWERS_BUTTON, data)] if claim.pool.questions else []


def prompt(
    claim: Claim, question: Question, above: Sequence[Html] = (), *, is_answered: bool = False
) -> dict[str, Any]:
    voice, asks = Voice.to(claim.holder, claim.pool), claim.pool.asks
    asking = voice.line(
        words.ASK_TO_CHOOSE if question.choices else words.ASK,
        number=asks.index(question) + 1,
        total=len(asks),
        question=question.text,
    )
    buttons = [_button(each, claim, question, tag_of(each)) for each in question.choices]
    if is_answered:
        buttons.append(
            voice.button(words.REMOVE_BUTTON, buttondata.answer(claim, question.tag, Deed.REMOVE))
        )
    # A reply quotes this button, which then says what it answers even if the send stayed unknown.
    label = words.KEEP_BUTTON if is_answered else words.SKIP_BUTTON
    buttons.append(voice.button(label, buttondata.answer(claim, question.tag, Deed.SKIP)))
    params = voice.join([*above, asking], buttons).params()
    if not question.choices:
        params["reply_markup"]["force_reply"] = True
    return params


def saved(claim: Claim, question: Question, answer: str) -> Html:
    number = claim.pool.asks.index(question) + 1
    return Voice.to(claim.holder, claim.pool).line(words.SAVED, number=number, given=answer)


def summary(claim: Claim, answers: Mapping[str, str], above: Sequence[Html] = ()) -> dict[str, Any]:
    voice, entries, buttons = Voice.to(claim.holder, claim.pool), [], []
    for number, question in enumerate(claim.pool.asks, 1):
        answer = as_html(
            cut(answers.get(question.text) or UNANSWERED, ANSWER_SHOWN), voice.language
        )
        entries.append(f"<i>{number}. {escape(cut(question.text, MAX_QUESTION))}</i>\n{answer}")
        buttons.append(_button(f"{number}. {question.text}", claim, question, Deed.ASK))
    listed = voice.line(words.SUMMARY, answer_list=Html("\n\n".join(entries)))
    return voice.join([*above, listed], buttons).params()


def which(
    voice: Voice, candidates: Sequence[tuple[Claim, Question]], above: Sequence[Html] = ()
) -> dict[str, Any]:
    in_several_pools = len({claim.pool_id for claim, _ in candidates}) > 1
    buttons = []
    for claim, question in candidates:
        title = cut(claim.pool.in_language("title", voice.language), TITLE_SHOWN)
        title = voice.dated(title, claim.pool)
        label = f"{title}: {question.text}" if in_several_pools else question.text
        buttons.append(_button(label, claim, question, Deed.QUOTED))
    return voice.join([*above, voice.line(words.WHICH)], buttons).params()


def _button(label: str, claim: Claim, question: Question, deed: str) -> Button:
    data = buttondata.answer(claim, question.tag, deed)
    return {"text": cut(label, Form.BUTTON.limit), "callback_data": data}
