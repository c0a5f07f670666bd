"""Taking a person's words to the operators who listen, and an operator's reply back."""

from datetime import timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.utils import timezone

from bot.conversations import texts as words
from bot.conversations.models import Remark
from bot.conversations.writing import write_to
from bot.guests.names import name_of
from bot.identity import bot_id
from bot.models import Message
from bot.operators import access, linking, managing, notices, prompts
from bot.operators.models import Preferences
from bot.outbox.queue import enqueue
from bot.questions.prompts import prompts_in
from bot.requests import PASSED_ON_MARK, Request
from bot.telegram import markup, written
from bot.turns import Response, Turn
from bot.words.values import Html, as_html
from bot.words.voice import Voice, cut
from pools.errors import Refused
from pools.models import Claim, Holder

# A person can send this many in a day. An answer lets them start again.
MOST_A_DAY = 20
DAY = timedelta(days=1)
# Someone whom an operator has written to can answer for this long, even if nobody listens.
OPEN_FOR = timedelta(days=7)
# An operator is passed at most this many in that time, and is then sent to the admin.
MOST_PASSED_ON, CROWD_WINDOW = 30, timedelta(minutes=10)
# What the person's name and the bot's lines leave of a message, and of a photo's caption.
LONGEST_TEXT, LONGEST_CAPTION = 3400, 400


def follows_an_operator(turn: Turn) -> bool:
    """Whether it replies to an operator's message, or stands below one with no question between."""
    request = turn.request
    if not request.is_private or settings.DIBS_FORWARD_URL:
        return False
    sent = Remark.of(turn.holder).filter(message__telegram_message_id__lt=request.message_id)
    ids = sent.values_list("message__telegram_message_id", flat=True)
    if request.sighting:
        return request.sighting.message_id in ids
    last = ids.filter(at__gt=timezone.now() - OPEN_FOR).last()
    return bool(last and not prompts_in(request.user.id).filter(telegram_message_id__gt=last))


def hear(turn: Turn) -> Response | None:
    """None if nobody wants their words."""
    request, holder, message = turn.request, turn.holder, turn.request.message
    is_ours = request.is_private and not settings.DIBS_FORWARD_URL and not holder.banned
    if not (is_ours and message) or (listeners := _listeners(holder)) is None:
        return None
    if holder.erased_at and request.date <= holder.erased_at.timestamp():
        return Response("a remark from before their erasure", ignored=True)
    if Remark.objects.filter(source=_source(request)).exists():
        return Response("a remark that was taken before", ignored=True)
    # A forward is somebody else's words, which no erasure of that person would find.
    if request.action == "forward" or not (message.text or message.photo):
        return turn.say("remark: not their text or photo", words.CANNOT_PASS_ON)
    today = Remark.of(holder).filter(at__gt=timezone.now() - DAY)
    answer = today.exclude(actor="").last()
    if (unanswered := today.filter(pk__gt=answer.pk if answer else 0).count()) >= MOST_A_DAY:
        response = turn.say("remark: too many", words.TOO_MANY)
        # With a key it is said once, however much more they write.
        response.replies[
            0
        ].key = f"too-many:{holder.pk}:{today.values_list('pk', flat=True).last()}"
        return response
    remark = Remark.objects.create(
        holder=holder, text=message.words, photo=message.photo_id, source=_source(request)
    )
    enqueue([_notice_of(remark, user, reader) for user, reader in listeners.items()])
    # Only the first of several is acknowledged, and none in the middle of a conversation.
    return Response("remark") if unanswered or answer else turn.say("remark", words.PASSED_ON)


def _listeners(person: Holder) -> dict[User, Holder] | None:
    """Who is passed this person's words. None if nobody wants them, not even in the admin."""
    found = dict(notices.listeners([Preferences.Topic.MESSAGE]))
    recent = Remark.of(person).filter(at__gt=timezone.now() - OPEN_FOR).exclude(actor="")
    if (last := recent.last()) and last.author:
        link = linking.link_of(last.author)
        found |= {link.user: link.holder} if link and link.holder else {}
    found = {user: reader for user, reader in found.items() if access.may(user, "listen")}
    return found if found or last else None


def _notice_of(remark: Remark, user: User, reader: Holder) -> Message:
    voice, chat_id, now = Voice.to(reader), reader.telegram_id or 0, timezone.now()
    passed_on = Message.objects.filter(chat_id=chat_id, kind=Message.Kind.NOTICE)
    if passed_on.filter(created_at__gt=now - CROWD_WINDOW).count() >= MOST_PASSED_ON:
        notice = Message(chat_id=chat_id, params=voice.message(words.CROWD).params())
        notice.key = f"crowd:{chat_id}:{now.timestamp() // CROWD_WINDOW.total_seconds():.0f}"
    else:
        notice = prompts.naming(
            chat_id, remark.holder, _quoted(voice, remark, user), prompts.REMARK
        )
    notice.kind = Message.Kind.NOTICE
    return notice


def _quoted(voice: Voice, remark: Remark, user: User) -> dict[str, object]:
    person = remark.holder
    lines = [f"{PASSED_ON_MARK} <b>{as_html(name_of(person), voice.language)}</b>"]
    slots = person.claims.filter(state__in=Claim.TAKING).order_by("-pk")
    if titles := list(slots.values_list("pool__title", flat=True)[:3]):
        lines.append(voice.line(words.THEIR_SLOTS, other=", ".join(titles)).source)
    longest = LONGEST_CAPTION if remark.photo else LONGEST_TEXT
    if text := cut(access.masked(remark.text, person, user), longest):
        lines.append(f"<blockquote>{as_html(text, voice.language)}</blockquote>")
    if access.may(user, "answer"):
        lines.append(voice.line(words.HOW_TO_ANSWER).source)
    params = voice.join([Html("\n".join(lines))]).params()
    if remark.photo:
        return params | {"photo_id": remark.photo}
    return params | {"link_preview_options": {"is_disabled": True}}


def answer(turn: Turn, user: User, prompt: prompts.Prompt) -> Response:
    """Only a reply says for certain whom an operator means."""
    message, source = turn.request.message, _source(turn.request)
    if not prompt.is_replied_to:
        return turn.say("answer: not a reply", words.NOT_A_REPLY)
    if not access.may(user, "answer"):
        return managing.not_allowed(turn, "answer")
    if not (message and (message.text or message.photo)):
        return turn.say("answer: neither text nor photo", words.CANNOT_PASS_ON)
    if Remark.objects.filter(source=source).exists():
        return Response("an answer that was taken before", ignored=True)
    try:
        text = markup.parse(written.as_html(message.words, message.formatting), stored=True)
    except markup.MarkupError:
        text = markup.Text(message.words)
    try:
        person = Holder.objects.get(pk=prompt.subject)
        write_to(person, text, user, access.actor_of(user), message.photo_id, source)
    except Refused:
        return turn.say("answer: unreachable", words.UNREACHABLE)
    return turn.say("answer", words.ANSWERED)


def _source(request: Request) -> str:
    return f"{bot_id()}:{request.user.id}:{request.message_id}"
