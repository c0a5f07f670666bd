"""A number with its noun, for what operators read."""

from django.template.defaultfilters import pluralize


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{pluralize(number)}"
