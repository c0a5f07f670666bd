"""A parameter of a call that is uploaded."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class File:
    name: str
    content: bytes = field(repr=False)
