"""Replying to a giveaway's post with its result, once in each chat."""

from collections.abc import Sequence

from bot.draws.posting import stacked, winners_lines
from bot.draws.texts import posts as giveaways
from bot.identity import deep_link, profile
from bot.models import Message
from bot.outbox.queue import enqueue
from bot.posts.layouts import Room, layout_of
from bot.posts.status import Status, status_of, with_messages
from bot.results import texts
from bot.telegram.markup import Text
from bot.words.values import Html
from bot.words.voice import Voice
from pools import ledger
from pools.draws import restoring, results
from pools.models import Event, Pool
from pools.posts.designs import design_of

LIST_LENGTH = 2500
_IN_THE_CHAT = (Status.LIVE, Status.UNPROVED, Status.UNKNOWN, Status.EDIT_REFUSED)


def announce_results(events: Sequence[Event], **signal: object) -> None:
    for event in events:
        if event.kind == Event.Kind.DRAWN and event.pool and _is_news(event.pool, event):
            enqueue(_replies(event.pool))


def _is_news(pool: Pool, event: Event) -> bool:
    """The draw concludes again after each reserve, and only the first time is announced.

    After a restore the result may have been announced already, with no record of it left.
    """
    may_be_known = any(pool.closes_at and at > pool.closes_at for at in restoring.restored_at(pool))
    return pool.draw.drawn_at == event.at and not may_be_known and results.winners(pool).exists()


def _replies(pool: Pool) -> list[Message]:
    posts = with_messages(pool.posts.order_by("-pk"))
    first = {
        (post.chat_id, post.topic_id): post for post in posts if status_of(post) in _IN_THE_CHAT
    }
    replies, content = [], _result(pool).params() if first else {}
    for (chat_id, topic_id), post in first.items():
        params = content | ({"message_thread_id": topic_id} if topic_id else {})
        if message_id := post.message and post.message.telegram_message_id:
            quoted = {"message_id": message_id, "allow_sending_without_reply": True}
            params["reply_parameters"] = quoted
        key = f"result:{pool.pk}:{chat_id}:{topic_id}"
        replies.append(Message(chat_id=chat_id, kind=Message.Kind.POST, params=params, key=key))
    return replies


def _result(pool: Pool) -> Text:
    """It is never edited, so it shows tickets and no name that could not be erased later."""
    voice = Voice(pool.post_language, pool)
    winners = winners_lines(voice, pool, Room(LIST_LENGTH), named=False)
    parts = [voice.line(texts.DRAWN), stacked([voice.line(giveaways.WINNERS), *winners])]
    parts.append(voice.line(texts.SEE_THE_POST))
    link = deep_link(profile().username, pool.link_name)
    if link and design_of(pool).no_buttons:
        return voice.join([*parts, Html(link)])
    return voice.join(parts, layout_of(pool).buttons(voice, pool))


ledger.recorded.connect(announce_results)
