"""Moving a draft from step to step, and asking the question at which it stands."""

from collections.abc import Callable, Sequence

from bot.drafts import texts as words
from bot.drafts.models import Draft, new_token
from bot.drafts.sitting import Again, Sitting
from bot.drafts.steps import STEPS, Step
from bot.drafts.steps.base import Question
from bot.drafts.steps.when import Zone
from bot.models import Message
from bot.operators import prompts
from bot.telegram.markup import Medium
from bot.words.values import Html
from bot.words.voice import Button

# The topic of a draft's prompts.
TOPIC = "draft"
# Besides the steps, a draft can stand at its preview, at the list of things to change, at the
# question whether to discard it, or with a worker who is publishing it.
PREVIEW, CHANGE, DISCARD, PUBLISH = "preview", "change", "discard", "publish"
# These notes belong to one visit to a step.
_PASSING = ("readings", "zones", "doubtful", "photo_waits")


def needed(draft: Draft) -> list[Step]:
    return [step for step in STEPS.values() if step.applies_to(draft) and step.is_needed(draft)]


def go_to(draft: Draft, step: str) -> None:
    draft.step, draft.step_token = step, new_token()
    draft.notes = {name: note for name, note in draft.notes.items() if name not in _PASSING}
    if step != Zone.name:
        draft.notes.pop("typed", None)
    if step == PREVIEW:
        draft.add_errand(PREVIEW)


def leave_for(draft: Draft, step: str) -> None:
    """Go there before the present step has its answer. Only a photo is still fetched."""
    draft.drop_errands(keeping="photo")
    go_to(draft, step)


def first_open(draft: Draft) -> str:
    return next((step.name for step in needed(draft) if step.name not in draft.done), PREVIEW)


def step_before(draft: Draft) -> str:
    """Empty at the first step. From a step that is not needed, the way back is the way on."""
    names = [*(step.name for step in needed(draft)), PREVIEW]
    return ["", *names][names.index(draft.step)] if draft.step in names else first_open(draft)


def take(
    sitting: Sitting, answer: Callable[[], object], above: Sequence[Html] = ()
) -> list[Message]:
    """Apply an answer, which says whether its step is complete, and return the next question."""
    draft = sitting.draft
    try:
        if answer():
            draft.done = [*dict.fromkeys([*draft.done, draft.step])]
            go_to(draft, first_open(draft))
    except Again as again:
        return ask_again(sitting, again, above)
    draft.save_change()
    return ask(sitting, above)


def ask_again(sitting: Sitting, again: Again, above: Sequence[Html] = ()) -> list[Message]:
    draft = sitting.draft
    if again.step:
        draft.done = [step for step in draft.done if step != again.step]
        leave_for(draft, again.step)
    draft.save_change()
    return ask(sitting, [*above, *filter(None, [again.why])])


def is_waiting(draft: Draft) -> bool:
    """Whether a worker will ask the next question. Nobody waits for a photo."""
    return any(each["name"] != "photo" for each in draft.errands)


def ask(sitting: Sitting, above: Sequence[Html] = ()) -> list[Message]:
    draft = sitting.draft
    if is_waiting(draft) or not draft.step:
        if not above:
            return []
        lines, buttons = Question([], [])
    else:
        lines, buttons = _question(sitting)
    params = sitting.voice.join([*above, *lines], buttons).params()
    params["link_preview_options"] = {"is_disabled": True}
    return [prompts.asking(sitting.chat_id, TOPIC, draft.step_token, params)]


def _question(sitting: Sitting) -> Question:
    draft = sitting.draft
    if draft.step == DISCARD:
        buttons = [
            sitting.button(words.DISCARD_BUTTON, "clear"),
            sitting.button(words.BACK_BUTTON, "back"),
        ]
        return Question([sitting.line(words.ASK_DISCARD)], buttons)
    if draft.step == PREVIEW:
        lines, buttons = _about_preview(sitting)
    elif draft.step == CHANGE:
        steps = [step for step in STEPS.values() if step.applies_to(draft)]
        lines = [sitting.line(words.ASK_CHANGE)]
        buttons = [sitting.button(step.label, "go", step.name) for step in steps]
    else:
        lines, buttons = STEPS[draft.step].ask(sitting)
    return Question(lines, [*buttons, *_ways_out(sitting)])


def _ways_out(sitting: Sitting) -> list[Button]:
    draft = sitting.draft
    buttons = [sitting.button(words.BACK_BUTTON, "back")] if step_before(draft) else []
    buttons += [sitting.button(words.KEEP_BUTTON, "keep")] if draft.step in draft.done else []
    buttons.append(sitting.button(words.DISCARD_BUTTON, "go", DISCARD))
    return [Medium(button) for button in buttons]


def _about_preview(sitting: Sitting) -> Question:
    draft, lines = sitting.draft, [sitting.line(words.PREVIEW)]
    if places := ", ".join(chat["name"] for chat in draft.chats("places")):
        lines.append(sitting.line(words.GOES_TO, chats=places))
    else:
        lines.append(sitting.line(words.GOES_NOWHERE))
    if opening := draft.time("opens_at"):
        lines.append(sitting.line(words.GOES_LATER, time=opening))
        buttons = [sitting.button(words.SCHEDULE_BUTTON, PUBLISH)]
    else:
        buttons = [sitting.button(words.PUBLISH_BUTTON, PUBLISH)]
        buttons.append(sitting.button(words.LATER_BUTTON, "go", "opens_at"))
    buttons.append(sitting.button(words.CHANGE_BUTTON, "go", CHANGE))
    return Question(lines, [*buttons, sitting.button(words.ADMIN_BUTTON, PUBLISH, "paused")])
