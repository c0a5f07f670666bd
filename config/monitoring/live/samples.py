"""One sample of each kind of call that the scratch drop does not make.

They belong to a scratch event, whose only seat goes to the person who pressed. The workers send
them as they would any other, so each meets Telegram in the form that Dibs really uses.
"""

import io
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.core.management import CommandError
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from PIL import Image

from bot.channels.causes import cure_for_check, cure_for_post
from bot.channels.lookup import WAIT, Chat, obstacles_to_posting, standing_in
from bot.claims.tidying import tidy_earlier_cards
from bot.door.cards import pass_picture
from bot.events import texts as event_texts
from bot.identity import profile
from bot.models import Message
from bot.outbox.queue import enqueue_one
from bot.posts.models import Post, Upload
from bot.posts.publishing import announce
from bot.questions.prompts import prompts_in
from bot.telegram.client import TelegramError, download, fetch
from bot.telegram.markup import Text
from bot.words.voice import Voice
from config.monitoring.doctor import Doubt
from config.monitoring.live import scratch
from config.monitoring.live.scratch import ACTOR
from config.monitoring.live.watching import Watcher
from pools.claiming import claim_slot
from pools.events.calendars import calendar_of, file_name
from pools.kit.bots import of_this_bot
from pools.models import Claim, Holder, Pool
from pools.operating import grant
from pools.posts import photos
from pools.posts.designs import change_design, design_of

Kind = Message.Kind
# The methods that Dibs calls and a live check does not, each with the reason.
NOT_TRIED = {
    **dict.fromkeys(
        ("setWebhook", "deleteWebhook"), "It would change how the deployment gets its updates."
    ),
    "getUpdates": "It would take updates from the deployment. The press shows that they arrive.",
    **dict.fromkeys(
        ("setMyCommands", "deleteMyCommands"),
        "A few such calls can bring a wait of many minutes. The menu that was set is read instead.",
    ),
    **dict.fromkeys(
        ("answerPreCheckoutQuery", "refundStarPayment"), "Somebody would have to pay real Stars."
    ),
}


