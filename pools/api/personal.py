"""The route for everything that is held about one person."""

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import NotFound, PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from pools import personal
from pools.api.base import KeyedView
from pools.api.fields import HolderKey
from pools.api.views import answers
from pools.errors import Refused


@extend_schema(tags=["People"])
class PersonExport(KeyedView):
    @extend_schema(
        operation_id="export_holder",
        summary="Export everything that is held about a person",
        description="A list of rows for each kind of record. It holds their codes, which count as "
        "seen from then on, so a read-only key is refused.",
        responses=answers(200, OpenApiTypes.OBJECT, "The person's records."),
    )
    def get(self, request: Request, holder: str) -> Response:
        if self.key.read_only:
            raise PermissionDenied(
                "The export holds codes, and this key is read-only.", "read_only"
            )
        try:
            return Response(personal.collect(HolderKey().run_validation(holder)))
        except Refused as reason:
            raise NotFound(str(reason)) from None
