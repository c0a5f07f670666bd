"""What every route shares: keys, throttling, JSON and the error shape."""

import json
from collections.abc import Callable, Iterable, Mapping
from contextvars import copy_context
from http import HTTPStatus
from typing import IO, Any

from django.conf import settings
from django.contrib.auth.models import AnonymousUser
from django.http import HttpRequest, HttpResponseBase
from django.utils import timezone
from django.utils.cache import add_never_cache_headers
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework import exceptions
from rest_framework.authentication import BaseAuthentication
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import JSONParser
from rest_framework.permissions import SAFE_METHODS
from rest_framework.renderers import BaseRenderer, JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from pools import masking
from pools.access import routes
from pools.access.rules import limits_of
from pools.api import keys
from pools.api.errors import Problem, answer_to
from pools.models import ApiKey

# The fields that take nested objects, and how deep the nesting may be.
OBJECT_DEPTHS = {
    "questions": 4,
    "answers": 1,
    "metadata": 4,
    "translations": 2,
    "required_chats": 2,
    "subscribers": 2,
    "prizes": 2,
}


class KeyAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[AnonymousUser, ApiKey]:
        if key := keys.authenticate(request._request):
            return AnonymousUser(), key
        raise exceptions.NotAuthenticated(
            "The API key is missing, unknown or revoked. Send it as `Authorization: Bearer KEY`."
        )

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class KeyScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = KeyAuthentication
    name = "key"

    def get_security_definition(self, auto_schema: object) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": "A key from the admin."}


class FlatObjectParser(JSONParser):
    """Whatever it returns can be stored, quoted in an error, and walked with no deep recursion."""

    def parse(
        self,
        stream: IO[Any],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> dict[str, Any]:
        try:
            body = json.loads(stream.read())
            json.dumps(body, ensure_ascii=False).encode()
        except UnicodeEncodeError:
            raise exceptions.ParseError("The body holds half of a surrogate pair.") from None
        except (ValueError, RecursionError) as error:
            raise exceptions.ParseError(f"The body cannot be read as JSON: {error}") from None
        if not isinstance(body, dict):
            raise exceptions.ParseError("The body must be a JSON object.")
        for name, value in body.items():
            if _is_nested(value, OBJECT_DEPTHS.get(name, 0)):
                raise exceptions.ValidationError({name: ["This field takes no such nested value."]})
        return body


def _is_nested(value: object, depth: int) -> bool:
    if depth and isinstance(value, dict | list):
        parts = value.values() if isinstance(value, dict) else value
        return any(_is_nested(each, depth - 1) for each in parts)
    items = value if isinstance(value, list) else [value]
    return any(isinstance(item, dict | list) for item in items)


class OnlyRenderer(DefaultContentNegotiation):
    """A route has one format, whatever `Accept` or `?format=` asks for."""

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type


# This is the base of every route, and asks for no key. It and `KeyedView` have no docstrings,
# because the OpenAPI document would give one as the description of each operation that has none.
class OpenView(APIView):
    authentication_classes: list[type[BaseAuthentication]] = []
    content_negotiation_class = OnlyRenderer
    metadata_class = None

    def get_exception_handler(self) -> Callable[..., Response]:
        return lambda error, context: answer_to(error)

    def finalize_response(
        self, request: Request, response: Response, *args: Any, **kwargs: Any
    ) -> Response:
        if getattr(response, "exception", False):
            request.accepted_renderer = JSONRenderer()
            request.accepted_media_type = JSONRenderer.media_type
        return super().finalize_response(request, response, *args, **kwargs)


class KeyedView(OpenView):
    authentication_classes = [KeyAuthentication]
    parser_classes = [FlatObjectParser]
    renderer_classes = [JSONRenderer]
    permission_classes = []

    @property
    def key(self) -> ApiKey:
        assert isinstance(self.request.auth, ApiKey)
        return self.request.auth

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        # Django would read such a body as empty, and a change would be dropped with a 200.
        if "Transfer-Encoding" in request.headers:
            message = "Send the body with a Content-Length, not in chunks."
            raise Problem(HTTPStatus.LENGTH_REQUIRED, "length_required", message)

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        # In a context of its own, a key's limits cannot outlast its request.
        return copy_context().run(super().dispatch, request, *args, **kwargs)

    def check_permissions(self, request: Request) -> None:
        if limits := limits_of(self.key):
            routes.check(limits, request)
            routes.current.set(limits)
        if self.key.read_only and request.method not in SAFE_METHODS:
            raise exceptions.PermissionDenied("This key is read-only.", "read_only")

    def check_throttles(self, request: Request) -> None:
        if not keys.admit(self.key):
            self.key.refresh_from_db(fields=["window_ends_at"])
            wait = (self.key.window_ends_at - timezone.now()).total_seconds()
            message = f"A key may make {settings.API_RATE:,} requests a minute."
            raise exceptions.Throttled(max(wait, 1), message)

    def finalize_response(
        self, request: Request, response: Response, *args: Any, **kwargs: Any
    ) -> Response:
        add_never_cache_headers(response)
        key = getattr(request, "_auth", None)
        if (limits := routes.current.get()) and isinstance(response, Response):
            routes.without_other_names(limits, response.data)
        if key and key.read_only and isinstance(response, Response):
            response.data = masking.hide_in_data(response.data)
        return super().finalize_response(request, response, *args, **kwargs)
