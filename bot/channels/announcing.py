"""An operator's announcement, from the chat as they name it to the words that report it."""

from django.conf import settings

from bot.channels.causes import cure_for_post
from bot.channels.lookup import WAIT, find_place
from bot.channels.rights import inspect_chat
from bot.outbox.posts import announce_once
from bot.outbox.poststatus import Status, status_of
from bot.registration import learn_username
from pools.models import Pool


def announce_in(pool: Pool, named: str, actor: str, *, at_opening: bool) -> str:
    pool.refuse_if_called_off()
    chat, topic_id = find_place(named)
    if settings.TELEGRAM_BOT_TOKEN:
        # The post links to the bot, and on a new install nothing may have asked for its name yet.
        learn_username(WAIT)
    post, changed = announce_once(pool, chat.id, actor, at_opening=at_opening, topic_id=topic_id)
    status = status_of(post)
    obstacle = settings.TELEGRAM_BOT_TOKEN and inspect_chat(chat.id, chat if chat.type else None)
    post.refresh_from_db()
    if status in (Status.WAITING, Status.BLOCKED):
        news = "will be queued when it opens" if changed else "already waits for the opening"
    elif status == Status.QUEUED:
        news = "is queued" if changed else "is already queued"
    else:
        news = "has already been sent, so no second one is made"
    report = f"The post of {pool.slug} in {post.place} {news}."
    if obstacle:
        return f"{report} But the bot cannot post there. {cure_for_post(obstacle)}"
    return report
