"""The route that copies a pool."""

from http import HTTPStatus

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from pools import lifecycle
from pools.admin.forms import MAX_DAYS_LATER
from pools.api import serializers as shapes
from pools.api.base import KeyedView
from pools.api.fields import Strict, Text
from pools.api.idempotency import write
from pools.api.views import answers, example, pool_named


class CopySerializer(Strict):
    slug = Text(max_length=48, help_text="Of the copy.")
    days_later = serializers.IntegerField(
        default=7,
        min_value=0,
        max_value=MAX_DAYS_LATER,
        help_text="Its times are at the same local hours, this many days on.",
    )


@extend_schema(tags=["Pools"])
class Copy(KeyedView):
    @extend_schema(
        operation_id="copy_pool",
        summary="Copy a pool",
        description="The copy has the same settings, and no claims or codes.",
        request=CopySerializer,
        examples=example(slug="seats-2", days_later=7),
        responses=answers(201, shapes.PoolSerializer, "The copy."),
    )
    @write
    def post(self, request: Request, slug: str) -> Response:
        pool, asked = pool_named(slug), CopySerializer.read(request.data)
        copy = lifecycle.copy_pool(pool, actor=self.key.actor, **asked)
        return Response(shapes.PoolSerializer(copy).data, HTTPStatus.CREATED.value)
