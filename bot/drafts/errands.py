"""What a draft needs from Telegram: its photo, its file of codes, and the bot's rights in chats.

A handler may make no call, so a worker does. Each errand first asks Telegram, with no lock. It
returns a function that changes the locked draft, and gives what to say above the next question.
"""

import io
from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import deepcopy
from functools import partial
from typing import Any

from django.contrib.admin.models import ADDITION
from django.core.exceptions import ValidationError
from django.db import transaction

from bot import buttondata
from bot.channels.known import remember
from bot.channels.lookup import (
    WAIT,
    Chat,
    find_place,
    is_admin,
    look_up,
    obstacles_to_posting,
    standing_in,
)
from bot.drafts import flow
from bot.drafts import texts as words
from bot.drafts.making import make_pool
from bot.drafts.sitting import Sitting
from bot.drafts.steps import STEPS
from bot.drafts.steps.amounts import MOST_CODES
from bot.drafts.steps.chats import Chats, Members, Places
from bot.gates.watching import note_chat
from bot.identity import bot_id, deep_link, profile
from bot.models import Message
from bot.operators import access
from bot.outbox.queue import enqueue
from bot.posts.models import Post
from bot.posts.photos import new_post
from bot.posts.publishing import announce
from bot.registration import learn_username
from bot.telegram.client import TelegramError, download
from bot.telegram.outcomes import Verdict
from bot.words.values import Html
from pools.codes.files import CodeFile, read_usable_codes
from pools.errors import Refused
from pools.kit.tables.rows import FileError, in_ranges
from pools.models import Pool
from pools.posts import photos

Errand = dict[str, Any]
Result = Callable[[Sitting], list[Html]]


def fetch_photo(sitting: Sitting, errand: Errand) -> Result:
    try:
        digest = photos.store(io.BytesIO(download(errand["file_id"])))
    except TelegramError:
        raise sitting.again(words.NOT_FETCHED, "post") from None
    except ValidationError as error:
        raise sitting.again(words.WILL_NOT_DO, "post", reason=error.messages[0]) from None

    def keep(sitting: Sitting) -> list[Html]:
        sitting.draft.photo_id = digest
        return []

    return keep


def read_codes(sitting: Sitting, errand: Errand) -> Result:
    try:
        data = download(errand["file_id"]) if "file_id" in errand else errand["text"].encode()
    except TelegramError:
        raise sitting.again(words.NOT_FETCHED) from None
    read = partial(read_usable_codes, data, filename=errand.get("filename", ""))
    try:
        return partial(_add_codes, read(header=errand.get("header")))
    except FileError as error:
        if "header" in errand or not all(_succeeds(read, header) for header in (True, False)):
            raise sitting.again(words.CODES_UNREAD, reason=str(error)) from None
    return partial(_ask_about_heading, errand)


def _succeeds(read: Callable[..., CodeFile], header: bool) -> bool:
    try:
        return bool(read(header=header))
    except FileError:
        return False


def _ask_about_heading(errand: Errand, sitting: Sitting) -> list[Html]:
    source = {name: errand[name] for name in errand.keys() - {"name", "id"}}
    sitting.draft.notes.setdefault("doubtful", []).append(source)
    return []


def _add_codes(found: CodeFile, sitting: Sitting) -> list[Html]:
    draft = sitting.draft
    if len(codes := [*dict.fromkeys([*draft.codes, *found.codes])]) > MOST_CODES:
        raise sitting.again(words.TOO_MANY_CODES, count=MOST_CODES)
    repeats = found.duplicates + len(draft.codes) + len(found.codes) - len(codes)
    draft.codes = codes
    said = [sitting.line(words.CODES_REPEATED, count=repeats)] if repeats else []
    if found.rejected:
        lines = in_ranges(each.line for each in found.rejected)
        said.append(sitting.line(words.CODES_REJECTED, other=lines, reason=str(found.rejected[0])))
    if spaced := sum(" " in code for code in found.codes):
        said.append(sitting.line(words.CODES_WITH_SPACES, count=spaced))
    return said


def find_chats(sitting: Sitting, errand: Errand) -> Result:
    found: dict[str, tuple[Chat, int]] = {}
    for name in errand["named"]:
        with suppress(Refused):
            found[name] = find_place(name)

    def add(sitting: Sitting) -> list[Html]:
        step, unknown = STEPS[sitting.draft.step], []
        assert isinstance(step, Chats)
        for name in errand["named"]:
            chat, topic = found.get(name, (Chat(0), 0))
            if chat.type in ("", "private"):
                unknown.append(name)
            else:
                step.add(sitting, {"id": chat.id, "name": chat.name, "topic": topic})
        return [sitting.line(words.NO_SUCH_CHAT, chat=", ".join(unknown))] if unknown else []

    return add


