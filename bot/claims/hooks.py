from bot.claims.links import pools_by_slug
from bot.claims.notices import catch_up
from bot.claims.sending import NewsHandler
from bot.inbox import plugins
from bot.models import Message
from bot.outbox import kinds

kinds.register(NewsHandler(), Message.Kind.NEWS)
plugins.find_pools = pools_by_slug
plugins.when_reachable_again["claims"] = lambda contacts, holders: catch_up(contacts)
