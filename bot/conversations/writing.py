"""An operator's message to one person."""

from django.contrib.auth.models import User
from django.db import transaction

from bot.conversations import texts as words
from bot.conversations.models import Remark
from bot.models import Contact, Message
from bot.outbox.queue import enqueue_one
from bot.posts.captions import MAX_CAPTION
from bot.telegram.markup import Text
from bot.words.voice import Voice
from pools.errors import Refused
from pools.kit.bots import of_this_bot
from pools.locks import lock_holder
from pools.models import Holder


def can_be_written_to(holder: Holder) -> bool:
    reachable = Contact.objects.filter(of_this_bot(), pk=holder.pk, blocked=False)
    return not holder.is_erased and reachable.exists()


@transaction.atomic
def write_to(
    holder: Holder, text: Text, author: User, actor: str, photo: str = "", source: str | None = None
) -> Remark:
    holder = lock_holder(holder.key)
    if not can_be_written_to(holder):
        raise Refused("The bot cannot write to them, so nothing was sent.")
    voice = Voice.to(holder)
    headed = voice.preceded(voice.line(words.FROM_ORGANISER), text)
    params = (text if photo and len(headed.text) > MAX_CAPTION else headed).params()
    params |= {"photo_id": photo} if photo else {}
    message = Message(chat_id=holder.telegram_id or 0, kind=Message.Kind.REPLY, params=params)
    written = {"text": text.text, "photo": photo, "actor": actor, "author": author}
    return Remark.objects.create(
        holder=holder, **written, message=enqueue_one(message), source=source
    )
