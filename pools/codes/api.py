"""The routes that add codes and restock them."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from pools import stock
from pools.api.base import KeyedView
from pools.api.fields import CodeList, Strict
from pools.api.idempotency import write
from pools.api.views import answers, example, pool_named


class CodesSerializer(Strict):
    codes = CodeList()


class NewCodesSerializer(CodesSerializer):
    allow_shared = serializers.BooleanField(
        required=False, help_text="Also add codes that another pool has, so two people may get one."
    )
    prize = serializers.IntegerField(
        required=False,
        min_value=1,
        help_text="In a giveaway with named prizes, the rank of the one that they are for. "
        "Without it they are dealt out best first. The capacity stays as it is.",
    )


class AddedCodesSerializer(serializers.Serializer[Any]):
    added = serializers.IntegerField()
    duplicates = serializers.IntegerField(help_text="Codes that the pool already had.")
    in_other_pools = serializers.IntegerField(
        help_text="Codes that another pool has. Without `allow_shared` they were left out."
    )


class RestockedSerializer(serializers.Serializer[Any]):
    restocked = serializers.IntegerField()
    skipped = serializers.IntegerField(help_text="Codes that are not retired codes of this pool.")


@extend_schema(tags=["Pools"])
class Codes(KeyedView):
    @extend_schema(
        operation_id="add_codes",
        summary="Add codes",
        description="Capacity grows by the number added. If one code is bad, none is added.",
        request=NewCodesSerializer,
        examples=example(codes=["AB-1", "AB-2"]),
        responses=answers(200, AddedCodesSerializer, "What became of the codes."),
    )
    @write
    def post(self, request: Request, slug: str) -> Response:
        pool = pool_named(slug)
        added = stock.add_codes(pool, actor=self.key.actor, **NewCodesSerializer.read(request.data))
        return Response(AddedCodesSerializer(added).data)


@extend_schema(tags=["Pools"])
class Restock(KeyedView):
    @extend_schema(
        operation_id="restock",
        summary="Restock retired codes",
        description="Someone may have seen them, so do it only if you know that nobody can use "
        "them. Capacity grows by the number restocked.",
        request=CodesSerializer,
        examples=example(codes=["AB-1"]),
        responses=answers(200, RestockedSerializer, "What became of the codes."),
    )
    @write
    def post(self, request: Request, slug: str) -> Response:
        pool = pool_named(slug)
        codes = CodesSerializer.read(request.data)["codes"]
        return Response(RestockedSerializer(stock.restock(pool, codes, self.key.actor)).data)
