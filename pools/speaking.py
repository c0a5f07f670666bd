"""A person's chosen language."""

from django.dispatch import Signal

from pools.models import Holder

# Sent inside the transaction with the locked `holder`, whose choice is no longer what it was.
language_chosen = Signal()


def choose_language(holder: Holder, language: str) -> None:
    """The caller has locked the holder. An empty language follows their app."""
    if language != holder.language:
        holder.language = language
        holder.save(update_fields=["language"])
        language_chosen.send(Holder, holder=holder)
