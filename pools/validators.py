import re
from zoneinfo import ZoneInfo

from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator

PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
PLACEHOLDERS = ("name", "title", "code")

validate_slug = RegexValidator(r"\A[a-z0-9_-]+\Z", "Use only a-z, 0-9, _ and -.")
validate_chat = RegexValidator(
    r"\A(-[0-9]{1,16}|@[A-Za-z][A-Za-z0-9_]{2,31})\Z",
    "Give the chat's @username or its id, such as -1001234567890.",
)


def validate_time_zone(name: str) -> None:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError, TypeError):
        raise ValidationError(f"{name} is not a time zone such as Europe/Berlin.") from None


def validate_placeholders(text: str) -> None:
    allowed = ", ".join(f"{{{name}}}" for name in PLACEHOLDERS)
    for match in PLACEHOLDER.finditer(text):
        if match[1] not in PLACEHOLDERS:
            raise ValidationError(f"{match[0]} is not a placeholder. You can use {allowed}.")
    if {"{", "}"} & set(PLACEHOLDER.sub("", text)):
        raise ValidationError(f"A brace stands alone. Braces are only for {allowed}.")
