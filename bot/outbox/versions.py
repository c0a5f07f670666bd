"""What depends on its reader's language when it leaves: a broadcast's copy, and a chat's menu."""

from collections.abc import Sequence

from bot.chat import menu
from bot.models import Message
from pools.languages import language_to_speak
from pools.models import Holder


def choose(messages: Sequence[Message]) -> bool:
    """Set their `params`, which the caller must save if this returns True."""
    personal = [message for message in messages if _is_personal(message)]
    if not personal:
        return False
    holders = Holder.objects.filter(key__in=[Holder.key_of(each.chat_id) for each in personal])
    known = {key: rest for key, *rest in holders.values_list("key", "language", "app_language")}
    before = [message.params for message in personal]
    for message in personal:
        chosen, of_app = known.get(Holder.key_of(message.chat_id), ("", ""))
        if not message.broadcast:
            message.params = menu.of_chat(message.chat_id, chosen)
        elif (language := language_to_speak(chosen, of_app)) in message.broadcast.versions:
            message.params = {"version": language}
        else:
            message.params = {}
    return before != [message.params for message in personal]


def _is_personal(message: Message) -> bool:
    return bool(message.broadcast.versions) if message.broadcast else message.is_menu
