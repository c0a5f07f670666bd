from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from django.db import connection, transaction

from pools.admin.display import page_of
from pools.lifecycle import change_pool
from pools.models import Pool
from tests.config.accounts import logged_in, read
from tests.pools.admin.pages import Fields, fields, submit, under
from tests.pools.rig import ACTOR, claims_of, counts, fresh, make_pool
from tests.support.waiting import someone_waits_for_a_lock, wait_until

ADD = "/admin/pools/pool/add/"
BERLIN = {"title": "Jazz", "slug": "jazz", "time_zone": "Europe/Berlin"}


def errors(response):
    assert response.status_code == 200
    return response.context["adminform"].form.errors


def test_a_new_pool_is_open_and_in_the_ledger(ann):
    response = submit(ann, ADD, title="{0} R&D", slug="Keys", capacity=5)
    pool = Pool.objects.get()
    assert response.url == page_of(pool)
    assert (pool.slug, pool.title, counts(pool)) == ("keys", "{0} R&D", (5, 5))
    assert pool.events.get().actor == "admin:ann"


def test_a_new_pool_of_codes_leads_to_their_import(ann):
    response = submit(ann, ADD, title="Keys", slug="keys", uses_codes="on")
    assert response.url == under(Pool.objects.get(), "import/")


@pytest.mark.once
@pytest.mark.parametrize(
    ("typed", "field", "words"),
    [
        ({"slug": "DROP"}, "slug", "already exists"),
        ({"uses_codes": "on", "capacity": 3}, "capacity", "follows its stock"),
        ({"opens_at": "2027-03-28T02:30"}, "opens_at", "does not exist in Europe/Berlin"),
        ({"closes_at": "2027-10-31T02:30"}, "closes_at", "happens twice"),
        ({"opens_at": "0001-01-01T00:00"}, "opens_at", "Enter a year"),
        ({"opens_at": "soon"}, "opens_at", "Enter a date"),
        ({"opens_at": "2027-03-02T10:00", "closes_at": "2027-03-01T10:00"}, "closes_at", "after"),
        ({"time_zone": "Mars/Base", "opens_at": "2027-03-02T10:00"}, "time_zone", "valid choice"),
        ({"win_message": "{code}"}, "win_message", "no codes"),
    ],
)
def test_a_bad_value_is_named_at_its_field(ann, typed, field, words):
    make_pool()
    assert words in errors(submit(ann, ADD, **BERLIN | typed))[field][0]
    assert Pool.objects.count() == 1


def test_times_are_on_the_pools_clock_and_a_copy_keeps_the_local_hour(ann):
    submit(ann, ADD, **BERLIN, opens_at="2027-03-26T18:00")
    pool = Pool.objects.get()
    assert pool.opens_at == datetime(2027, 3, 26, 17, tzinfo=UTC)
    assert fields(ann, page_of(pool))["opens_at"] == "2027-03-26T18:00"
    assert "26 Mar 2027, 18:00 CET" in read(ann, page_of(pool))

    response = submit(ann, under(pool, "do/copy/"), slug="jazz-2")
    copy = Pool.objects.get(slug="jazz-2")
    assert response.url == page_of(copy)
    assert copy.opens_at == datetime(2027, 4, 2, 16, tzinfo=UTC)
    assert "already exists" in submit(ann, under(pool, "do/copy/"), slug="jazz-2").text


def test_a_new_zone_keeps_the_hours_that_the_form_shows(ann, settings):
    settings.TIME_ZONE = "UTC"
    pool = make_pool(opens_at=datetime(2027, 3, 26, 18, tzinfo=UTC))
    submit(ann, page_of(pool), time_zone="Asia/Tokyo")
    assert fresh(pool).opens_at == datetime(2027, 3, 26, 9, tzinfo=UTC)


def test_saving_a_title_undoes_no_claim(ann):
    pool = make_pool(40)
    form = fields(ann, page_of(pool))
    claims_of(pool, *range(10))
    ann.post(page_of(pool), {**form, "title": "New"})
    assert (fresh(pool).title, counts(pool)) == ("New", (40, 30))


@pytest.mark.parametrize("after_an_error", [False, True])
def test_a_stale_form_undoes_no_change(ann, after_an_error):
    pool = make_pool(40, description="One\nTwo", opens_at=datetime(2027, 1, 1, 9, 0, 5, 7, UTC))
    form = fields(ann, page_of(pool))
    meanwhile = {
        "paused": True,
        "capacity": 50,
        "waitlist": True,
        "listed": False,
        "description": "Three",
        "time_zone": "Asia/Tokyo",
        "opens_at": datetime(2027, 2, 2, 9, 0, 1, tzinfo=UTC),
    }
    change_pool(pool, ACTOR, **meanwhile)
    if after_an_error:
        form = Fields(ann.post(page_of(pool), {**form, "title": ""}).text).values
    ann.post(page_of(pool), {**form, "title": "New"})
    assert Pool.objects.values("title", *meanwhile).get() == {"title": "New", **meanwhile}


def test_a_box_can_be_unticked_and_a_time_cleared(ann):
    pool = make_pool(closes_at=datetime(2027, 1, 1, tzinfo=UTC))
    form = fields(ann, page_of(pool))
    del form["listed"]
    ann.post(page_of(pool), {**form, "closes_at": ""})
    assert (fresh(pool).listed, fresh(pool).closes_at) == (False, None)


def test_capacity_below_the_slots_taken_is_an_error_and_saves_nothing(ann):
    pool = make_pool(5)
    claims_of(pool, 1, 2, 3)
    response = submit(ann, page_of(pool), capacity=2, title="New")
    assert errors(response) == {"capacity": ["Capacity cannot be less than the 3 slots taken."]}
    assert "3 of 5 taken" in response.text
    assert (fresh(pool).title, counts(pool)) == ("drop", (5, 2))


@pytest.mark.postgresql
def test_claims_that_commit_during_the_save_make_it_an_error_too(transactional_db):
    client, pool = logged_in("ann", permissions=["change_pool"]), make_pool(5)
    form = fields(client, page_of(pool))

    def save():
        try:
            return client.post(page_of(pool), {**form, "capacity": 2})
        finally:
            connection.close()

    with ThreadPoolExecutor() as threads, transaction.atomic():
        claims_of(pool, 1, 2, 3)
        saving = threads.submit(save)
        wait_until(someone_waits_for_a_lock)
    assert "3 slots taken" in errors(saving.result())["capacity"][0]
    assert counts(pool) == (5, 2)
