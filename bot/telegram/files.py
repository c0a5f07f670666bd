"""Parameters of a call that JSON cannot carry."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class File:
    name: str
    content: bytes = field(repr=False)


class Form(dict[str, str | File]):
    """Parameters that are already text, as a form has them, and are sent as one."""
