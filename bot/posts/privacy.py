"""A post can be made in a person's private chat, whose name is theirs."""

from bot.posts.models import Post
from pools.actions.erasing import TRACES, Trace
from pools.personal import SECTIONS, Section, by_telegram_id

_theirs = by_telegram_id("chat_id")

SECTIONS["posts"] = Section(Post, _theirs)
TRACES["post in their chat"] = Trace(
    lambda holder: Post.objects.filter(_theirs(holder)).values_list("pk", flat=True),
    lambda ids: Post.objects.filter(pk__in=ids).update(chat_name=""),
)
