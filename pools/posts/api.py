"""The routes for how a pool's post looks."""

from collections.abc import Mapping
from typing import IO, Any

from django.core.exceptions import ValidationError
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import BaseParser
from rest_framework.request import Request
from rest_framework.response import Response

from pools import scope
from pools.api.base import KeyedView
from pools.api.fields import Strict
from pools.api.idempotency import write
from pools.api.views import answers, example, pool_named
from pools.models import Pool
from pools.posts import designs, photos
from pools.posts.models import Photo, PostDesign


class PhotoSerializer(serializers.ModelSerializer[Photo]):
    class Meta:
        model = Photo
        fields = ["digest", "width", "height"]
        read_only_fields = fields


class PostSerializer(serializers.Serializer[Any]):
    text = serializers.CharField(help_text="Telegram's HTML. Empty is the pool's description.")
    button = serializers.CharField(help_text="Empty is the usual label.")
    no_buttons = serializers.BooleanField(
        help_text="It has no buttons. Telegram hides the comments under a channel's post with any."
    )
    lists_guests = serializers.BooleanField(help_text="In a group, it names who is coming.")
    photo = PhotoSerializer(allow_null=True)
    notes = serializers.ListField(
        child=serializers.CharField(), help_text="Where a post will differ from this, and why."
    )


class PostChangeSerializer(Strict, serializers.ModelSerializer[PostDesign]):
    class Meta:
        model = PostDesign
        fields = ["text", "button", "no_buttons", "lists_guests"]


class PhotoParser(BaseParser):
    """The body is the file. It is stored before the write's transaction begins."""

    media_type = "*/*"

    def parse(
        self,
        stream: IO[Any],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> dict[str, Any]:
        try:
            return {"photo_id": photos.store(stream)}
        except ValidationError as error:
            raise ValidationError({"photo": error.messages}) from None


def _shown(pool: Pool) -> Response:
    design = designs.design_of(pool)
    photo = Photo.objects.defer("content").filter(pk=design.photo_id or "").first()
    notes = designs.notes_on(pool) + scope.apply(pool, "post", "", later=False)
    post = vars(design) | {"photo": photo, "notes": notes}
    return Response(PostSerializer(post).data)


@extend_schema(tags=["Pools"])
class Post(KeyedView):
    @extend_schema(
        operation_id="read_post",
        summary="Read how a pool's post looks",
        responses=answers(200, PostSerializer, "The post."),
    )
    def get(self, request: Request, slug: str) -> Response:
        return _shown(pool_named(slug))

    @extend_schema(
        operation_id="change_post",
        summary="Change the text or button of a pool's post",
        description="Posts that are already in a chat are edited.",
        request=PostChangeSerializer,
        examples=example(text="<b>Forty seats</b>, free.", button="Save my seat"),
        responses=answers(200, PostSerializer, "The post, with the given fields changed."),
    )
    @write
    def patch(self, request: Request, slug: str) -> Response:
        pool = pool_named(slug)
        changes = PostChangeSerializer.read(request.data, partial=True)
        designs.change_design(pool, self.key.actor, **changes)
        return _shown(pool)


@extend_schema(tags=["Pools"])
class PostPhoto(KeyedView):
    parser_classes = [PhotoParser]

    @extend_schema(
        operation_id="set_photo",
        summary="Give a pool's post a photo",
        description=f"The body is the file: {photos.ACCEPTED}.",
        request={"application/octet-stream": OpenApiTypes.BINARY},
        responses=answers(200, PostSerializer, "The post."),
    )
    @write
    def put(self, request: Request, slug: str) -> Response:
        pool = pool_named(slug)
        if "photo_id" not in request.data:
            raise ValidationError({"photo": "Send the photo's file as the body."})
        designs.change_design(pool, self.key.actor, photo_id=request.data["photo_id"])
        return _shown(pool)

    @extend_schema(
        operation_id="remove_photo",
        summary="Remove the photo of a pool's post",
        description="Telegram cannot take it off a post that is already in a chat.",
        responses=answers(200, PostSerializer, "The post."),
    )
    @write
    def delete(self, request: Request, slug: str) -> Response:
        pool = pool_named(slug)
        designs.change_design(pool, self.key.actor, photo_id=None)
        return _shown(pool)
