from bot.claims.sending import NewsHandler
from bot.models import Message
from bot.outbox import kinds

kinds.register(NewsHandler(), Message.Kind.NEWS)
