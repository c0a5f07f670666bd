"""Two operators on one pool, times that have passed, pauses, call-offs and copies."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from django.core.management import call_command
from django.db import connection, transaction

from pools.admin import forms
from pools.admin.display import page_of
from pools.lifecycle import call_off, change_pool, copy_pool
from pools.models import Pool
from tests.config.accounts import logged_in, read
from tests.pools.admin.pages import Fields, fields, listed, operate, submit, under
from tests.pools.admin.test_pool_form import ADD, errors
from tests.pools.rig import ACTOR, claims_of, fresh, make_pool
from tests.support.waiting import someone_waits_for_a_lock, wait_until

POOLS = "/admin/pools/pool/"


def at(day, hour):
    return datetime(2099, 1, day, hour, tzinfo=UTC)


def save_again(client, response):
    return client.post(response.wsgi_request.path, Fields(response.text).values)


@pytest.fixture(autouse=True)
def in_utc(settings):
    """The times in these tests are typed and read on one clock."""
    settings.TIME_ZONE = "UTC"


def test_a_stale_new_zone_shows_the_newer_times_and_keeps_them(ann):
    pool = make_pool(opens_at=at(1, 18), closes_at=at(2, 18))
    form = fields(ann, page_of(pool))
    change_pool(pool, ACTOR, opens_at=at(5, 18), closes_at=None)
    refused = ann.post(page_of(pool), form | {"time_zone": "Asia/Tokyo"})
    assert "changed this to “5 Jan 2099, 18:00 UTC”" in errors(refused)["opens_at"][0]
    assert "emptied this" in errors(refused)["closes_at"][0]
    assert (fresh(pool).time_zone, fresh(pool).opens_at) == ("UTC", at(5, 18))
    save_again(ann, refused)
    stored = Pool.objects.values_list("time_zone", "opens_at", "closes_at").get()
    assert stored == ("Asia/Tokyo", at(5, 9), None)


@pytest.mark.parametrize(
    ("name", "theirs", "typed", "mine"),
    [
        ("title", "Theirs", "Mine", "Mine"),
        ("capacity", 7, "9", 9),
        ("description", "One\nTwo", "", ""),
        ("join_url", "https://t.me/+a", "https://t.me/+b", "https://t.me/+b"),
        ("time_zone", "Asia/Tokyo", "Europe/Berlin", "Europe/Berlin"),
        ("closes_at", at(3, 9), "2099-01-04T09:00", at(4, 9)),
    ],
)
def test_a_field_that_both_changed_is_saved_only_when_sent_again(ann, name, theirs, typed, mine):
    pool = make_pool(description="First")
    form = fields(ann, page_of(pool))
    change_pool(pool, ACTOR, **{name: theirs})
    refused = ann.post(page_of(pool), form | {name: typed})
    assert list(errors(refused)) == [name]
    assert "Save again to replace that with yours" in errors(refused)[name][0]
    assert getattr(fresh(pool), name) == theirs
    assert save_again(ann, refused).status_code == 302
    assert getattr(fresh(pool), name) == mine


def test_the_same_change_by_both_is_no_conflict(ann):
    pool = make_pool()
    form = fields(ann, page_of(pool))
    change_pool(pool, ACTOR, title="New", waitlist=True, closes_at=at(3, 9))
    same = {"title": "New", "waitlist": "on", "closes_at": "2099-01-03T09:00"}
    assert ann.post(page_of(pool), form | same).status_code == 302


def test_a_time_is_read_on_the_clock_that_its_form_showed(ann):
    pool = make_pool(opens_at=at(1, 18))
    form = fields(ann, page_of(pool))
    submit(ann, page_of(pool), time_zone="Asia/Tokyo")
    refused = ann.post(page_of(pool), form | {"opens_at": "2099-01-01T20:00"})
    assert "1 Jan 2099, 18:00 JST" in errors(refused)["opens_at"][0]
    save_again(ann, refused)
    assert (fresh(pool).time_zone, fresh(pool).opens_at) == ("Asia/Tokyo", at(1, 20))


@pytest.mark.postgresql
def test_a_change_that_commits_during_the_save_is_a_conflict_too(transactional_db):
    client, pool = logged_in("ann", permissions=["change_pool"]), make_pool()
    form = fields(client, page_of(pool))

    def save():
        try:
            return client.post(page_of(pool), form | {"title": "Mine"})
        finally:
            connection.close()

    with ThreadPoolExecutor() as threads, transaction.atomic():
        change_pool(pool, ACTOR, title="Theirs")
        saving = threads.submit(save)
        wait_until(someone_waits_for_a_lock)
    assert "“Theirs”" in errors(saving.result())["title"][0]
    assert fresh(pool).title == "Theirs"


@pytest.mark.parametrize("new", [True, False])
def test_a_closing_time_in_the_past_is_asked_about(ann, new):
    path, typed = (ADD, {"title": "A", "slug": "a"}) if new else (page_of(make_pool()), {})
    asked = submit(ann, path, closes_at="2020-01-01T10:00", **typed)
    assert errors(asked) == {"closes_at": [forms.CLOSES_AT_ONCE]}
    other = ann.post(path, Fields(asked.text).values | {"closes_at": "2021-01-01T10:00"})
    assert errors(other) == {"closes_at": [forms.CLOSES_AT_ONCE]}
    assert not Pool.objects.exclude(closes_at=None).exists()
    page = save_again(ann, other).url
    assert "its closing time, 1 Jan 2021, 10:00 UTC, has passed" in read(ann, page)
    assert submit(ann, page, title="Later").status_code == 302


def test_a_script_a_copy_and_the_command_are_told_of_a_closing_time_in_the_past(ann, capsys):
    form = fields(ann, ADD) | {"title": "A", "slug": "a", "closes_at": "2020-01-01T10:00"}
    del form[forms.ASKED]
    assert "has passed" in ann.post(ADD, form, follow=True).text
    copied = submit(ann, under(Pool.objects.get(), "do/copy/"), slug="b")
    assert "8 Jan 2020, 10:00 UTC, has passed" in read(ann, copied.url)
    call_command("createpool", "c", "--capacity=1", "--closes=2099-01-01T10:00")
    call_command("createpool", "d", "--capacity=1", "--closes=2020-01-01T10:00")
    warning = "Warning: d is closed already, since 2020-01-01 10:00 UTC has passed.\n"
    assert capsys.readouterr().err == warning


def test_a_pause_shows_before_the_opening(ann):
    pool = make_pool(opens_at=at(1, 18), paused=True)
    assert listed(ann, "pool", state="paused") == listed(ann, "pool", state="not_open") == [pool]
    for path in (POOLS, page_of(pool)):
        assert ">Not open yet</span>" in read(ann, path)
        assert ">paused</span>" in read(ann, path)
    assert "whatever its opening time" in read(ann, page_of(pool))


@pytest.mark.parametrize("paused", [True, False])
def test_nothing_on_the_page_reopens_a_pool_that_is_called_off(ann, paused):
    pool = make_pool(0, opens_at=at(1, 18), paused=paused)
    stale = fields(ann, page_of(pool))
    call_off(pool, ACTOR)
    page = read(ann, page_of(pool))
    assert ">called off</span>" in page and "1 Jan 2099, 18:00 UTC" in page
    assert not any(words in page for words in ("do/resume/", "do/pause/", "Import codes"))
    assert not {"capacity", "opens_at", "closes_at", "time_zone"} & {*fields(ann, page_of(pool))}
    assert "called off" in operate(ann, pool, "resume")

    refused = ann.post(page_of(pool), stale | {"time_zone": "Asia/Tokyo", "title": "New"})
    assert errors(refused) == {"__all__": [forms.CALLED_OFF]}
    save_again(ann, refused)
    stored = Pool.objects.values_list("title", "time_zone", "opens_at").get()
    assert stored == ("New", "UTC", at(1, 18))


@pytest.mark.parametrize("model", ["pool", "claim", "event"])
def test_a_list_tells_a_copy_from_its_original(ann, model):
    pool = make_pool(slug="jazz-1", title="Jazz")
    for each in (pool, copy_pool(pool, "jazz-2", ACTOR)):
        claims_of(each, 1)
    page = read(ann, f"/admin/pools/{model}/")
    for slug in ("jazz-1", "jazz-2"):
        assert f'<small class="slug">{slug}</small>' in page
        assert model == "pool" or f">Jazz ({slug})</a>" in page
