"""A pool's questions and a claim's answers as the API reads and writes them."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from pools.models import Claim, questions
from pools.questions import answering
from pools.questions.models import PHOTO

_TEXT = {"type": "string", "minLength": 1, "maxLength": questions.MAX_QUESTION}
_CHOICES = {
    "type": "array",
    "items": {"type": "string", "minLength": 1, "maxLength": questions.MAX_CHOICE},
    "maxItems": questions.MAX_CHOICES,
}
_WORDING = {
    "type": "object",
    "properties": {"text": _TEXT, "choices": _CHOICES},
    "required": ["text"],
    "additionalProperties": False,
}
_QUESTION = _WORDING | {
    "properties": {
        "text": _TEXT,
        "choices": _CHOICES,
        "required": {"type": "boolean", "description": "The slot is held until it is answered."},
        "type": {"type": "string", "enum": [each.value for each in questions.AnswerType]},
        "translations": {
            "type": "object",
            "additionalProperties": _WORDING,
            "description": "By language. Answers are stored under the original text and choices.",
        },
    },
}


@extend_schema_field(
    {"type": "array", "items": {"oneOf": [_QUESTION, _TEXT]}, "maxItems": questions.MAX_QUESTIONS}
)
class Questions(serializers.Field[Any, Any, Any, Any]):
    def __init__(self) -> None:
        super().__init__(
            required=False,
            help_text="What the bot asks whoever gets a slot. A change replaces them all. A "
            "question with no choices takes free text, and can be sent as a string.",
        )

    def to_representation(self, value: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return [question.as_stored() for question in questions.read_questions(value)]

    def to_internal_value(self, data: object) -> list[dict[str, Any]]:
        if isinstance(data, list):
            data = [{"text": each} if isinstance(each, str) else each for each in data]
        return questions.tidied_questions(data)


@extend_schema_field({"type": "object", "additionalProperties": {"type": "string"}})
class Answers(serializers.Field[Any, Any, Any, Any]):
    def __init__(self) -> None:
        about = f"By the question's text. A photo is given as `{PHOTO}`."
        super().__init__(source="*", read_only=True, help_text=about)

    def to_representation(self, value: Claim) -> dict[str, str]:
        return answering.by_question(value.pool, value.answers.all())
