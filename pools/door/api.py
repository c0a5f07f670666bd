"""Checking people in, as the door page does."""

from http import HTTPStatus
from typing import Any

from django.utils import timezone
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from pools.api import serializers as shapes
from pools.api.base import KeyedView
from pools.api.errors import Problem
from pools.api.fields import Strict, Text
from pools.api.idempotency import write
from pools.api.views import answers, claim_numbered, example, pool_named
from pools.door import attendance, checkins
from pools.door.checkins import Arrival, Verdict
from pools.door.days import days_of
from pools.door.doors import Door
from pools.models import ApiKey, Pool

ADMITTED = {
    "409": OpenApiResponse(shapes.ErrorSerializer, "`already_in` says when, and by whom."),
    **answers(201, shapes.ClaimSerializer, "The claim, whose whole party is now in."),
}


class NewCheckInSerializer(Strict):
    def get_fields(self) -> dict[str, Any]:
        # A keyword cannot be the name of an attribute.
        return {"pass": Text(help_text="What the QR code holds, which is the text beside it.")}


class DaySerializer(serializers.Serializer[Any]):
    day = serializers.DateField()
    checked_in = serializers.IntegerField()


class AttendanceSerializer(serializers.Serializer[Any]):
    checked_in = serializers.IntegerField(help_text="People, so a party counts as its size.")
    expected = serializers.IntegerField(help_text="All who hold a granted slot.")
    today = serializers.DateField(
        required=False, help_text="With `daily_entry`, the day for which a scan now counts."
    )
    days = DaySerializer(
        many=True, required=False, help_text="With `daily_entry`, who came on each day."
    )


def _answer(arrival: Arrival, key: ApiKey, if_invalid: HTTPStatus) -> Response:
    if arrival.verdict is Verdict.ADMITTED:
        shown = shapes.ClaimSerializer(arrival.claim, context={"key": key}).data
        return Response(shown, HTTPStatus.CREATED.value)
    status = HTTPStatus.CONFLICT if arrival.verdict is Verdict.ALREADY_IN else if_invalid
    raise Problem(status, arrival.verdict.value, arrival.explanation)


@extend_schema(tags=["The door"])
class CheckIns(KeyedView):
    def door_named(self, slug: str) -> Door:
        return pool_named(slug)

    @extend_schema(
        operation_id="count_check_ins",
        summary="Count who has come",
        responses=answers(200, AttendanceSerializer, "The count so far."),
    )
    def get(self, request: Request, slug: str) -> Response:
        door = self.door_named(slug)
        count = attendance.count_of(door)
        shown: dict[str, Any] = {"checked_in": count.checked_in, "expected": count.expected}
        if isinstance(door, Pool) and (days := days_of(door)):
            by_day = attendance.counts_by_day(door).items()
            shown["today"] = days.at(timezone.now())
            shown["days"] = [{"day": day, "checked_in": people} for day, people in by_day]
        return Response(AttendanceSerializer(shown).data)

    @extend_schema(
        operation_id="check_in_pass",
        summary="Check in by pass",
        description="It works at any time. With `daily_entry`, a pass works once a day.",
        request=NewCheckInSerializer,
        examples=example(**{"pass": "P17-7K3M-Q9TD-2XWA-HB4R"}),
        responses={
            "404": OpenApiResponse(shapes.ErrorSerializer, "The pass is not valid here."),
            **ADMITTED,
        },
    )
    @write
    def post(self, request: Request, slug: str) -> Response:
        door = self.door_named(slug)
        typed = NewCheckInSerializer.read(request.data)["pass"]
        arrival = checkins.present_pass(door, typed, self.key.actor)
        return _answer(arrival, self.key, HTTPStatus.NOT_FOUND)


@extend_schema(tags=["The door"])
class OneCheckIn(KeyedView):
    @extend_schema(
        operation_id="check_in_claim",
        summary="Check in without a pass",
        request=None,
        responses=ADMITTED,
    )
    @write
    def post(self, request: Request, id: int) -> Response:
        Strict.read(request.data)
        arrival = checkins.check_in(claim_numbered(id), self.key.actor)
        return _answer(arrival, self.key, HTTPStatus.CONFLICT)

    @extend_schema(
        operation_id="undo_check_in",
        summary="Undo a check-in",
        description="The pass works again. A claim that is not checked in stays as it is. "
        "With `daily_entry`, only today's check-in is undone.",
        responses=answers(200, shapes.ClaimSerializer, "The claim."),
    )
    @write
    def delete(self, request: Request, id: int) -> Response:
        Strict.read(request.data)
        checkins.undo(claim_numbered(id), self.key.actor)
        return Response(shapes.ClaimSerializer(claim_numbered(id), context={"key": self.key}).data)
