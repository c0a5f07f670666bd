"""A giveaway's draw. Entering and withdrawing are the routes that claim and release."""

from http import HTTPStatus
from typing import Any

from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from pools.api import serializers as shapes
from pools.api.base import KeyedView
from pools.api.fields import Moment, Strict
from pools.api.idempotency import write
from pools.api.paging import PageQuery, page, page_of
from pools.api.views import answers, example, pool_named
from pools.draws import algorithm, progress, restoring, results, sealing
from pools.draws.downloads import proof_response
from pools.draws.models import Draw, Pick
from pools.errors import Refused
from pools.lifecycle import change_pool
from pools.models import Pool


class DrawSerializer(serializers.Serializer[Any]):
    pool = serializers.CharField()
    stage = serializers.ChoiceField(Draw.Stage.values)
    delay = serializers.CharField(allow_null=True, help_text="What holds it up, for people.")
    entries = serializers.IntegerField()
    prizes = serializers.IntegerField()
    winners = serializers.IntegerField(help_text="How many hold a prize, or the offer of one.")
    sealed_at = Moment(allow_null=True)
    digest = serializers.CharField(allow_null=True)
    round = serializers.IntegerField(allow_null=True)
    round_at = Moment(allow_null=True)
    drawn_at = Moment(allow_null=True)
    page = serializers.CharField(help_text="The public page. Without `PUBLIC_URL`, its path.")


class ResumeSerializer(Strict):
    accept_risk = serializers.BooleanField(
        default=False, help_text="True says that you have read the risk, and accept it."
    )


class WinnerSerializer(shapes.RowSerializer[Pick]):
    place = serializers.IntegerField(help_text="In the drawn order, from 1.")
    prize = serializers.SerializerMethodField(help_text="Null unless prizes are named.")
    prize_place = serializers.SerializerMethodField(help_text="From 1, the best prize first.")
    claim = shapes.ListedClaimSerializer()

    class Meta:
        model = Pick
        fields = ["place", "prize", "prize_place", "won_at", "claim"]
        read_only_fields = fields

    def get_prize(self, pick: Pick) -> str | None:
        return algorithm.prize_at(pick.claim.pool.prizes, pick.position) or None

    def get_prize_place(self, pick: Pick) -> int | None:
        return pick.position or None


def giveaway_named(slug: str) -> Pool:
    pool = pool_named(slug)
    if not pool.is_draw:
        raise NotFound(f"{pool.slug} is not a giveaway, so it has no draw.")
    return pool


def shown(pool: Pool) -> dict[str, Any]:
    draw = results.draw_of(pool)
    # Before the close there is no row, and a blank one stands in.
    row = draw or Draw(prizes=pool.capacity)
    facts = {
        "pool": pool.slug,
        "stage": results.stage_of(pool, draw).value,
        "delay": progress.delay_of(pool, draw) or None,
        "entries": pool.entries,
        "prizes": row.prizes,
        "winners": pool.taken,
        "sealed_at": row.sealed_at,
        "digest": row.digest or None,
        "round": row.round,
        "round_at": results.round_time(row),
        "drawn_at": row.drawn_at,
        "page": progress.page_url(pool),
    }
    return DrawSerializer(facts).data


@extend_schema(tags=["Giveaways"])
class OneDraw(KeyedView):
    @extend_schema(
        operation_id="read_draw",
        summary="Read how a giveaway stands",
        responses=answers(200, DrawSerializer, "The draw."),
    )
    def get(self, request: Request, slug: str) -> Response:
        return Response(shown(giveaway_named(slug)))

    @extend_schema(
        operation_id="draw_now",
        summary="Close and draw now",
        description="The entries are final at once, and a worker does the rest. Read the draw "
        "until `stage` is `drawn`. Asking again changes nothing.",
        request=None,
        responses=answers(202, DrawSerializer, "The pool's one draw."),
    )
    @write
    def post(self, request: Request, slug: str) -> Response:
        Strict.read(request.data)
        sealing.close_now(giveaway_named(slug), self.key.actor)
        return Response(shown(giveaway_named(slug)), HTTPStatus.ACCEPTED.value)


@extend_schema(tags=["Giveaways"])
class Resume(KeyedView):
    @extend_schema(
        operation_id="resume_draw",
        summary="Resume a giveaway after a restore",
        description="A giveaway that was restored from a backup may have been drawn since, and no "
        "other route resumes it. Without `accept_risk` this is refused, and the error names the "
        "risk.",
        request=ResumeSerializer,
        examples=example(accept_risk=True),
        responses=answers(200, DrawSerializer, "The draw."),
    )
    @write
    def post(self, request: Request, slug: str) -> Response:
        pool = giveaway_named(slug)
        if ResumeSerializer.read(request.data)["accept_risk"]:
            restoring.resume_anyway(pool, self.key.actor)
        else:
            change_pool(pool, self.key.actor, paused=False)
        return Response(shown(giveaway_named(slug)))


@extend_schema(tags=["Giveaways"])
class Winners(KeyedView):
    @extend_schema(
        operation_id="list_winners",
        summary="List a giveaway's winners",
        description="Those who hold a prize, or the offer of one. Claiming again as a winner "
        "accepts the offer and collects the code. The proof lists those passed over.",
        parameters=[PageQuery],
        responses=answers(200, page_of(WinnerSerializer), "Winners, in the drawn order."),
    )
    def get(self, request: Request, slug: str) -> Response:
        holding = results.winners(giveaway_named(slug)).order_by()
        picks = Pick.objects.filter(claim__in=holding)
        picks = picks.select_related("claim__pool", "claim__holder", "claim__code")
        return page(picks, PageQuery.of(request), WinnerSerializer, key=self.key)


@extend_schema(tags=["Giveaways"])
class Proof(KeyedView):
    @extend_schema(
        operation_id="read_proof",
        summary="Read a draw's proof",
        description="The same as the public `/draws/{slug}/proof.json`. 404 until the seal.",
        responses=answers(200, OpenApiTypes.OBJECT, "The proof."),
    )
    def get(self, request: Request, slug: str) -> HttpResponseBase:
        try:
            return proof_response(request._request, giveaway_named(slug))
        except Refused as reason:
            raise NotFound(str(reason)) from None
