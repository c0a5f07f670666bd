"""Which translation of a broadcast each of its copies carries."""

from collections.abc import Sequence

from bot.models import Message
from pools.languages import language_to_speak
from pools.models import Holder


def choose(copies: Sequence[Message]) -> None:
    """Set their `params` by the language that each person reads now."""
    translated = [(c, c.broadcast.versions) for c in copies if c.broadcast and c.broadcast.versions]
    holders = Holder.objects.filter(key__in=[Holder.key_of(copy.chat_id) for copy, _ in translated])
    known = {key: rest for key, *rest in holders.values_list("key", "language", "app_language")}
    for copy, versions in translated:
        language = language_to_speak(*known.get(Holder.key_of(copy.chat_id), ("", "")))
        copy.params = {"version": language} if language in versions else {}
