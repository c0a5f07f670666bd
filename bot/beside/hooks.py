from bot import retention
from bot.beside import ownership, queue
from bot.beside.models import Forward
from bot.inbox import plugins

plugins.other_bot = plugins.OtherBot(ownership.route_beside, ownership.settle, queue.add)
retention.also_prune(
    "forwarded updates",
    lambda before: Forward.objects.filter(settled_at__lt=before).exclude(
        state=Forward.State.SET_ASIDE
    ),
)
