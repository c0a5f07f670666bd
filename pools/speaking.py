"""A person's chosen language."""

from pools import gateway
from pools.models import Holder


def choose_language(holder: Holder, language: str) -> None:
    """The caller has locked the holder. An empty language follows their app."""
    if language != holder.language:
        holder.language = language
        holder.save(update_fields=["language"])
        gateway.bot.follow_choice(holder)
