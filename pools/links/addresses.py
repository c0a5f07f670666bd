"""The address of a link, of which only the bot knows the beginning."""

from django.dispatch import Signal

# Its receiver returns what comes before a payload, or "" while the bot's name is unknown.
prefix_wanted = Signal()


def prefix() -> str:
    return next((str(answer) for _, answer in prefix_wanted.send(None)), "")
