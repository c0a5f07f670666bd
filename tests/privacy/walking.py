"""Asking for every route of the admin and the API, with every row that could stand in it."""

import itertools
import re

from django.apps import apps
from django.contrib import admin
from django.urls import get_resolver

from pools.models import Claim, Holder, Lineup, Pool

PARAMETER = re.compile(r"<(?:\w+:)?(\w+)>")
# By the word before it in a route of the API, the model that an id belongs to.
MODELS = {
    "claims": "Claim",
    "links": "PersonalLink",
    "actions": "LongAction",
    "payments": "Payment",
    "receipts": "Receipt",
    "endpoints": "Endpoint",
    "deliveries": "Delivery",
    "broadcasts": "bot.Broadcast",
}


def routes(patterns=None, prefix="/"):
    """Each route that is written with `path`, and its view."""
    for each in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(each.pattern)
        if hasattr(each, "url_patterns"):
            yield from routes(each.url_patterns, route)
        elif "^" not in route and "(" not in route:
            yield route, each


def ids_of(model):
    """All of them, or of a long table a dozen that are spread evenly."""
    ids = list(model._default_manager.order_by("pk").values_list("pk", flat=True))
    return ids[:: len(ids) // 13 + 1]


def values_for(route, name):
    parts = route.split("/")
    if name == "slug":
        return [each.slug for model in (Pool, Lineup) for each in model.objects.all()]
    if name == "holder":
        return list(Holder.objects.values_list("key", flat=True))
    if parts[1] == "api":
        word = parts[parts.index(f"<int:{name}>") - 1]
        known = MODELS.get(word)
        return (
            ids_of(apps.get_model(known if "." in known else f"pools.{known}")) if known else [1, 2]
        )
    try:
        model = apps.get_model(parts[2], parts[3])
    except LookupError:
        return ids_of(Claim)[:1] if name == "pk" else ["1"]
    if name in ("pk", "object_id", "id"):
        return ids_of(model)
    if "/do/" in route:
        return list(admin.site.get_model_admin(model).operations)
    return ["claims.csv", "claims.json", "codes.csv"] if "/export/" in route else ["x"]


def paths_of(route):
    names = PARAMETER.findall(route)
    for values in itertools.product(*(values_for(route, name) for name in names)):
        yield PARAMETER.sub(lambda found: str(values[names.index(found[1])]), route)  # noqa: B023


def text_of(response):
    body = response.getvalue().decode(errors="replace")
    return body + str(response.headers)


def admin_paths(only="/admin/"):
    for route, pattern in routes():
        # Those without a name only redirect, and are found by their names too.
        if route.startswith(only) and pattern.name and pattern.name != "logout":
            yield from paths_of(route)


def admin_pages(client, only="/admin/"):
    """Each page that shows something. A row's history and its operations are left out."""
    for path in admin_paths(only):
        if not re.search("/(do|delete|history)/", path):
            response = client.get(path)
            assert response.status_code < 500, path
            yield path, text_of(response)


def api_routes():
    """Each route under /api/v1/, with its methods."""
    for route, pattern in routes():
        if route.startswith("/api/v1/"):
            view = pattern.callback.view_class
            yield route, [m for m in ("get", "post", "put", "patch", "delete") if hasattr(view, m)]


def api_reads(caller):
    for route, methods in api_routes():
        for path in paths_of(route) if "get" in methods else ():
            response = caller.get(path.removeprefix("/api/v1/"))
            assert response.status_code < 500, path
            yield path, text_of(response)
