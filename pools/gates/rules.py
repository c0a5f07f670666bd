"""The rules against fake accounts that a pool can set, in `Pool.entry_rules`."""

from django.db.models import TextChoices

from pools.models import Pool

# A check of a boost travels with those of membership, under its chat's name with this before it.
BOOST_OF = "boost:"


class Rule(TextChoices):
    USERNAME = "username"
    PREMIUM = "premium"
    BOOST = "boost"
    CHALLENGE = "challenge"


def checks_on_entry(pool: Pool) -> list[str]:
    """What Telegram is asked about a newcomer. A draw asks only about the chats again."""
    boosted = pool.required_chats[:1] if Rule.BOOST in pool.entry_rules else []
    return [*pool.required_chats, *(BOOST_OF + chat for chat in boosted)]
