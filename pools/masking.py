"""Hiding codes, and whatever else is worth a slot, from those who may only look."""

import re
from collections import defaultdict
from collections.abc import Collection
from typing import Any

from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

from pools.kit.admin import MASK, SECRET_SETTINGS
from pools.models import Claim, Event

# An invite link admits whoever has it to a private chat, and a personal link gives them a slot.
# This matches the secret part of each.
PRIVATE_LINK = re.compile(
    r"(?P<start>(?:\b(?:t|telegram)\.(?:me|dog)/(?:\+|%2B|joinchat/|addlist/)|join\?invite=))[\w-]+"
    r"|\bdibs-[0-9a-f]{44}",
    re.IGNORECASE,
)
# A code can have several parts, such as a number and a PIN. A shorter part could be any word.
SHORTEST_PART = 6


def hide_links(text: str) -> str:
    return PRIVATE_LINK.sub(lambda link: (link["start"] or "") + MASK, text)


def codes_of(holder_keys: Collection[str]) -> dict[str, set[str]]:
    """By holder, the codes that they have or once had. They may paste one into any answer."""
    codes: dict[str, set[str]] = defaultdict(set)
    for model in (Claim, Event) if holder_keys else ():
        theirs = model.objects.filter(holder__key__in=holder_keys, code__isnull=False)
        for key, value in theirs.values_list("holder__key", "code__value"):
            codes[key].add(value)
    return codes


def hide(text: str, codes: Collection[str]) -> str:
    """The text without these codes, and without private links."""
    parts = {part for code in codes for part in code.split() if len(part) >= SHORTEST_PART}
    for secret in sorted({*codes, *parts}, key=len, reverse=True):
        pattern = re.escape(secret)
        pattern = pattern if len(secret) >= SHORTEST_PART else rf"(?<!\w){pattern}(?!\w)"
        text = re.sub(pattern, MASK, text, flags=re.IGNORECASE)
    return hide_links(text)


def hide_in_html(html: SafeString, holder_key: str) -> SafeString:
    codes = codes_of([holder_key])[holder_key]
    return mark_safe(hide(html, [escape(code) for code in codes]))


def hide_in_data(data: Any) -> Any:
    """The body of any answer of the API, as a read-only key may see it."""
    rows = data.get("results", [data]) if isinstance(data, dict) else []
    answered = [row for row in rows if isinstance(row, dict) and row.get("answers")]
    codes = codes_of({row["holder"] for row in answered})
    for row in answered:
        theirs = codes[row["holder"]]
        row["answers"] = {asked: hide(text, theirs) for asked, text in row["answers"].items()}
    return _without_secrets(data)


def _without_secrets(value: Any) -> Any:
    if isinstance(value, dict):
        return {
            name: MASK if name in SECRET_SETTINGS and part else _without_secrets(part)
            for name, part in value.items()
        }
    if isinstance(value, list):
        return [_without_secrets(part) for part in value]
    return hide_links(value) if isinstance(value, str) else value
