import pytest
from django.conf import settings

from pools.models import Pool
from tests.pools.api.caller import error_of


@pytest.mark.parametrize(
    "route",
    [
        *("", "nothing/", "pools", "pools/seats/claims", "pools/a%00b/", "pools/%ff/", "a%0Ab"),
        *("pools/missing/", "pools/missing/claims/", "claims/0/", "claims/-1/release/"),
        *(f"claims/{10**30}/", f"claims/{'9' * 5000}/"),
    ],
    ids=lambda route: route[:30],
)
def test_what_is_not_there_is_404(api, route):
    error_of(api.get(route), 404, "not_found")


@pytest.mark.once
def test_an_unknown_route_needs_no_key_and_points_to_the_list(client):
    response = client.post("/api/v2/pools/", headers={"Accept": "text/html"})
    assert "/api/docs/" in error_of(response, 404, "not_found")["message"]


@pytest.mark.once
@pytest.mark.parametrize("method", ["PUT", "DELETE", "OPTIONS", "TRACE"])
def test_a_wrong_method_is_405(api, client, method):
    response = api.send(method, "pools/seats/")
    error_of(response, 405, "method_not_allowed")
    assert "PATCH" in response["Allow"]
    for route in ("/api/docs/", "/api/schema/"):
        error_of(client.generic(method, route), 405, "method_not_allowed")


@pytest.mark.once
@pytest.mark.parametrize(
    "body",
    [
        *(b"{", b"[]", b"null", b'"a"', b"slug=a", b'{"slug": "\xff"}', b'{"slug": "a\0"}'),
        *(rb'{"slug": "a", "title": "\ud800"}', rb'{"\udc00": 1}'),
        b'{"capacity": %s}' % (b"9" * 5000),
        b'{"a": %s%s}' % (b"[" * 100_000, b"]" * 100_000),
    ],
    ids=lambda body: repr(body[:30]),
)
def test_a_body_that_is_no_json_object_is_400(api, body):
    error_of(api.post("pools/", body, once="k"), 400, "parse_error")


@pytest.mark.once
@pytest.mark.parametrize(
    "value", ["1e999", "NaN", '{"a": 1}', "[" * 500 + "]" * 500], ids=lambda value: value[:9]
)
def test_a_value_too_large_or_deep_to_read_is_named(api, value):
    error = error_of(api.post("pools/", f'{{"slug": "a", "capacity": {value}}}'), 400, "invalid")
    assert list(error["fields"]) == ["capacity"]


@pytest.mark.once
@pytest.mark.parametrize("route", ["/api/schema/", "/api/docs/"])
def test_the_open_routes_ignore_a_wish_for_another_format(client, route):
    assert client.get(route, {"format": "x"}, headers={"Accept": "a/b"}).status_code == 200


@pytest.mark.once
def test_a_byte_order_mark_makes_no_difference(api):
    assert api.post("pools/", '\ufeff{"slug": "a"}\r\n').status_code == 201


@pytest.mark.once
def test_a_body_of_the_wrong_kind_or_size_is_refused(api):
    form = api.post("pools/", "slug=a", content_type="application/x-www-form-urlencoded")
    error_of(form, 415, "unsupported_media_type")
    large = api.post("pools/", {"slug": "a", "title": "x" * settings.DATA_UPLOAD_MAX_MEMORY_SIZE})
    assert "bytes" in error_of(large, 413, "too_large")["message"]
    chunked = api.post("pools/", headers={"Transfer-Encoding": "chunked"})
    error_of(chunked, 411, "length_required")
    assert not Pool.objects.exists()


@pytest.mark.once
def test_a_large_mistake_gets_a_small_answer(api):
    response = api.post("pools/", {f"{number}{'x' * 1000}": 1 for number in range(1000)})
    assert "And 980 more." in error_of(response, 400, "invalid")["message"]
    assert len(response.content) < 10_000


@pytest.mark.parametrize(
    "query",
    [
        *({"limit": 0}, {"limit": 1001}, {"cursor": -1}, {"cursor": 10**30}, {"cursor": "x"}),
        *({"state": "won"}, {"status": "granted"}, {"holder": "a\0"}, {"holder": ""}),
        *({"format": "xml"}, {"state": ["granted", "waiting"]}),
    ],
    ids=str,
)
def test_a_bad_query_is_named(api, query):
    api.create()
    error = error_of(api.get("pools/seats/claims/", **query), 400, "invalid")
    assert list(error["fields"]) == list(query)
