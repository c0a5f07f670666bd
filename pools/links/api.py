"""The routes for personal links."""

from http import HTTPStatus
from typing import Any

from django.utils import timezone
from drf_spectacular.utils import OpenApiResponse, extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from pools import gateway
from pools.api.base import KeyedView
from pools.api.fields import Moment, Strict, Tag, Text
from pools.api.idempotency import write
from pools.api.paging import PageQuery, page, page_of
from pools.api.serializers import RowSerializer
from pools.api.views import answers, example, pool_named
from pools.errors import Refused
from pools.kit.localtime import in_zone
from pools.links import issuing
from pools.links.models import STATUSES, PersonalLink
from pools.models.claims import MAX_REF


class NewLinkSerializer(Strict):
    ref = Text(max_length=MAX_REF, help_text="Your own name for the user. The claim keeps it.")
    source = Tag()  # type: ignore[assignment]
    expires_at = Moment(
        required=False,
        allow_null=True,
        help_text="Null is never. A time without an offset is on the pool's clock.",
    )


class LinkQuery(PageQuery):
    ref = Text(max_length=MAX_REF, required=False)


class LinkSerializer(RowSerializer[PersonalLink]):
    pool = serializers.CharField(source="pool.slug")
    holder = serializers.CharField(
        source="holder.key", allow_null=True, help_text="Who has claimed by it."
    )
    status = serializers.SerializerMethodField()
    start = serializers.SerializerMethodField(
        help_text="What follows `?start=`. Null for a read-only key."
    )
    url = serializers.SerializerMethodField(
        help_text="Null for a read-only key, and until Dibs has learnt the bot's name."
    )

    class Meta:
        model = PersonalLink
        fields = [
            *("id", "pool", "ref", "source", "status", "holder"),
            *("start", "url", "expires_at", "revoked_at", "created_at"),
        ]
        read_only_fields = fields

    @extend_schema_field(serializers.ChoiceField(STATUSES))
    def get_status(self, link: PersonalLink) -> str:
        return link.status(timezone.now())

    def get_start(self, link: PersonalLink) -> str | None:
        return None if self.context["key"].read_only else link.token

    def get_url(self, link: PersonalLink) -> str | None:
        prefix, start = self.context["prefix"], self.get_start(link)
        return f"{prefix}{start}" if prefix and start else None


@extend_schema(tags=["Personal links"])
class Links(KeyedView):
    @property
    def shown_with(self) -> dict[str, Any]:
        return {"key": self.key, "prefix": gateway.bot.link_prefix()}

    @extend_schema(
        operation_id="list_links",
        summary="List a pool's personal links",
        parameters=[LinkQuery],
        responses=answers(200, page_of(LinkSerializer), "Links, oldest first."),
    )
    def get(self, request: Request, slug: str) -> Response:
        found, query = pool_named(slug).links.select_related("holder"), LinkQuery.of(request)
        if "ref" in query:
            found = found.filter(ref=query["ref"])
        return page(found, query, LinkSerializer, **self.shown_with)

    @extend_schema(
        operation_id="issue_link",
        summary="Issue a personal link",
        description="A pool has one link for each `ref`. Asking again returns it, with `source` "
        "and `expires_at` changed if they are given.",
        request=NewLinkSerializer,
        examples=example(ref="customer-17", source="newsletter"),
        responses={
            "200": OpenApiResponse(LinkSerializer, "The link that this `ref` already had."),
            **answers(201, LinkSerializer, "A new link."),
        },
    )
    @write
    def post(self, request: Request, slug: str) -> Response:
        pool, asked = pool_named(slug), NewLinkSerializer.read(request.data)
        if asked.get("expires_at"):
            try:
                asked["expires_at"] = in_zone(asked["expires_at"], pool.zone)
            except Refused as reason:
                raise serializers.ValidationError({"expires_at": [str(reason)]}) from None
        link, is_new = issuing.issue(pool, **asked)
        link.refresh_from_db()
        status = HTTPStatus.CREATED if is_new else HTTPStatus.OK
        return Response(LinkSerializer(link, context=self.shown_with).data, status.value)


@extend_schema(tags=["Personal links"])
class Revoke(KeyedView):
    @extend_schema(
        operation_id="revoke_link",
        summary="Revoke a personal link",
        description="An unused link is deleted. A used link ends for good, and its claim stays "
        "until you release it. Either way, its `ref` can have a new link.",
        request=None,
        responses=answers(204, None, "It admits nobody any more."),
    )
    @write
    def post(self, request: Request, id: int) -> Response:
        Strict.read(request.data)
        if not (link := PersonalLink.objects.filter(pk=id).first()):
            raise NotFound(f"There is no link {id}.")
        issuing.revoke(link)
        return Response(status=HTTPStatus.NO_CONTENT.value)
