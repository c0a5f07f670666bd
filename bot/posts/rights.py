"""Watching the chats that have posts: what each is called, and whether the bot may post there."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Case, Exists, OuterRef, Q, QuerySet, Value, When
from django.utils import timezone

from bot.channels.lookup import Chat, look_up, obstacles_to_posting
from bot.models import Message
from bot.posts.edits import retry_edit
from bot.posts.models import Post
from bot.posts.status import Status, maybe_troubled, of_pools, status_of
from bot.telegram.client import TelegramError
from bot.telegram.outcomes import Verdict
from pools.kit import jobs
from pools.models import Lineup, Pool
from pools.posts.designs import design_of
from pools.posts.models import PostDesign

# A chat in which no post waits or is in trouble is asked about only this often.
LOOK_EVERY = timedelta(minutes=10)
# Each chat takes two calls, and a run must stay short.
QUIET_CHATS_AT_ONCE = 10
_HAS_PHOTO = Exists(PostDesign.objects.filter(pk=OuterRef("pool_id"), photo__isnull=False))


def _worth_a_look(now: datetime) -> list[QuerySet[Post]]:
    """The chats that are merely overdue wait for the run that comes each minute."""
    its_pool = Exists(Pool.objects.unclosed(now).filter(pk=OuterRef("pool")))
    refused = Post.objects.filter(last_edit__state=Message.State.FAILED, given_up_by="")
    return [
        Post.objects.filter(its_pool, waits_for_opening=True),
        Post.objects.filter(chat_seen_at=None),
        refused.filter(its_pool | Q(pool=None)),
    ]


@jobs.chore("chats with posts", every=10, needs_token=True, wakes_for=_worth_a_look)
def watch_chats() -> None:
    unclosed = Q(of_pools(Pool.objects.unclosed()), given_up_by="")
    waiting = Post.objects.filter(unclosed, waits_for_opening=True)
    stuck = [p for p in maybe_troubled().filter(unclosed) if status_of(p) == Status.EDIT_REFUSED]
    overdue = Q(chat_seen_at=None) | unclosed & Q(chat_seen_at__lt=timezone.now() - LOOK_EVERY)
    quiet = Post.objects.filter(overdue).values_list("chat_id", flat=True).distinct()
    chats = {post.chat_id for post in [*waiting, *stuck]} | set(quiet[:QUIET_CHATS_AT_ONCE])
    for chat_id in sorted(chats):
        if inspect_chat(chat_id) is None:
            return
        for post in stuck:
            # Once the bot has its rights back, an edit need not sit out its wait.
            if post.chat_id == chat_id and post.obstacle and not _obstacle_now(post):
                retry_edit(post)


def _obstacle_now(post: Post) -> str:
    return Post.objects.values_list("obstacle", flat=True).get(pk=post.pk)


def inspect_chat(chat_id: int, chat: Chat | None = None) -> dict[bool, str] | None:
    """Why the bot cannot post there, by whether the post has a photo, noted on the chat's posts.

    Returns None if Telegram gave no answer.
    """
    # Telegram gives a stray error now and then, so only a second one is believed.
    for _ in range(2):
        try:
            chat = chat or look_up(str(chat_id))
            obstacles = obstacles_to_posting(chat)
            break
        except TelegramError as error:
            if error.outcome.verdict is not Verdict.REFUSED:
                return None
            obstacles = dict.fromkeys((False, True), error.outcome.error)
    about = {"chat_name": chat.name, "in_group": chat.type.endswith("group")} if chat else {}
    posts = Post.objects.filter(chat_id=chat.id if chat else chat_id)
    obstacle = Case(When(_HAS_PHOTO, then=Value(obstacles[True])), default=Value(obstacles[False]))
    posts.update(obstacle=obstacle, chat_seen_at=timezone.now(), **about)
    return obstacles


def obstacle_for(subject: Pool | Lineup, chat: Chat) -> str:
    return obstacle_in(chat, isinstance(subject, Pool) and bool(design_of(subject).photo_id))


def obstacle_in(chat: Chat, has_photo: bool) -> str:
    """Why a post cannot be made there. Empty if it can, or Telegram cannot be asked."""
    obstacles = settings.TELEGRAM_BOT_TOKEN and inspect_chat(chat.id, chat if chat.type else None)
    return obstacles[has_photo] if obstacles else ""


def chats_in_trouble() -> dict[int, str]:
    """Ask about each chat in which an unclosed pool has a post. Raises TelegramError."""
    posts = Post.objects.filter(of_pools(Pool.objects.unclosed()), given_up_by="")
    found: dict[int, str] = {}
    for chat_id, has_photo in sorted(set(posts.values_list("chat_id", _HAS_PHOTO))):
        try:
            obstacle = obstacles_to_posting(look_up(str(chat_id)))[bool(has_photo)]
        except TelegramError as error:
            if error.outcome.verdict is not Verdict.REFUSED:
                raise
            obstacle = error.outcome.error
        if obstacle:
            found.setdefault(chat_id, obstacle)
    return found
