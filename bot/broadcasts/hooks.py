from bot.broadcasts.sending import BroadcastHandler
from bot.models import Message
from bot.outbox import kinds

kinds.register(BroadcastHandler(), Message.Kind.BROADCAST)
