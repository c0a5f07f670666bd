"""A message to those who have a slot in a pool. It is a broadcast like any other."""

from datetime import timedelta

from django.contrib.admin.models import ADDITION
from django.utils import timezone

from bot.broadcasts import audiences, running
from bot.broadcasts.models import Broadcast
from bot.identity import bot_id
from bot.operators import access
from bot.operators import texts as words
from bot.operators.deeds import Deed
from bot.telegram import written
from bot.telegram.updates import Message
from bot.turns import Response

# Pressed later than this, the button would send what is no longer meant.
OFFER_LASTS = timedelta(hours=1)


def tell(deed: Deed) -> Response:
    if not deed.is_confirmed:
        return deed.ask([deed.voice.line(words.ASK_TEXT)])
    broadcast = deed.pool.broadcasts.filter(pk=deed.about).first()
    if broadcast and broadcast.state != Broadcast.State.DRAFT:
        return deed.turn.say("told already", words.TOLD_ALREADY)
    if not broadcast or broadcast.created_at < timezone.now() - OFFER_LASTS:
        return deed.turn.say("too late to tell", words.TOO_LATE_TO_TELL)
    if running.start(broadcast):
        access.note(deed.user, broadcast, "Started from Telegram.")
    return deed.show("holders told", deed.voice.line(words.TELLING))


def hear_text(deed: Deed, message: Message) -> Response:
    if not message.text:
        return deed.ask([deed.voice.line(words.TEXT_ONLY), deed.voice.line(words.ASK_TEXT)])
    # A repeat of the same message finds the same broadcast.
    key = f"telegram-{bot_id()}-{deed.chat_id}-{message.message_id}"
    if Broadcast.objects.filter(key=key).exists():
        return Response("a message that was taken before", ignored=True)
    html = written.as_html(message.text, message.entities)
    broadcast = running.save_draft(key, html, deed.actor, pool=deed.pool)
    access.note(deed.user, broadcast, "Written in Telegram.", ADDITION)
    count = audiences.recipients(broadcast).count()
    question = [deed.voice.line(words.CONFIRM_TEXT, count=count)]
    if skipped := audiences.count_skipped(broadcast):
        question.append(deed.voice.line(words.SKIPPED, count=skipped))
    response = deed.ask(question, deed.yes_or_no(words.SEND_BUTTON, broadcast.pk))
    response.replies = [deed.turn.reply(broadcast.params), *response.replies]
    return response
