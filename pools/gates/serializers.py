"""A pool's required chats as the API reads and writes them."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from pools.models import Pool, required

_TEXT = {"type": "string", "maxLength": required.MAX_LENGTH}
_CHAT = {
    "type": "object",
    "properties": {"chat": _TEXT, "join_url": _TEXT},
    "required": ["chat"],
    "additionalProperties": False,
}
DISAGREE = "This differs from the first of required_chats. Send one or the other."


@extend_schema_field({"type": "array", "items": {"oneOf": [_CHAT, _TEXT]}})
class RequiredChats(serializers.Field[Any, Any, Any, Any]):
    def __init__(self) -> None:
        super().__init__(
            required=False,
            help_text=f"Every chat that claimants must be in, up to {required.MAX_CHATS}. A chat "
            "with no link can be sent as a string. `required_chat` and `join_url` are the first.",
        )

    def get_attribute(self, instance: Pool) -> list[required.Requirement]:
        return instance.requirements

    def to_representation(self, value: list[required.Requirement]) -> list[dict[str, str]]:
        return [each._asdict() for each in value]

    def to_internal_value(self, data: object) -> dict[str, Any]:
        return required.read_fields(data)


def with_chat_fields(values: dict[str, Any]) -> dict[str, Any]:
    """Put the pool's own fields in the place of `required_chats`."""
    rest = dict(values)
    fields: dict[str, Any] = rest.pop("required_chats", {})
    for name in fields.keys() & rest.keys():
        if rest[name] != fields[name]:
            raise serializers.ValidationError({name: [DISAGREE]})
    return rest | fields
