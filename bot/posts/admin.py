from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import URLPattern

from bot.posts import publishing
from bot.posts.models import Post
from bot.posts.status import CAN_GIVE_UP, CAN_POST_AGAIN, Status, advice_on, status_of
from pools.kit.admin import ReadOnlyAdmin, actor_of, badge
from pools.kit.operations import operation
from pools.posts.models import Photo

# Each status takes the colour of this state of a message. The other statuses are grey.
LOOKS = {
    Status.LIVE: "sent",
    Status.QUEUED: "queued",
    **dict.fromkeys((Status.WAITING, Status.UNKNOWN, Status.UNPROVED), "waiting"),
    **dict.fromkeys((Status.BLOCKED, Status.REFUSED, Status.EDIT_REFUSED), "failed"),
}
SEE_PHOTOS = (
    "pools.view_pool",
    "pools.change_pool",
    "bot.view_message",
    "bot.change_message",
    "bot.view_broadcast",
)


def _can_post_again(post: Post) -> bool:
    return status_of(post) in CAN_POST_AGAIN and not (post.pool and post.pool.called_off_at)


@admin.register(Post)
class PostAdmin(ReadOnlyAdmin[Post]):
    """A post is made with Announce, on its pool's page."""

    list_display = ["id", "status", "subject", "chat", "created_by", "created_at"]
    list_display_links = ["id", "chat"]
    list_select_related = ["pool", "lineup", "message", "last_edit"]
    fields = [
        *("status", "what_to_do", "pool", "lineup", "chat", "chat_id"),
        *("message", "last_edit", "created_by", "created_at"),
    ]

    def get_fields(self, request: HttpRequest, obj: Post | None = None) -> list[Any]:
        unused = ["lineup" if obj and obj.pool_id else "pool"]
        unused += [] if obj and advice_on(obj) else ["what_to_do"]
        return [name for name in self.fields if name not in unused]

    def get_urls(self) -> list[URLPattern]:
        return [self.route("photos/<slug:digest>/", self.photo_view, "photo"), *super().get_urls()]

    def photo_view(self, request: HttpRequest, digest: str) -> HttpResponse:
        """Serve a photo to the pages that show a post, which are the pool's and the queue's."""
        if not any(map(request.user.has_perm, SEE_PHOTOS)):
            raise PermissionDenied
        photo = get_object_or_404(Photo, pk=digest)
        return HttpResponse(bytes(photo.content), content_type="image/jpeg")

    def status(self, post: Post) -> str:
        status = status_of(post)
        return badge(LOOKS.get(status, ""), status.label)

    @admin.display(description="pool or lineup")
    def subject(self, post: Post) -> str:
        return str(post.subject)

    def chat(self, post: Post) -> str:
        return post.place

    def what_to_do(self, post: Post) -> str:
        return advice_on(post)

    @operation("Post again", when=_can_post_again, bulk=True)
    def post_again(self, request: HttpRequest, post: Post) -> str:
        return f"The post in {publishing.post_again(post, actor_of(request)).place} is queued."

    @operation(
        "Give up",
        warning="Dibs will neither make nor update this post. What is in the chat stays there.",
        when=lambda post: status_of(post) in CAN_GIVE_UP,
        danger=True,
        bulk=True,
    )
    def give_up(self, request: HttpRequest, post: Post) -> str:
        publishing.give_up(post, actor_of(request))
        return f"The post in {post.place} is given up."
