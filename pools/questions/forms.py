"""The forms for a pool's questions and for their answers."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.template.defaultfilters import linebreaksbr
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.text import Truncator

from pools.kit.stale import CHARACTERS_QUOTED, StaleAwareForm
from pools.models import Claim, Pool
from pools.models.questions import (
    MAX_ANSWER,
    MAX_QUESTIONS,
    AnswerType,
    Question,
    from_lines,
    read_questions,
)
from pools.questions import answering
from pools.questions.models import Answer


def questions_as_lines(questions: list[dict[str, Any]]) -> str:
    return "\n".join(question.as_line() for question in read_questions(questions))


def answers_as_text(claim: Claim) -> SafeString:
    entries = shown_answers(claim.pool, claim.answers.all()).items()
    return format_html_join("", '<div dir="auto"><b>{}</b></div><div dir="auto">{}</div>', entries)


def shown_answers(pool: Pool, answers: Iterable[Answer]) -> dict[str, SafeString]:
    """One claim's answers as HTML for the admin, by question. A photo is a link to its picture."""
    rows = {answer.question: answer for answer in answers}
    order = answering.by_question(pool, rows.values())
    return {wording: _shown(pool, rows[wording]) for wording in order}


def _shown(pool: Pool, answer: Answer) -> SafeString:
    if not answer.photo:
        return linebreaksbr(answer.text)
    address = reverse("admin:pools_pool_answer_photo", args=[pool.pk])
    return format_html('<a href="{}?answer={}">See the photo</a>', address, answer.pk)


class QuestionsField(forms.Field):
    """This field only reads the lines. The pool judges the questions."""

    def __init__(self) -> None:
        example = "Your address? [required]\nYour phone? [phone]\nYour size? | S | M | L"
        super().__init__(
            required=False,
            widget=forms.Textarea({"rows": MAX_QUESTIONS, "placeholder": example, "dir": "auto"}),
            help_text=f"Up to {MAX_QUESTIONS}, one on each line. The bot asks them once a person "
            "has their slot, or has applied.<br>"
            "<b>[required]</b> after a question holds the slot until they have answered it.<br>"
            "<b>[phone]</b>, <b>[email]</b>, <b>[number]</b> or <b>[photo]</b> after it takes only "
            "such an answer.<br>"
            "For a choice, put its options at the end, with <b>|</b> before each.<br>"
            "To translate a question, begin the next line with the language, as in "
            "<b>[de]</b> Deine Größe? | S | M | L",
        )

    def prepare_value(self, value: Any) -> Any:
        return questions_as_lines(value) if isinstance(value, list) else value

    def to_python(self, value: str | None) -> list[dict[str, Any]]:
        return from_lines((value or "").split("\n"))


class QuestionsForm(StaleAwareForm):
    questions = QuestionsField()

    def shown(self, row: Any, name: str) -> Any:
        is_mine = name == "questions"
        return questions_as_lines(row.questions) if is_mine else super().shown(row, name)

    def quoted(self, name: str) -> str:
        if name != "questions":
            return super().quoted(name)
        return Truncator(questions_as_lines(self.instance.questions)).chars(CHARACTERS_QUOTED)


class AnswersForm(forms.Form):
    """Only what the operator changes is saved, so that the person's own correction stands."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **{**kwargs, "label_suffix": ""})
        claim: Claim = self.initial["row"]
        answers = answering.by_question(claim.pool, claim.answers.all())
        asked = {question.text: question for question in claim.pool.asks}
        self.wordings = {}
        for wording in {**asked, **answers}:
            question = asked.get(wording, Question(wording))
            # An edit of the questions may change their order, so the name comes from the text.
            name = f"answer_{question.tag}"
            self.fields[name] = _field_for(question, answers.get(wording, ""))
            self.wordings[name] = wording
            if wording not in asked:
                self.fields[name].help_text = "No longer asked. This can only be emptied."
            elif question.type == AnswerType.PHOTO:
                self.fields[name].help_text = "Only the person can send a photo."

    def clean(self) -> dict[str, Any]:
        if any(name.startswith("answer_") and name not in self.fields for name in self.data):
            raise forms.ValidationError(
                "The questions have changed since you opened this page. Check it, and save again."
            )
        return self.cleaned_data

    @property
    def changes(self) -> dict[str, str]:
        sent = [name for name in self.changed_data if name in self.data]
        return {self.wordings[name]: self.cleaned_data[name] for name in sent}


def _field_for(question: Question, answer: str) -> forms.Field:
    common: dict[str, Any] = {"label": question.text, "initial": answer, "required": False}
    common["show_hidden_initial"] = True
    if question.choices:
        options = dict.fromkeys(["", *question.choices, answer])
        return forms.ChoiceField(choices=[(each, each) for each in options], **common)
    box = forms.Textarea({"rows": 2, "dir": "auto", "maxlength": MAX_ANSWER})
    return forms.CharField(widget=box, **common)


class MoveAnswersForm(forms.Form):
    earlier = forms.ChoiceField(label="The answers to")
    now = forms.ChoiceField(label="belong to")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        pool: Pool = self.initial["row"]
        earlier = answering.earlier_wordings(pool)
        self.fields["earlier"].choices = [(each, each) for each in earlier]  # type: ignore[attr-defined]
        asked = ["", *(question.text for question in pool.asks)]
        self.fields["now"].choices = [(each, each) for each in asked]  # type: ignore[attr-defined]
