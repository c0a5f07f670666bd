from django.contrib import admin

from bot.models import Message, Post
from pools.kit.admin import ReadOnlyAdmin, badge


@admin.register(Post)
class PostAdmin(ReadOnlyAdmin[Post]):
    """A post is made with Announce, on its pool's page."""

    list_display = ["id", "status", "pool", "chat_id", "created_by", "created_at"]
    list_select_related = ["pool", "message", "last_edit"]
    fields = ["status", "pool", "chat_id", "message", "last_edit", "created_by", "created_at"]

    def status(self, post: Post) -> str:
        if post.waits_for_opening:
            return badge("waiting", "Waits for the opening")
        if not post.message:
            return badge("pruned", "No longer updated")
        if post.last_edit and post.last_edit.state == Message.State.FAILED:
            return badge("failed", "Can no longer be edited")
        return self.state_badge(post.message)
