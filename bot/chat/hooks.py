from bot.chat.menu import MenuHandler
from bot.models import Message
from bot.outbox import kinds

kinds.register(MenuHandler(), Message.Kind.MENU)
