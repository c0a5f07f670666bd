"""Values as the API reads them."""

import json
import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django.core.exceptions import ValidationError as InvalidValue
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.exceptions import ValidationError

from pools import languages
from pools.codes.files.cells import clean_code
from pools.links.payloads import read_tag

# Telegram's ids have at most 52 bits, so 16 digits.
TELEGRAM_KEY = re.compile(r"tg:[1-9][0-9]{0,15}")
# Even at their longest, this many codes fit Django's limit on a body.
MAX_CODES = 10_000


class Strict(serializers.Serializer[Any]):
    """Names the fields that it does not know: ignoring a misspelt one would lose what it meant."""

    def to_internal_value(self, data: Mapping[str, Any]) -> Any:
        if unknown := [name for name in data if name not in self.fields]:
            reason = "This is unknown or cannot be set here."
            raise ValidationError({name: [reason] for name in unknown})
        return super().to_internal_value(data)

    @classmethod
    def read(cls, data: Mapping[str, Any], *, partial: bool = False) -> dict[str, Any]:
        serializer = cls(data=data, partial=partial)
        serializer.is_valid(raise_exception=True)
        return dict(serializer.validated_data)


class Moment(serializers.DateTimeField):
    """Left as it is: UTC from the database, and without a zone if it was given without one."""

    def enforce_timezone(self, value: datetime) -> datetime:
        return value


class Text(serializers.CharField):
    def to_internal_value(self, data: Any) -> str:
        # A number has already lost its leading zeros, and perhaps its last digits.
        if not isinstance(data, str):
            raise ValidationError("Give this as a string, in quotes.")
        return super().to_internal_value(data)


class HolderKey(Text):
    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=200, **options)

    def to_internal_value(self, data: Any) -> str:
        key = super().to_internal_value(data)
        if not key.isprintable():
            raise ValidationError("Use no control or invisible characters.")
        # A second spelling of one person would be a way to a second slot.
        if key.lower().startswith("tg:") and not TELEGRAM_KEY.fullmatch(key):
            raise ValidationError("Write a Telegram user as tg: and their id, such as tg:1234567.")
        return key


class Tag(Text):
    def __init__(self) -> None:
        about = "A campaign's tag, of a-z, 0-9, _ and -."
        super().__init__(required=False, allow_blank=True, help_text=about)

    def to_internal_value(self, data: Any) -> str:
        try:
            return read_tag(super().to_internal_value(data))
        except InvalidValue as error:
            raise ValidationError(error.messages) from None


class CodeText(Text):
    def to_internal_value(self, data: Any) -> str:
        try:
            return clean_code(super().to_internal_value(data))
        except ValueError as reason:
            raise ValidationError(str(reason)) from None


class CodeList(serializers.ListField):
    def __init__(self) -> None:
        super().__init__(child=CodeText(), min_length=1, max_length=MAX_CODES)

    def to_internal_value(self, data: Any) -> list[str]:
        # DRF would check every code before it counts them.
        if isinstance(data, list) and len(data) > MAX_CODES:
            raise ValidationError(f"Send at most {MAX_CODES:,} codes in one request.")
        return super().to_internal_value(data)


_TRANSLATION = {
    "type": "object",
    "additionalProperties": False,
    "properties": {
        field: {"type": "string", "maxLength": limit}
        for field, limit in languages.TRANSLATED.items()
    },
}


@extend_schema_field(
    {
        "type": "object",
        "description": "The title and the description by language. A change replaces them all.",
        "additionalProperties": False,
        "properties": {code: _TRANSLATION for code, _ in languages.language_choices()},
    }
)
class TranslationsField(serializers.JSONField):
    def to_internal_value(self, data: Any) -> languages.Translations:
        languages.validate_translations(data)
        texts = ((code, *pair) for code, fields in data.items() for pair in fields.items())
        return languages.translated({}, texts)


@extend_schema_field({"type": "object", "additionalProperties": {}})
class Metadata(serializers.JSONField):
    MAX_BYTES = 2000

    def __init__(self, **options: Any) -> None:
        about = f"Your own data: an object of up to {self.MAX_BYTES:,} bytes. Erasure removes it."
        super().__init__(help_text=about, **options)

    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data := super().to_internal_value(data), dict):
            raise serializers.ValidationError("Give an object.")
        text = json.dumps(data, ensure_ascii=False)
        # PostgreSQL stores neither a NUL nor half of a surrogate pair.
        if re.search(r"(?<!\\)(\\\\)*\\u0000|[\ud800-\udfff]", text):
            raise serializers.ValidationError("Use no NUL and no lone surrogate.")
        if len(text.encode()) > self.MAX_BYTES:
            raise serializers.ValidationError(f"Use at most {self.MAX_BYTES:,} bytes.")
        return data
