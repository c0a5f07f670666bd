"""The operator's words, held in each process so that a crowd does not read them again and again."""

from collections.abc import Mapping
from functools import lru_cache

from bot.models import Wording
from bot.words.phrases import Phrase
from pools.kit.caching import TimedCache

# How long a process goes on with what it has read.
FRESH_SECONDS = 2.0

Forms = Mapping[str, str]
# By the text's name, the language and the pool's id.
Texts = dict[tuple[str, str, int | None], Forms]

_cache = TimedCache[Texts](FRESH_SECONDS)


def own_words(phrase: Phrase, language: str, pool_id: int | None) -> Forms | None:
    """The words for that pool alone or, with None, for the whole bot."""
    if not phrase.can_be_reworded:
        return None
    return _cache.get(_read).get((phrase.name, language, pool_id))


def refresh() -> None:
    """For work that must not use words that another process has just replaced."""
    _cache.clear()


def forget() -> None:
    _cache.clear()
    _read_changed.cache_clear()


def _read() -> Texts:
    # The newest time alone would not do, because machines' clocks and commits can cross.
    return _read_changed(frozenset(Wording.objects.values_list("pk", "changed_at")))


@lru_cache(maxsize=1)
def _read_changed(times_of_change: object) -> Texts:
    """The texts themselves are read again only if some row has changed."""
    rows = Wording.objects.values_list("name", "language", "pool", "forms")
    return {(name, language, pool): forms for name, language, pool, forms in rows}
