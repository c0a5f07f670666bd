"""No action happens twice on a reload or a double click."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier, Event

import pytest
from django.contrib.admin.models import LogEntry
from django.db import connection
from django.test import Client
from django.utils import timezone

from bot.posts.models import Post
from config.console import once
from config.console.tags import TOKEN_FIELD
from config.deployment.pruning import prune
from config.models import Receipt
from pools.admin.display import page_of
from pools.api import keys
from pools.models import ApiKey, Pool
from tests.config.accounts import logged_in, read
from tests.config.test_roles import every_page, used  # noqa: F401
from tests.pools.admin.pages import fields, under
from tests.pools.rig import fresh, holder, make_pool

NEW_KEY = "/admin/pools/apikey/add/"


@pytest.fixture
def ann(db):
    return logged_in("ann", "Operator")


def said(response):
    return [str(message) for message in response.context["messages"]]


def key_form(client):
    return {**fields(client, NEW_KEY), "name": "shop"}


def test_a_reload_makes_no_second_key_and_leads_to_the_first(ann):
    form = key_form(ann)
    secret = ann.post(NEW_KEY, form).context["secret"]
    again = ann.post(NEW_KEY, form, follow=True)
    assert again.redirect_chain == [(page_of(ApiKey.objects.get()), 302)]
    assert said(again)[0] == once.REPEATED
    assert "shown only once" in said(again)[1]
    assert secret not in again.text + str(list(Receipt.objects.values()))


@pytest.mark.parametrize("action", ["add", "copy", "grant", "announce"])
def test_a_repeat_is_told_what_the_first_did(dibs, ann, action):
    pool = make_pool()
    path, typed = {
        "add": ("/admin/pools/pool/add/", {"title": "New", "slug": "new"}),
        "copy": (under(pool, "do/copy/"), {"slug": "new"}),
        "grant": (under(holder(1), "do/grant/"), {"pool": pool.pk}),
        "announce": (under(pool, "do/announce/"), {"chat": "-100"}),
    }[action]
    form = fields(ann, path) | typed
    first = ann.post(path, form, follow=True)
    counted = (LogEntry, Pool, Post, pool.claims.model)
    stored = [model.objects.count() for model in counted]
    second = ann.post(path, form, follow=True)
    assert second.redirect_chain == first.redirect_chain != []
    assert said(second) == [once.REPEATED, *said(first)]
    assert [model.objects.count() for model in counted] == stored


def test_an_old_pause_sent_again_does_not_undo_a_resume(ann):
    pool = make_pool()
    ann.post(under(pool, "do/pause/"), {TOKEN_FIELD: "a"})
    ann.post(under(pool, "do/resume/"), {TOKEN_FIELD: "b"})
    ann.post(under(pool, "do/pause/"), {TOKEN_FIELD: "a"})
    assert not fresh(pool).paused


def test_a_new_page_other_values_or_no_token_make_a_new_request(ann):
    form = key_form(ann)
    scripted = {name: value for name, value in form.items() if name != TOKEN_FIELD}
    for values in (form, key_form(ann), form | {"name": "site"}, scripted, scripted):
        assert ann.post(NEW_KEY, values).context["secret"]
    assert ApiKey.objects.count() == 5


def test_a_form_that_was_refused_can_be_sent_again(ann):
    pool = make_pool(0)
    path = under(holder(1), "do/grant/")
    form = fields(ann, path) | {"pool": pool.pk}
    assert "No slot is left" in ann.post(path, form).text
    ann.post(page_of(pool), fields(ann, page_of(pool)) | {"capacity": 1})
    ann.post(path, form)
    assert pool.claims.count() == 1


@pytest.mark.parametrize(("end", "words"), [(OSError, once.FAILED), (SystemExit, once.UNFINISHED)])
def test_a_request_that_broke_off_is_not_repeated(ann, monkeypatch, end, words):
    form = key_form(ann)

    def break_off(key):
        raise end

    with monkeypatch.context() as patch, pytest.raises(end):
        patch.setattr(keys, "issue", break_off)
        ann.post(NEW_KEY, form)
    monkeypatch.setattr(once, "PATIENCE", timedelta())
    assert said(ann.post(NEW_KEY, form, follow=True))[-1] == words
    assert not ApiKey.objects.exists()


@pytest.mark.postgresql
@pytest.mark.parametrize("guarded", [True, False])
def test_requests_at_the_same_moment_make_one_key(transactional_db, monkeypatch, guarded):
    """The one that acts is held until every other is waiting for it, or acting too."""
    ann, clicks = logged_in("ann", permissions=["add_apikey", "reveal_code"]), 4
    form = key_form(ann) | ({} if guarded else {TOKEN_FIELD: ""})
    start, arrived, everyone, issue = Barrier(clicks), set(), Event(), keys.issue

    def arrive(*_):
        arrived.add(id(connection.connection))
        if len(arrived) == clicks:
            everyone.set()
        assert everyone.wait(30)

    def click(_):
        client = Client()
        client.cookies.update(ann.cookies)
        start.wait()
        try:
            return client.post(NEW_KEY, form)
        finally:
            connection.close()

    monkeypatch.setattr(keys, "issue", lambda key: arrive() or issue(key))
    monkeypatch.setattr(once, "sleep", arrive)
    with ThreadPoolExecutor(clicks) as threads:
        answers = list(threads.map(click, range(clicks)))
    if guarded:
        places = [answer.get("Location") for answer in answers]
        assert places.count(page_of(ApiKey.objects.get())) == clicks - 1
    else:
        assert ApiKey.objects.count() == clicks


def test_old_receipts_are_pruned(db):
    Receipt.objects.create(key="old", created_at=timezone.now() - once.KEPT)
    Receipt.objects.create(key="new")
    prune()
    assert [receipt.key for receipt in Receipt.objects.all()] == ["new"]


def test_every_form_is_posted_and_all_but_searches_have_a_token(used, admin_client):  # noqa: F811
    pages = [*every_page(), "/admin/auth/user/", "/admin/auth/group/add/", NEW_KEY]
    html = "".join(read(admin_client, path) for path in pages)
    forms = re.findall(r"<form.*?</form>", html, re.DOTALL)
    assert len(forms) > len(pages)
    # The choice of a language and a pool to look at acts on nothing, and is nobody's secret.
    for form in (form for form in forms if not form.startswith('<form class="scope">')):
        assert 'method="post"' in form
        assert (f'name="{TOKEN_FIELD}"' in form) != ('role="search"' in form), form