class Samples:
    pool: Pool
    claim: Claim
    post: Post | None = None

    def __init__(self, watcher: Watcher, chat: Chat, topic_id: int, holder: Holder) -> None:
        self.watcher, self.chat, self.topic_id, self.holder = watcher, chat, topic_id, holder
        self.user_id = int(holder.telegram_id or 0)

    def steps(self) -> dict[str, Callable[[], str]]:
        return {
            "invoice": self._invoice,
            "time": self._card,
            "question": self._question,
            "pass": self._pass,
            "calendar": self._calendar,
            "buttons": self._buttons,
            "tidy": self._tidy,
            "phone": self._phone,
            "photo": self._photo,
            "caption": self._caption,
            "new-photo": self._new_photo,
            "download": self._download,
            "member": self._member,
            "boost": self._boost,
            "menu": self._menu,
            "webhook": self._webhook,
            "stars": self._stars,
        }

    @transaction.atomic
    def make_event(self) -> str:
        """The seat is held before anything is posted, so that nobody else can buy it."""
        lifetime = timedelta(seconds=len(self.steps()) * self.watcher.patience, minutes=1)
        self.pool = scratch.make_event(lifetime)
        if not (claim := claim_slot(self.pool, self.holder.key, ACTOR).claim):
            raise CommandError("Whoever pressed could not be given the scratch event's seat.")
        self.claim = claim
        self.watcher.pools.append(self.pool)
        return f"The bot now sends you samples of {self.pool.slug}. Do not pay or answer them."

    def _invoice(self) -> str:
        self.watcher.wait_sent(self.claim.messages.filter(kind=Kind.INVOICE), "The invoice")
        return "An invoice for one Star was sent. It need not be paid."

    def _card(self) -> str:
        self.claim = grant(self.pool, self.holder.key, ACTOR)
        self.watcher.wait_sent(self.claim.messages.filter(kind=Kind.NEWS), "The event's card")
        return f"A card was sent that names a time in {self.pool.zone}."

    def _question(self) -> str:
        self.watcher.wait_sent(self._since(prompts_in(self.user_id)), "The question")
        return "A question was sent that asks for a reply."

    def _pass(self) -> str:
        self._send(pass_picture(Voice.to(self.holder, self.pool), self.claim), "The pass")
        return "A pass was sent as a QR code."

    def _calendar(self) -> str:
        calendar = calendar_of(self.pool, self.holder.reads).decode()
        params = Voice.to(self.holder, self.pool).message(event_texts.CALENDAR).params()
        file = {"name": file_name(self.pool), "text": calendar}
        self._send(params | {"document": file}, "The calendar file")
        return "A calendar file was sent."

    def _buttons(self) -> str:
        buttons: list[dict[str, Any]] = [
            {"text": "This calls the bot", "callback_data": f"pass:{self.claim.pk}"},
            {"text": "This opens a link", "url": f"https://t.me/{profile().username}"},
            {"text": "This copies a word", "copy_text": {"text": "word"}},
        ]
        self._send(Text("A test of buttons.", buttons=buttons).params(), "The buttons' message")
        return "Buttons were sent that call the bot, open a link and copy a text."

    def _tidy(self) -> str:
        tidy_earlier_cards([self.claim])
        tidies = self._since(Message.objects.filter(chat_id=self.user_id, kind=Kind.TIDY))
        if not tidies.exists():
            raise Doubt("This was not tried, because no message with buttons has arrived.")
        self.watcher.wait_sent(tidies, "Taking the buttons off")
        return "The buttons were taken off again."

    def _phone(self) -> str:
        keyboard = [[{"text": "This shares a phone number", "request_contact": True}]]
        asking = {"text": "A test of a keyboard.", "reply_markup": {"keyboard": keyboard}}
        ending = {"text": "The keyboard is gone.", "reply_markup": {"remove_keyboard": True}}
        try:
            self._send(asking, "The keyboard", can_be_edited=False)
        finally:
            self._send(ending, "Taking the keyboard away", can_be_edited=False)
        return "A button that shares a phone number was shown, and taken away."

    def _photo(self) -> str:
        if obstacle := obstacles_to_posting(self.chat)[True]:
            raise Doubt(f"This was not tried. {obstacle} {cure_for_post(obstacle)}")
        change_design(self.pool, ACTOR, photo_id=_plain_photo("steelblue"))
        post = announce(self.pool, self.chat.id, ACTOR, topic_id=self.topic_id)
        self.watcher.wait_sent(Message.objects.filter(post=post), "The post with a photo")
        self.post = post
        return "A photo was posted, with a time in its caption."

    def _caption(self) -> str:
        self._edit_post("The caption's edit", text=f"{scratch.DESCRIPTION} This is an edit.")
        return "The photo's caption was edited."

    def _new_photo(self) -> str:
        self._edit_post("The new photo", photo_id=_plain_photo("seagreen"))
        return "The post was given another photo."

    def _download(self) -> str:
        uploads = Upload.objects.filter(of_this_bot(), photo=design_of(self.pool).photo_id or "")
        if not (upload := uploads.first()):
            raise Doubt("This was not tried, because the photo was not posted.")
        return f"The photo was fetched back: {len(download(upload.file_id)):,} bytes."

    def _member(self) -> str:
        try:
            status = standing_in(self.chat, self.user_id)["status"]
        except TelegramError as error:
            words = error.outcome.error
            raise Doubt(
                f"A pool could not require this chat. Telegram says “{words}”. "
                f"{cure_for_check(words)}"
            ) from error
        return f"A pool can require this chat. Telegram gives your status in it as “{status}”."

    def _boost(self) -> str:
        try:
            fetch("getUserChatBoosts", wait=WAIT, chat_id=self.chat.id, user_id=self.user_id)
        except TelegramError as error:
            raise Doubt(
                f"A pool could not require a boost of this chat. Telegram says "
                f"“{error.outcome.error}”. It needs a channel or supergroup of which the bot is "
                "an admin."
            ) from error
        return "A pool can require a boost of this chat."

    def _menu(self) -> str:
        if not (commands := fetch("getMyCommands", wait=WAIT)):
            raise Doubt("The bot has no menu of commands. `dibs up` and `dibs setwebhook` set it.")
        return f"The bot's menu has {len(commands)} commands."

    def _webhook(self) -> str:
        pending = fetch("getWebhookInfo", wait=WAIT)["pending_update_count"]
        return f"Updates that Telegram has yet to deliver: {pending:,}."

    def _stars(self) -> str:
        fetch("getStarTransactions", wait=WAIT, limit=1)
        return "The bot's payments can be listed."

    def _send(self, params: dict[str, Any], what: str, *, can_be_edited: bool = True) -> None:
        """A message that belongs to the claim has its buttons taken off when the claim ends."""
        claim = self.claim if can_be_edited else None
        sample = Message(chat_id=self.user_id, kind=Kind.REPLY, params=params, claim=claim)
        self.watcher.wait_sent(Message.objects.filter(pk=enqueue_one(sample).pk), what)

    def _edit_post(self, what: str, **changes: Any) -> None:
        if not self.post:
            raise Doubt("This was not tried, because the photo was not posted.")
        edits = Message.objects.filter(edited_post=self.post, created_at__gte=timezone.now())
        change_design(self.pool, ACTOR, **changes)
        self.watcher.wait_sent(edits, what)

    def _since(self, messages: QuerySet[Message]) -> QuerySet[Message]:
        return messages.filter(created_at__gte=self.pool.created_at)


def _plain_photo(colour: str) -> str:
    Image.new("RGB", (640, 360), colour).save(file := io.BytesIO(), "JPEG")
    file.seek(0)
    return photos.store(file)
