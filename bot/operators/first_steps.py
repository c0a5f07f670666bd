"""What a new operator has yet to do. The home page and the bot both show it."""

from typing import NamedTuple

from django.contrib.auth.models import User
from django.urls import reverse

from bot.channels.known import known_chats
from bot.identity import link_to_add, profile
from bot.operators import texts as words
from bot.operators.linking import link_of
from bot.posts.models import Post
from bot.words.phrases import Phrase
from pools.models import Claim


class Step(NamedTuple):
    phrase: Phrase
    done: bool
    url: str

    @property
    def text(self) -> str:
        return self.phrase.text


def steps_left(user: User) -> list[Step]:
    """There are none once a pool is posted, or once people have found one without a post."""
    if not user.has_perm("pools.add_pool") or Post.objects.exists() or Claim.objects.exists():
        return []
    return [
        Step(words.STEP_LINK, bool(link_of(user)), reverse("admin:telegram")),
        Step(words.STEP_CHANNEL, bool(known_chats()), link_to_add(profile().username, "channel")),
        Step(words.STEP_POOL, False, reverse("admin:pools_pool_add")),
    ]