def preview(sitting: Sitting, errand: Errand) -> Result:
    chats = _check_chats(sitting)

    def show(sitting: Sitting) -> list[Html]:
        # The post is that of a real pool, which is then taken back.
        with transaction.atomic():
            pool = _make(sitting, chats, opens_at=None)
            params = deepcopy(new_post(Post(pool=pool)))
            transaction.set_rollback(True)
        for row in params.get("reply_markup", {}).get("inline_keyboard", []):
            for button in row:
                if "callback_data" in button:
                    button["callback_data"] = buttondata.draft(sitting.draft.token, "sample")
        # Only a post can carry a stored photo.
        enqueue([Message(chat_id=sitting.chat_id, kind=Message.Kind.POST, params=params)])
        return _about_codes(sitting, pool)

    return show


def publish(sitting: Sitting, errand: Errand) -> Result:
    chats = _check_chats(sitting)

    def make(sitting: Sitting) -> list[Html]:
        draft, actor = sitting.draft, access.actor_of(sitting.user)
        with transaction.atomic():
            pool = _make(sitting, chats, paused=errand["paused"])
        access.note(sitting.user, pool, "Made in Telegram.", ADDITION)
        places = [] if pool.paused else draft.chats("places")
        for chat in places:
            at_opening, topic = bool(pool.opens_at), chat.get("topic", 0)
            announce(pool, chat["id"], actor, at_opening=at_opening, topic_id=topic)
        said = [*_report(sitting, pool, ", ".join(c["name"] for c in places))]
        said += _about_codes(sitting, pool)
        draft.clear()
        return said

    return make


def _report(sitting: Sitting, pool: Pool, places: str) -> Iterator[Html]:
    if pool.paused:
        yield sitting.line(words.SAVED, title=pool.title)
    elif pool.opens_at:
        yield sitting.line(words.SCHEDULED, title=pool.title, time=pool.opens_at)
    else:
        yield sitting.line(words.PUBLISHED, title=pool.title)
    if places:
        yield sitting.line(words.GOES_TO, chats=places)
    if link := deep_link(profile().username, pool.link_name):
        yield sitting.line(words.ITS_LINK, link=Html(link))
    yield sitting.line(words.WHAT_NEXT, link=access.admin_url("pools_pool_change", pool.pk))


def _about_codes(sitting: Sitting, pool: Pool) -> list[Html]:
    taken = len(sitting.draft.codes) - pool.capacity
    return [sitting.line(words.CODES_TAKEN, count=taken)] if taken > 0 else []


def _make(sitting: Sitting, chats: dict[int, Chat], **more: Any) -> Pool:
    draft = sitting.draft
    # A group that has become a supergroup may have been picked under both its ids.
    for step in (Places.name, Members.name):
        present = ({**each, "id": chats[each["id"]].id} for each in draft.chats(step))
        draft.notes[step] = [*{each["id"]: each for each in present}.values()]
    # The post names the required chats, so their names must be known before it is worded.
    for chat in chats.values():
        if chat.id in (each["id"] for each in draft.chats(Members.name)):
            note_chat(str(chat.id), chat)
    return make_pool(sitting, **more)


def _check_chats(sitting: Sitting) -> dict[int, Chat]:
    """The chats by the draft's ids. Raises `Again` if the bot lacks a right that it needs."""
    draft, chats = sitting.draft, {}
    learn_username(WAIT)
    for step, lack in ((Places.name, words.CANNOT_POST), (Members.name, words.CANNOT_CHECK)):
        for named in draft.chats(step):
            try:
                chat = chats[named["id"]] = look_up(str(named["id"]))
                if step == Places.name:
                    is_able = not obstacles_to_posting(chat)[bool(draft.photo_id)]
                else:
                    is_able = is_admin(standing_in(chat, bot_id()))
            except TelegramError as error:
                if error.outcome.verdict is not Verdict.REFUSED:
                    raise sitting.again(words.TELEGRAM_SILENT, flow.CHANGE) from None
                is_able = False
            if not is_able:
                raise sitting.again(lack, step, chat=named["name"])
            remember(chat.id, chat.title, chat.username)
    return chats


ERRANDS: dict[str, Callable[[Sitting, Errand], Result]] = {
    "photo": fetch_photo,
    "codes": read_codes,
    "chats": find_chats,
    flow.PREVIEW: preview,
    flow.PUBLISH: publish,
}
