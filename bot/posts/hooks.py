from bot.models import Message
from bot.outbox import kinds
from bot.posts.models import Post
from bot.posts.sending import PostHandler
from bot.words import rewording
from pools.models import Pool

kinds.register(PostHandler(), Message.Kind.POST, Message.Kind.EDIT)


def redraw_posts(pool: Pool | None) -> None:
    (pool.posts if pool else Post.objects).update(worded_at=None)


rewording.on_change.append(redraw_posts)
