import json
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from django.db import connections
from django.test import Client

from pools.api import keys
from pools.models import ApiKey


class Caller:
    """A program with a key of its own. Threads may share one."""

    def __init__(self, name, read_only=False):
        self.key = ApiKey(name=name, read_only=read_only)
        self.secret = keys.issue(self.key)

    def send(self, method, route, body="", once=None, headers=(), **options):
        headers = {"Authorization": f"Bearer {self.secret}", **dict(headers)}
        if once is not None:
            headers["Idempotency-Key"] = once
        return Client(enforce_csrf_checks=True).generic(
            method,
            f"/api/v1/{route}",
            body if isinstance(body, str | bytes) else json.dumps(body),
            **{"content_type": "application/json", "headers": headers, **options},
        )

    def get(self, route, **query):
        return self.send("GET", route, query_params=query)

    def post(self, route, body="", **options):
        return self.send("POST", route, body, **options)

    def create(self, slug="seats", codes=(), **fields):
        response = self.post("pools/", {"slug": slug, **fields})
        assert response.status_code == 201, response.content
        if codes:
            assert self.post(f"pools/{slug}/codes/", {"codes": codes}).status_code == 200
        return response.json()

    def change(self, slug="seats", **fields):
        return self.send("PATCH", f"pools/{slug}/", fields)

    def claim(self, holder, slug="seats", **options):
        return self.post(f"pools/{slug}/claims/", {"holder": holder}, **options)

    def release(self, claim, **options):
        return self.post(f"claims/{claim['id']}/release/", **options)

    def pool(self, slug="seats"):
        return self.get(f"pools/{slug}/").json()


def error_of(response, status, code):
    """The error, once its status, code and shape have been checked."""
    assert response["Content-Type"] == "application/json"
    assert response.status_code == status, response.content
    (error,) = response.json().values()
    assert list(response.json()) == ["error"]
    assert list(error) == ["code", "message", "fields"]
    assert error["code"] == code
    assert error["message"]
    return error


def in_thread(action, *arguments):
    try:
        return action(*arguments)
    finally:
        connections.close_all()


def at_once(actions):
    start = Barrier(len(actions))

    def run(action):
        start.wait()
        return in_thread(action)

    with ThreadPoolExecutor(len(actions)) as threads:
        return list(threads.map(run, actions))
