"""An operator's announcement, from the chats as they name them to the words that report it."""

from collections.abc import Sequence

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from bot.channels.causes import cure_for_post
from bot.channels.known import remember
from bot.channels.lookup import WAIT, Chat, find_place
from bot.posts.models import Post
from bot.posts.publishing import announce_once
from bot.posts.rights import obstacle_for, obstacle_in
from bot.posts.status import Status, status_of
from bot.registration import learn_username
from pools.errors import Refused
from pools.models import Lineup, Pool
from pools.posts.designs import change_design, design_of

# Telegram is asked about each while the operator waits.
MAX_CHATS = 20

# A chat, and a forum's topic or 0.
Place = tuple[Chat, int]
# A chat, its post, and whether announcing has changed that.
Made = tuple[Chat, Post, bool]


def announce_in(
    subject: Pool | Lineup,
    named: Sequence[str],
    actor: str,
    *,
    at_opening: bool,
    no_buttons: bool | None = None,
) -> list[str]:
    """Post in all of the chats or in none, and return a report on each.

    `no_buttons` is saved in the pool's design, and so holds for its other posts too.
    """
    if pool := subject if isinstance(subject, Pool) else None:
        pool.refuse_if_called_off()
    elif at_opening or no_buttons:
        raise Refused("A lineup is posted at once, and with a button for each option.")
    waits = bool(at_opening and pool and pool.opens_at and pool.opens_at > timezone.now())
    # For a post that waits, there is still time to give the bot its rights.
    has_photo = bool(pool and design_of(pool).photo_id)
    places = find_places(named, has_photo=has_photo, must_be_open=not waits)
    with transaction.atomic():
        if pool and no_buttons is not None:
            change_design(pool, actor, no_buttons=no_buttons)
        made = post_in(subject, places, actor, at_opening=at_opening)
    return reports_on(subject, made)


def post_in(
    subject: Pool | Lineup, places: Sequence[Place], actor: str, *, at_opening: bool
) -> list[Made]:
    """This makes no network call, so it can be part of a larger transaction."""
    return [
        (chat, *announce_once(subject, chat.id, actor, at_opening=at_opening, topic_id=topic_id))
        for chat, topic_id in places
    ]


def post_once_stocked(pool: Pool, places: Sequence[Place], actor: str) -> list[Made]:
    """For a pool that has just been made. It opens, and so is posted, once it has its codes."""
    waiting = {"pool": pool, "waits_for_opening": True, "created_by": actor}
    return [
        (chat, Post.objects.create(chat_id=chat.id, topic_id=topic_id, **waiting), True)
        for chat, topic_id in places
    ]


def reports_on(subject: Pool | Lineup, made: Sequence[Made]) -> list[str]:
    pool = subject if isinstance(subject, Pool) else None
    reports = [_report(chat, post, changed) for chat, post, changed in made]
    if pool and pool.personal_only and pool.is_unclosed(timezone.now()):
        reports.append("The pool is for personal links only, so its post has no button or link.")
    return reports


def find_places(named: Sequence[str], *, has_photo: bool, must_be_open: bool) -> list[Place]:
    """Each place once, however it is named. A refusal names every chat that is at fault."""
    if len(named) > MAX_CHATS:
        raise Refused(f"Name at most {MAX_CHATS} chats at a time. These are {len(named):,}.")
    places, faults = {}, []
    for name in dict.fromkeys(named):
        try:
            chat, topic_id = find_place(name)
        except Refused as refusal:
            faults.append(str(refusal))
            continue
        places[chat.id, topic_id] = chat, topic_id
        # A lone id that Telegram does not know is queued, and the report says what is wrong.
        if must_be_open and (chat.type or named[1:]) and (obstacle := obstacle_in(chat, has_photo)):
            faults.append(f"The bot cannot post in {name}. {cure_for_post(obstacle)}")
    if faults and len(named) > 1:
        faults = ["Nothing was posted.", *(f"{fault.removesuffix('.')}." for fault in faults)]
    if faults:
        raise Refused(" ".join(faults))
    if settings.TELEGRAM_BOT_TOKEN:
        # The post links to the bot, and on a new install nothing may have asked for its name yet.
        learn_username(WAIT)
    return list(places.values())


def _report(chat: Chat, post: Post, changed: bool) -> str:
    status, obstacle = status_of(post), obstacle_for(post.subject, chat)
    post.refresh_from_db()
    if status in (Status.WAITING, Status.BLOCKED):
        news = "will be queued when it opens" if changed else "already waits for the opening"
    elif status == Status.QUEUED:
        news = "is queued" if changed else "is already queued"
    else:
        news = "has already been sent, so no second one is made"
    report = f"The post of {post.subject.slug} in {post.place} {news}."
    if obstacle:
        return f"{report} But the bot cannot post there. {cure_for_post(obstacle)}"
    if chat.type:
        # From now on it can be picked by its name.
        remember(chat.id, chat.title, chat.username)
    return report
