"""The bodies of requests and answers."""

from contextlib import suppress
from datetime import datetime
from typing import Any, TypeVar

from django.db import models
from django.utils import timezone
from drf_spectacular.utils import extend_schema_field, inline_serializer
from rest_framework import serializers

from pools.api.fields import HolderKey, Metadata, Moment, Strict, Tag, Text, TranslationsField
from pools.api.paging import PageQuery
from pools.claiming import places_in_line
from pools.door.passes import pass_of
from pools.draws.results import Award, awards_of, results_of
from pools.errors import Refusal
from pools.events.changing import Ask
from pools.events.recurrence import MAX_LENGTH
from pools.fields import names
from pools.gates.serializers import RequiredChats, with_chat_fields
from pools.kit.localtime import Day, parse_time
from pools.models import Claim, Event, Pool
from pools.models.claims import MAX_REF
from pools.models.pools import MAX_PARTY, MAX_SECONDS
from pools.public.addresses import page_url
from pools.questions.serializers import Answers, Questions

Row = TypeVar("Row", bound=models.Model)

POOL_STATES = [
    *("open", Refusal.NOT_OPEN.value, Refusal.PAUSED.value, Refusal.NO_STOCK.value),
    *(Refusal.CLOSED.value, Refusal.CALLED_OFF.value),
]
WRITABLE = (*names(lambda setting: setting.changeable and setting.in_api), "required_chats")


def repeat_field() -> serializers.Field[Any, Any, Any, Any]:
    about = "An RRULE, such as FREQ=WEEKLY. Empty does not repeat."
    return Text(required=False, allow_blank=True, max_length=MAX_LENGTH, help_text=about)


def tell_holders_field() -> serializers.BooleanField:
    about = "Needed for a change of time or place that people will be told of. Without it, the "
    about += "answer is 409 `unconfirmed`, whose message is the preview."
    return serializers.BooleanField(required=False, help_text=about)


def preview_field() -> serializers.BooleanField:
    about = "Change nothing. The answer is 409 `unconfirmed`, whose message is the preview."
    return serializers.BooleanField(required=False, help_text=about)


def pop_ask(values: dict[str, Any]) -> Ask:
    confirmed, preview = values.pop("tell_holders", False), values.pop("preview", False)
    return Ask.given(confirmed=confirmed, preview=preview)


class MomentOrDay(Moment):
    def to_internal_value(self, value: Any) -> datetime:
        with suppress(TypeError, ValueError):
            if isinstance(day := parse_time(value), Day):
                return day
        return super().to_internal_value(value)


class RowSerializer(serializers.ModelSerializer[Row]):
    serializer_field_mapping = {
        **serializers.ModelSerializer.serializer_field_mapping,
        models.DateTimeField: Moment,
    }


class PrizeSerializer(serializers.Serializer[Any]):
    name = Text()
    count = serializers.IntegerField()


