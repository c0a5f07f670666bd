"""The operator's words, held in each process so that a crowd does not read them again and again."""

import math
import time
from collections.abc import Mapping
from dataclasses import dataclass, field

from bot.models import Wording
from bot.words.phrases import Phrase

# How long a process goes on with what it has read.
FRESH_SECONDS = 2.0

Forms = Mapping[str, str]


@dataclass
class _Copy:
    read_at: float = -math.inf
    # When each row was changed. Compared whole, because machines' clocks and commits can cross.
    stamps: object = None
    texts: dict[tuple[str, str, int | None], Forms] = field(default_factory=dict)


_copy = _Copy()


def own_words(phrase: Phrase, language: str, pool_id: int | None) -> Forms | None:
    """For that pool alone or, with None, for the whole bot."""
    if time.monotonic() - _copy.read_at >= FRESH_SECONDS:
        refresh()
    return _copy.texts.get((phrase.name, language, pool_id)) if phrase.can_be_reworded else None


def refresh() -> None:
    """For work that must not go by what another process has just replaced."""
    global _copy
    _copy = _read(_copy)


def forget() -> None:
    global _copy
    _copy = _Copy()


def _read(last: _Copy) -> _Copy:
    now, stamps = time.monotonic(), dict(Wording.objects.values_list("pk", "changed_at"))
    if stamps == last.stamps:
        return _Copy(now, stamps, last.texts)
    rows = Wording.objects.values_list("name", "language", "pool", "forms")
    return _Copy(now, stamps, {(name, code, pool): forms for name, code, pool, forms in rows})
