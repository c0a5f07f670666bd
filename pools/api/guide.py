"""The routes that tell a newcomer what the API offers. They need no key."""

from typing import Any

from django.urls import reverse
from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerView
from rest_framework.exceptions import NotFound
from rest_framework.request import Request

from pools.api.base import OpenView


class Schema(OpenView, SpectacularJSONAPIView):
    pass


class Browser(OpenView, SpectacularSwaggerView):
    url_name = "api:schema"


class UnknownRoute(OpenView):
    schema = None

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        raise NotFound(
            f"There is no such route. Each ends with a slash, and {reverse('api:docs')} lists them."
        )
