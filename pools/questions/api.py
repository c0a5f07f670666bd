"""The routes that change answers."""

from typing import Any

from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from pools.api import serializers as shapes
from pools.api.base import KeyedView
from pools.api.fields import Strict, Text
from pools.api.idempotency import write
from pools.api.views import answers, claim_numbered, example, pool_named
from pools.models.questions import MAX_QUESTION, one_line
from pools.questions import answering


class AnswersChangeSerializer(Strict):
    answers = serializers.DictField(
        child=Text(allow_blank=True), help_text="By the question's text. An empty one is removed."
    )


class AnswersMoveSerializer(Strict):
    earlier = Text(max_length=MAX_QUESTION, help_text="A question that the pool no longer asks.")
    now = Text(max_length=MAX_QUESTION, help_text="The same question, as it is asked now.")


class MovedAnswersSerializer(serializers.Serializer[Any]):
    moved = serializers.IntegerField()


CONFLICT = {"409": OpenApiResponse(shapes.ErrorSerializer, "Refused. `error.message` says why.")}


@extend_schema(tags=["Claims"])
class ClaimAnswers(KeyedView):
    @extend_schema(
        operation_id="change_answers",
        summary="Give or correct a claim's answers",
        description="The last required answer moves on a hold that waits for answers.",
        request=AnswersChangeSerializer,
        examples=example(answers={"Your size?": "M"}),
        responses=CONFLICT | answers(200, shapes.ClaimSerializer, "The claim."),
    )
    @write
    def patch(self, request: Request, id: int) -> Response:
        claim = claim_numbered(id)
        given = AnswersChangeSerializer.read(request.data)["answers"]
        answering.set_answers(claim, given, self.key.actor)
        return Response(shapes.ClaimSerializer(claim_numbered(id), context={"key": self.key}).data)


@extend_schema(tags=["Pools"])
class MoveAnswers(KeyedView):
    @extend_schema(
        operation_id="move_answers",
        summary="Move answers to a reworded question",
        description="Whoever has answered both wordings keeps both answers.",
        request=AnswersMoveSerializer,
        examples=example(earlier="Your szie?", now="Your size?"),
        responses=CONFLICT | answers(200, MovedAnswersSerializer, "How many were moved."),
    )
    @write
    def post(self, request: Request, slug: str) -> Response:
        pool = pool_named(slug)
        move = AnswersMoveSerializer.read(request.data)
        earlier, now = one_line(move["earlier"]), one_line(move["now"])
        return Response({"moved": answering.move_answers(pool, earlier, now, self.key.actor)})
