"""Watching the chats that have posts: what each is called, and whether the bot may post there."""

from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from bot.channels.causes import MAY_NOT_POST
from bot.channels.lookup import Chat, bot_may_post, look_up
from bot.posts.edits import retry_edit
from bot.posts.models import Post
from bot.posts.status import Status, maybe_troubled, status_of
from bot.telegram.client import TelegramError
from bot.telegram.outcomes import Verdict
from pools.kit import jobs
from pools.models import Pool

# For a chat in which no post waits or is in trouble.
LOOK_EVERY = timedelta(minutes=10)
# The other chores wait for this one.
QUIET_CHATS_AT_ONCE = 10


@jobs.chore("chats with posts", every=10, needs_token=True)
def watch_chats() -> None:
    unclosed = Q(pool__in=Pool.objects.unclosed(), given_up_by="")
    waiting = Post.objects.filter(unclosed, waits_for_opening=True)
    stuck = [p for p in maybe_troubled().filter(unclosed) if status_of(p) == Status.EDIT_REFUSED]
    overdue = Q(chat_seen_at=None) | unclosed & Q(chat_seen_at__lt=timezone.now() - LOOK_EVERY)
    quiet = Post.objects.filter(overdue).values_list("chat_id", flat=True).distinct()
    chats = {post.chat_id for post in [*waiting, *stuck]} | set(quiet[:QUIET_CHATS_AT_ONCE])
    for chat_id in sorted(chats):
        if (obstacle := inspect_chat(chat_id)) is None:
            return
        for post in stuck:
            # Once the bot has its rights back, an edit need not sit out its wait.
            if post.chat_id == chat_id and post.obstacle and not obstacle:
                retry_edit(post)


def inspect_chat(chat_id: int, chat: Chat | None = None) -> str | None:
    """Why the bot cannot post there: "" if it can, and None if Telegram gave no answer."""
    # Telegram gives a stray error now and then, so only a second one is believed.
    for _ in range(2):
        try:
            chat = chat or look_up(str(chat_id))
            obstacle = "" if bot_may_post(chat) else MAY_NOT_POST
            break
        except TelegramError as error:
            if error.outcome.verdict is not Verdict.REFUSED:
                return None
            obstacle = error.outcome.error
    about = {"chat_name": chat.name, "in_group": chat.type.endswith("group")} if chat else {}
    posts = Post.objects.filter(chat_id=chat.id if chat else chat_id)
    posts.update(obstacle=obstacle, chat_seen_at=timezone.now(), **about)
    return obstacle
