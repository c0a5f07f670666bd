"""A session that has given only its password gets from every route what a stranger gets."""

import re

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.urls import URLResolver, get_resolver, resolve
from django.utils.regex_helper import normalize

from tests.config.accounts import PASSWORD
from tests.logins.rig import by_password, enrol

# The steps of the login itself, which `test_second_factor.py` covers.
LOGIN = {"/admin/login/", "/admin/login/code/", "/admin/login/cancel/"}
# All that answers a stranger with a 200, given no pool.
PUBLIC = {"/healthz", "/api/docs/", "/api/schema/"}
SAMPLES = ("1", "auth", "00000000-0000-0000-0000-000000000001")


def every_path(resolver=None, prefix=""):
    for entry in (resolver or get_resolver()).url_patterns:
        pattern = prefix + entry.pattern.regex.pattern.removeprefix("^")
        if isinstance(entry, URLResolver):
            yield from every_path(entry, pattern)
        else:
            template, names = normalize(pattern)[0]
            paths = (template % dict.fromkeys(names, sample) for sample in SAMPLES)
            yield "/" + next(path for path in paths if re.match(pattern, path))


def answer(client, method, path):
    response = client.generic(method, path)
    # Each page has its own mask of the CSRF token, and each form its own token against repeats.
    body = re.sub(rb'[A-Za-z0-9]{64}|"_once" value="[^"]*"', b"", response.getvalue())
    return response.status_code, response.get("Location"), body


@pytest.mark.parametrize("why", ["enrolled", "required"])
def test_no_route_opens_without_the_second_factor(db, settings, why, monkeypatch):
    # Building the schema takes a second, and is the same for everybody.
    monkeypatch.setattr("drf_spectacular.generators.SchemaGenerator.get_schema", lambda *a, **k: {})
    User.objects.create_superuser("ann", password=PASSWORD)
    if why == "enrolled":
        enrol(by_password())
    settings.REQUIRE_2FA = why == "required"
    half, stranger, opened = by_password(), Client(), set()
    paths = sorted(set(every_path()) - LOGIN)
    assert {"admin:index", "admin:autocomplete", "admin:pools_pool_operate", "api:docs"} <= {
        resolve(path).view_name for path in paths
    }
    for path in paths:
        for method in ("GET", "POST"):
            status, *rest = answer(half, method, path)
            assert (status, *rest) == answer(stranger, method, path), (method, path)
            if status < 300:
                opened.add(path)
    assert opened == PUBLIC
    assert half.get("/admin/login/").url == "/admin/login/code/", "the session was lost on the way"
