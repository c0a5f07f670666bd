"""The routes about one holder: their language, their claims and their ban."""

from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from pools import operating
from pools.api import serializers as shapes
from pools.api.base import KeyedView
from pools.api.fields import TELEGRAM_KEY, HolderKey, Strict
from pools.api.idempotency import write
from pools.api.paging import PageQuery, page, page_of
from pools.api.views import answers, claims, example
from pools.languages import language_choices
from pools.locks import lock_holder
from pools.models import Claim, Holder
from pools.speaking import choose_language


class HolderSerializer(shapes.RowSerializer[Holder]):
    holder = serializers.CharField(source="key")
    language = serializers.CharField(help_text="Their choice or yours. Empty follows their app.")
    app_language = serializers.CharField(help_text="The tag that their app last gave, if any.")
    reads = serializers.CharField(help_text="The language that the bot speaks to them.")

    class Meta:
        model = Holder
        fields = ["holder", "language", "app_language", "reads"]
        read_only_fields = fields


class HolderChangeSerializer(Strict):
    language = serializers.ChoiceField(language_choices(), allow_blank=True)


def telegram_key(key: str) -> str:
    if not TELEGRAM_KEY.fullmatch(key):
        raise NotFound("Only a Telegram user has a language. Write one as in tg:1234567.")
    return key


@extend_schema(tags=["People"])
class OneHolder(KeyedView):
    @extend_schema(
        operation_id="read_holder",
        summary="Read a Telegram user's language",
        responses=answers(200, HolderSerializer, "The person."),
    )
    def get(self, request: Request, holder: str) -> Response:
        if known := Holder.objects.filter(key=telegram_key(holder)).first():
            return Response(HolderSerializer(known).data)
        raise NotFound(f"There is no holder {holder}.")

    @extend_schema(
        operation_id="change_holder",
        summary="Set a Telegram user's language",
        description="As if they had chosen it with /language, with which they can change it again. "
        "They need not be known to Dibs yet.",
        request=HolderChangeSerializer,
        examples=example(language="de"),
        responses=answers(200, HolderSerializer, "The person."),
    )
    @write
    def patch(self, request: Request, holder: str) -> Response:
        changes = HolderChangeSerializer.read(request.data, partial=True)
        locked = lock_holder(telegram_key(holder))
        choose_language(locked, changes.get("language", locked.language))
        return Response(HolderSerializer(locked).data)


class BanSerializer(shapes.RowSerializer[Holder]):
    holder = serializers.CharField(source="key")

    class Meta:
        model = Holder
        fields = ["holder", "banned"]
        read_only_fields = fields


class HolderClaimSerializer(shapes.ListedClaimSerializer):
    pass


class HolderClaimQuery(PageQuery):
    state = serializers.ChoiceField(Claim.State.values, required=False)


@extend_schema(tags=["People"])
class HolderClaims(KeyedView):
    @extend_schema(
        operation_id="list_holder_claims",
        summary="List a holder's claims in all pools",
        description="Someone whom Dibs does not know has none.",
        parameters=[HolderClaimQuery],
        responses=answers(200, page_of(HolderClaimSerializer), "Claims, oldest first."),
    )
    def get(self, request: Request, holder: str) -> Response:
        query = HolderClaimQuery.of(request)
        found = claims().filter(holder__key=HolderKey().run_validation(holder))
        if "state" in query:
            found = found.filter(state=query["state"])
        return page(found.prefetch_related("answers"), query, HolderClaimSerializer, key=self.key)


@extend_schema(tags=["People"])
class Ban(KeyedView):
    banned = True

    @extend_schema(
        operation_id="ban",
        summary="Ban a holder",
        description="They can claim nothing more, and lose their holds, offers, places in line and "
        "entries. Granted slots stay until you release them. They need not be known to Dibs yet.",
        request=None,
        responses=answers(200, BanSerializer, "The holder."),
    )
    @write
    def post(self, request: Request, holder: str) -> Response:
        Strict.read(request.data)
        locked = lock_holder(HolderKey().run_validation(holder))
        operating.set_banned(locked, self.banned, self.key.actor)
        locked.refresh_from_db()
        return Response(BanSerializer(locked).data)


@extend_schema_view(
    post=extend_schema(
        operation_id="unban", summary="Lift a holder's ban", description="They can claim again."
    )
)
class Unban(Ban):
    banned = False
