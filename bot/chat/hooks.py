from bot.chat import menu
from bot.inbox import plugins
from bot.models import Contact, Message
from bot.outbox import kinds
from pools.models import Holder


def _restore_menus(contacts: list[Contact], holders: list[Holder]) -> None:
    chose_a_language = {holder.pk for holder in holders if holder.language}
    menu.update_chats(each.chat_id for each in contacts if each.pk in chose_a_language)


plugins.when_reachable_again["menu"] = _restore_menus
kinds.register(menu.MenuHandler(), Message.Kind.MENU)
