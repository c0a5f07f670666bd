"""The routes of an event's calendar file and of its series."""

from functools import partial
from typing import Any

from django.db import transaction
from django.http import HttpResponse
from django.utils.http import content_disposition_header
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from pools.actions import running
from pools.api.base import KeyedView
from pools.api.fields import Moment, Strict, Text
from pools.api.idempotency import write
from pools.api.serializers import pop_ask, preview_field, repeat_field, tell_holders_field
from pools.api.views import ERRORS, answers, example, pool_named
from pools.events import calendars, changing, dates, series, timeslots
from pools.events.models import Series
from pools.models import Pool

DATES_LISTED = 20


class DateSerializer(serializers.Serializer[Any]):
    starts_at = Moment(help_text="For a giveaway, the time of its draw.")
    pool = serializers.CharField(source="pool.slug", allow_null=True, help_text="Null until made.")
    is_skipped = serializers.BooleanField()


class SeriesSerializer(serializers.Serializer[Any]):
    slug = serializers.CharField(help_text="In the bot, this name leads to the next date.")
    repeat = serializers.CharField(help_text="Its RRULE. Empty once it is stopped.")
    is_posted = serializers.BooleanField()
    lineup = serializers.CharField(allow_null=True, help_text="Where its dates are time slots.")
    days_ahead = serializers.IntegerField(help_text="How far ahead time slots can be booked.")
    next = serializers.CharField(allow_null=True, help_text="The slug of the next date.")
    dates = DateSerializer(many=True, help_text=f"Up to {DATES_LISTED} that have not begun.")


class SeriesChangeSerializer(Strict):
    repeat = repeat_field()
    lineup = Text(
        required=False,
        help_text="Offer its dates as time slots in this lineup, which is made if need be.",
    )
    days_ahead = serializers.IntegerField(required=False, help_text="It needs `lineup`.")
    is_posted = serializers.BooleanField(
        required=False, help_text="Each date is posted where the series was last posted."
    )


class SkipSerializer(Strict):
    day = serializers.DateField(help_text="On the clock of the series.")
    is_skipped = serializers.BooleanField(default=True, help_text="False restores the day.")


class PatternSerializer(Strict):
    only = serializers.ListField(
        child=serializers.CharField(),
        required=False,
        help_text="The parts to carry: `post`, `words`, `doorkeepers`, or a pool's settings. "
        "Without it all are carried, but not the day of a date that was moved.",
    )
    tell_holders = tell_holders_field()
    preview = preview_field()


def _date_named(slug: str) -> Pool:
    if (pool := pool_named(slug)).series_id:
        return pool
    raise NotFound(f"{pool.slug} is no date of a series.")


def _shown(slug: str) -> Response:
    its = Series.objects.get(dates=_date_named(slug))
    upcoming = dates.next_date(its.pk)
    shown = {
        "slug": its.slug,
        "repeat": its.rule,
        "is_posted": its.is_posted,
        "lineup": its.lineup and its.lineup.slug,
        "days_ahead": its.days_ahead,
        "next": upcoming and upcoming.slug,
        "dates": dates.listed(its, DATES_LISTED),
    }
    return Response(SeriesSerializer(shown).data)


@extend_schema(tags=["Events"])
class Calendar(KeyedView):
    @extend_schema(
        operation_id="read_calendar",
        summary="Get an event as an .ics file",
        responses={
            (200, "text/calendar"): OpenApiResponse(OpenApiTypes.STR, "The file."),
            **ERRORS,
        },
    )
    def get(self, request: Request, slug: str) -> HttpResponse:
        if not (pool := pool_named(slug)).is_event:
            raise NotFound(f"{pool.slug} is not an event.")
        content = calendars.calendar_of(pool, pool.post_language)
        saved_as = content_disposition_header(True, calendars.file_name(pool))
        return HttpResponse(
            content, calendars.MEDIA_TYPE, headers={"Content-Disposition": saved_as}
        )


@extend_schema(tags=["Events"])
class OneSeries(KeyedView):
    @extend_schema(
        operation_id="read_series",
        summary="Read the series of a date",
        responses=answers(200, SeriesSerializer, "The series."),
    )
    def get(self, request: Request, slug: str) -> Response:
        return _shown(slug)

    @extend_schema(
        operation_id="change_series",
        summary="Start, change or stop a series",
        description="Dates that are made stay, and a new rule takes over after them. Its COUNT "
        "is that of the whole series.",
        request=SeriesChangeSerializer,
        examples=example(repeat="FREQ=WEEKLY"),
        responses=answers(200, SeriesSerializer, "The series."),
    )
    @write
    def patch(self, request: Request, slug: str) -> Response:
        pool = pool_named(slug)
        changes = SeriesChangeSerializer.read(request.data, partial=True)
        if "repeat" in changes:
            pool = series.repeat(pool, changes["repeat"], self.key.actor)
        if "lineup" in changes:
            timeslots.offer(pool, changes["lineup"], self.key.actor, changes.get("days_ahead"))
        elif "days_ahead" in changes:
            raise serializers.ValidationError({"days_ahead": ["Give `lineup` too."]})
        if "is_posted" in changes:
            series.set_posted(pool, changes["is_posted"], self.key.actor)
        return _shown(slug)


@extend_schema(tags=["Events"])
class Skips(KeyedView):
    @extend_schema(
        operation_id="skip_day",
        summary="Skip a day of a series",
        description="A date that is already made is called off: its people are told and refunded.",
        request=SkipSerializer,
        examples=example(day="2027-04-06"),
        responses=answers(200, SeriesSerializer, "The series."),
    )
    @write
    def post(self, request: Request, slug: str) -> Response:
        pool, asked = _date_named(slug), SkipSerializer.read(request.data)
        if asked["is_skipped"]:
            for action in series.skip(pool, asked["day"], self.key.actor):
                # A step takes its locks in an order of its own, so it must wait for the commit.
                transaction.on_commit(partial(running.hurry, action), robust=True)
        else:
            series.unskip(pool, asked["day"], self.key.actor)
        return _shown(slug)


@extend_schema(tags=["Events"])
class Pattern(KeyedView):
    @extend_schema(
        operation_id="use_for_later_dates",
        summary="Make all later dates like this one",
        description="Its settings, hours, post, words and doorkeepers replace theirs.",
        request=PatternSerializer,
        responses=answers(200, SeriesSerializer, "The series."),
    )
    @write
    def post(self, request: Request, slug: str) -> Response:
        pool, asked = _date_named(slug), PatternSerializer.read(request.data)
        act = partial(series.use_for_later_dates, pool, self.key.actor, asked.get("only"))
        changing.previewed(pool, act, later=True, ask=pop_ask(asked))
        return _shown(slug)
