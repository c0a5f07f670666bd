"""Lists, a page at a time, in the order of their ids."""

from collections.abc import Mapping
from typing import Any

from django.db.models import BigIntegerField, QuerySet
from drf_spectacular.utils import inline_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from pools.access import routes
from pools.api.fields import Strict

Shape = type[serializers.Serializer[Any]]

# A thousand claims are about a quarter of a megabyte.
MAX_PAGE = 1000


class PageQuery(Strict):
    cursor = serializers.IntegerField(
        default=0,
        min_value=0,
        max_value=BigIntegerField.MAX_BIGINT,
        help_text="The `cursor` of the page before. 0 or nothing is the start.",
    )
    limit = serializers.IntegerField(default=100, min_value=1, max_value=MAX_PAGE)

    @classmethod
    def of(cls, request: Request) -> dict[str, Any]:
        given = request.query_params
        if repeated := [name for name, values in given.lists() if len(values) > 1]:
            raise serializers.ValidationError({name: ["Give this once."] for name in repeated})
        # DRF gets a plain dict, because in a QueryDict it would ignore an empty filter.
        query = given.dict()
        # A reader who has no cursor yet may send an empty one.
        return cls.read({**query, "cursor": query.get("cursor") or 0})


def page_of(shape: Shape) -> serializers.Serializer[Any]:
    return inline_serializer(
        f"{shape.__name__.removesuffix('Serializer')}Page",
        {
            "results": shape(many=True),
            "cursor": serializers.IntegerField(help_text="Where to go on from, now or later."),
            "has_more": serializers.BooleanField(),
        },
    )


def page(rows: QuerySet[Any], query: Mapping[str, Any], shape: Shape, **context: Any) -> Response:
    """DRF's own cursor ends with the list, which would leave nothing to poll with."""
    cursor, limit = query["cursor"], query["limit"]
    if limits := routes.current.get():
        rows = limits.within(rows)
    found = list(rows.filter(pk__gt=cursor).order_by("pk")[: limit + 1])
    shown = found[:limit]
    return Response(
        {
            "results": shape(shown, many=True, context=context).data,
            "cursor": shown[-1].pk if shown else cursor,
            "has_more": len(found) > limit,
        }
    )
