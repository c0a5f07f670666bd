"""Where a post stands, read from its message and its last edit."""

from django.db.models import Q, QuerySet, TextChoices
from django.utils import timezone

from bot.channels.causes import cure_for_post, means_post_is_gone
from bot.models import Message
from bot.posts.models import Post
from pools.kit.bots import is_this_bot
from pools.models import Pool

State = Message.State


class Status(TextChoices):
    WAITING = "waiting", "Waits for the opening"
    BLOCKED = "blocked", "Waits, but the bot cannot post there"
    NOT_MADE = "not_made", "Not posted"
    QUEUED = "queued", "Queued"
    UNKNOWN = "unknown", "May or may not be posted"
    REFUSED = "refused", "Refused by Telegram"
    LIVE = "live", "Posted"
    UNPROVED = "unproved", "Posted; updated once somebody presses it"
    EDIT_REFUSED = "edit_refused", "Out of date: edit refused"
    GONE = "gone", "Deleted in Telegram"
    LEFT_BEHIND = "left_behind", "Not updated since the group became a supergroup"
    ANOTHER_BOT = "another_bot", "Belongs to another bot: no longer works"
    GIVEN_UP = "given_up", "No longer updated"


# In these statuses the post has a Post again button.
CAN_POST_AGAIN = (Status.REFUSED, Status.GONE, Status.LEFT_BEHIND, Status.ANOTHER_BOT)
CAN_GIVE_UP = (Status.WAITING, Status.BLOCKED, Status.EDIT_REFUSED, *CAN_POST_AGAIN)


def with_messages(posts: QuerySet[Post]) -> QuerySet[Post]:
    """With the rows that `status_of` reads."""
    return posts.select_related("pool", "lineup", "message", "last_edit")


def of_pools(pools: QuerySet[Pool]) -> Q:
    """The posts that show any of these pools, which includes those of their lineups."""
    return Q(pool__in=pools) | Q(lineup__in=pools.values("lineup"))


def maybe_troubled() -> QuerySet[Post]:
    trouble = Q(message__state=State.FAILED) | Q(last_edit__state=State.FAILED)
    trouble |= ~Q(edit_refusal="") | ~Q(obstacle="")
    return with_messages(Post.objects.filter(trouble, given_up_by=""))


def status_of(post: Post) -> Status:
    message = post.message
    if post.waits_for_opening and post.pool and post.pool.is_unclosed(timezone.now()):
        return Status.BLOCKED if post.obstacle else Status.WAITING
    if not message or message.state == State.CANCELLED:
        return Status.NOT_MADE
    # A queued post still counts as queued, because `changebot` may yet hand it to this bot.
    if not (is_this_bot(message.bot_id) or message.state in Message.PENDING or post.given_up_by):
        return Status.ANOTHER_BOT
    if message.state == State.FAILED:
        return Status.NOT_MADE if post.given_up_by else Status.REFUSED
    if message.state != State.SENT:
        return Status.UNKNOWN if message.state == State.UNKNOWN else Status.QUEUED
    if post.given_up_by:
        return Status.GIVEN_UP
    if message.chat_id != post.chat_id:
        return Status.LEFT_BEHIND
    if refusal := _refusal_of_edit(post):
        return Status.GONE if means_post_is_gone(refusal) else Status.EDIT_REFUSED
    return Status.LIVE if message.telegram_message_id else Status.UNPROVED


def advice_on(post: Post) -> str:
    """The cause of a post's trouble and its cure, or "" if it has none."""
    match status_of(post):
        case Status.BLOCKED:
            error, then = post.obstacle, "It is posted when the pool opens."
        case Status.REFUSED if post.message:
            error, then = post.message.error, "Then press Post again, next to the post."
        case Status.EDIT_REFUSED:
            error, then = _refusal_of_edit(post), "Dibs tries again by itself."
        case Status.GONE | Status.LEFT_BEHIND | Status.ANOTHER_BOT:
            return "Press Post again for a new one, or Give up if none is wanted."
        case _:
            return ""
    return f"{cure_for_post(error)} {then} The problem: {error}"


def _refusal_of_edit(post: Post) -> str:
    if not (edit := post.last_edit) or edit.state == State.SENT:
        return ""
    return edit.error if edit.state == State.FAILED else post.edit_refusal