class PoolRowSerializer(RowSerializer[Pool]):
    serializer_field_mapping = {
        **RowSerializer.serializer_field_mapping,
        models.DateTimeField: MomentOrDay,
    }

    translations = TranslationsField(required=False)
    required_chats = RequiredChats()
    remind_seconds = serializers.ListField(
        child=serializers.IntegerField(),
        required=False,
        help_text="How long before an event's start each reminder goes.",
    )
    questions = Questions()
    prizes = PrizeSerializer(
        many=True, required=False, help_text="A giveaway's, best first. The capacity is their sum."
    )
    entry_rules = serializers.ListField(
        child=serializers.ChoiceField(["username", "premium", "boost", "challenge"]),
        required=False,
        help_text="What is asked of whoever takes part through the bot.",
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        return with_chat_fields(attrs)


class PoolSerializer(PoolRowSerializer):
    state = serializers.SerializerMethodField()
    series = serializers.CharField(source="series.slug", read_only=True, allow_null=True)
    lineup = serializers.CharField(source="lineup.slug", read_only=True, allow_null=True)
    link_name = serializers.CharField(
        read_only=True, help_text="What follows `?start=` in a link to this very pool or date."
    )
    page_url = serializers.SerializerMethodField(help_text="Null if it has no public page.")
    # It may be empty, which the schema of a URL would forbid.
    join_url = serializers.CharField(read_only=True)
    language = serializers.CharField(read_only=True, help_text="Of posts. Empty is the bot's own.")

    class Meta:
        model = Pool
        fields = [
            "slug",
            "state",
            "remaining",
            "entries",
            "uses_codes",
            *WRITABLE,
            "series",
            "lineup",
            "link_name",
            "page_url",
            "created_at",
            "called_off_at",
        ]
        read_only_fields = fields

    def get_page_url(self, pool: Pool) -> str | None:
        return page_url(pool) or None

    @extend_schema_field(serializers.ChoiceField(POOL_STATES))
    def get_state(self, pool: Pool) -> str:
        return str(pool.shut_because(timezone.now()) or "open")


class PoolChangeSerializer(Strict, PoolRowSerializer):
    """A time without an offset is on the clock of the pool's `time_zone`.

    A `closes_at` in the past closes the pool at once. A new `starts_at` takes the other times
    along, unless they are given too.
    """

    later = serializers.BooleanField(required=False, help_text="Also its series' later dates.")
    tell_holders = tell_holders_field()
    preview = preview_field()

    class Meta:
        model = Pool
        fields = [*WRITABLE, "later", "tell_holders", "preview"]


class NewPoolSerializer(Strict, PoolRowSerializer):
    """A time without an offset is on the clock of the pool's `time_zone`.

    Days such as 2027-08-14 in `starts_at` and `ends_at` make an event of whole days, of which the
    last is included. It is read back with `all_day`, and ends at the midnight after that day.
    """

    slug = serializers.RegexField(
        r"^[A-Za-z0-9_-]+$",
        max_length=48,
        error_messages={"invalid": "Use only a-z, 0-9, _ and -."},
    )
    repeat = repeat_field()

    class Meta:
        model = Pool
        fields = ["slug", "uses_codes", *WRITABLE, "repeat"]
        extra_kwargs = {"title": {"required": False}}


class NewClaimSerializer(Strict):
    holder = HolderKey(help_text="`tg:<user id>` for a Telegram user, or your own key for a user.")


def party_field(**options: Any) -> serializers.IntegerField:
    about = "How many seats, up to the pool's `max_party`."
    return serializers.IntegerField(min_value=1, max_value=MAX_PARTY, help_text=about, **options)


class NewGrantSerializer(NewClaimSerializer):
    party = party_field(required=False)


class AskedClaimSerializer(NewGrantSerializer):
    hold_seconds = serializers.IntegerField(
        min_value=1,
        max_value=MAX_SECONDS,
        required=False,
        help_text="Reserves the slot: the claim is `held` for this long, until it is confirmed.",
    )
    metadata = Metadata(required=False)
    source = Tag()  # type: ignore[assignment]


class ClaimChangeSerializer(Strict):
    party = party_field()


class ClaimQuery(PageQuery):
    source = Tag()  # type: ignore[assignment]
    ref = Text(max_length=MAX_REF, required=False)
    state = serializers.ChoiceField(Claim.State.values, required=False)
    holder = HolderKey(required=False)


class ListedClaimSerializer(RowSerializer[Claim]):
    pool = serializers.CharField(source="pool.slug")
    holder = serializers.CharField(source="holder.key")
    code = serializers.SerializerMethodField(
        help_text="Null for a read-only key, and until the holder has collected it."
    )
    answers = Answers()
    metadata = Metadata(allow_null=True, read_only=True)
    awaits = serializers.SerializerMethodField(
        help_text="What a hold waits for: `stars`, `answers`, `payment` or `confirmation`."
    )
    reference = serializers.SerializerMethodField(help_text="For a bank transfer of its `price`.")
    prize = serializers.SerializerMethodField(help_text="The name of the prize that it has won.")
    chances = serializers.SerializerMethodField(help_text="A ticket's chances in the draw.")

    class Meta:
        model = Claim
        fields = [
            *("id", "pool", "holder", "state", "ticket", "code", "party", "source", "ref"),
            *("claimed_at", "expires_at", "ended_at", "checked_in_at", "answers"),
            *("metadata", "price", "is_paid", "awaits", "reference", "prize", "chances"),
        ]
        read_only_fields = fields

    def get_fields(self) -> dict[str, Any]:
        # A keyword cannot be the name of an attribute.
        about = "A granted claim's pass for the door. Null for a read-only key."
        return {**super().get_fields(), "pass": serializers.SerializerMethodField(help_text=about)}

    def get_awaits(self, claim: Claim) -> str | None:
        return (claim.awaits or "stars") if claim.state == Claim.State.HELD else None

    def get_reference(self, claim: Claim) -> str | None:
        return claim.reference if claim.price else None

    def get_prize(self, claim: Claim) -> str | None:
        return (award.prize or None) if (award := self._award(claim)) else None

    def get_chances(self, claim: Claim) -> int | None:
        return award.chances if (award := self._award(claim)) else None

    def _award(self, claim: Claim) -> Award | None:
        """A page of claims is looked up at once, with the first of them."""
        known: dict[int, Award] = self.context.setdefault("awards", {})
        if claim.ticket and claim.pk not in known:
            page = isinstance(self.parent, serializers.ListSerializer) and self.parent.instance
            known |= awards_of(page or [claim])
        return known.get(claim.pk)

    def get_pass(self, claim: Claim) -> str | None:
        return None if self.context["key"].read_only else pass_of(claim)

    def get_code(self, claim: Claim) -> str | None:
        if claim.code and claim.collected_at and not self.context["key"].read_only:
            return claim.code.value
        return None


class ClaimSerializer(ListedClaimSerializer):
    place = serializers.SerializerMethodField(help_text="A waiting claim's place in line, from 1.")
    reserve = serializers.SerializerMethodField(
        help_text="After a draw, a reserve's turn: 1 gets the next prize that comes free."
    )

    class Meta(ListedClaimSerializer.Meta):
        fields = [*ListedClaimSerializer.Meta.fields, "place", "reserve"]

    def get_place(self, claim: Claim) -> int | None:
        return places_in_line([claim]).get(claim.pk)

    def get_reserve(self, claim: Claim) -> int | None:
        return results_of(claim.pool, [claim])[claim.pk].reserve or None


class EventSerializer(RowSerializer[Event]):
    holder = serializers.CharField(source="holder.key", allow_null=True)
    party = serializers.SerializerMethodField(help_text="Its claim's seats, as this event left it.")

    def get_party(self, event: Event) -> int | None:
        return event.party if event.claim_id else None

    class Meta:
        model = Event
        fields = [
            *("id", "at", "kind", "reason", "actor", "holder", "claim", "payment"),
            *("capacity_change", "taken_change", "party"),
        ]
        read_only_fields = fields


class ErrorSerializer(serializers.Serializer[Any]):
    error = inline_serializer(
        "ErrorDetail",
        {
            "code": serializers.CharField(help_text="For programs, such as `sold_out`."),
            "message": serializers.CharField(help_text="For people."),
            "fields": serializers.DictField(
                child=serializers.ListField(child=serializers.CharField()),
                help_text="What is wrong with each field.",
            ),
        },
    )
