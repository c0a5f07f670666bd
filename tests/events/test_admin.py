import pytest

from pools.admin.display import page_of
from pools.events import series
from pools.events.forms import LeadsField
from pools.lifecycle import call_off, change_pool, find_pool
from pools.models import Pool
from tests.config.accounts import logged_in, read
from tests.events.conftest import START, berlin, event
from tests.pools.admin.pages import Fields, fields, operate, submit, under
from tests.pools.rig import ACTOR, claims_of, fresh, make_pool

ADD = "/admin/pools/pool/add/"
TYPED = {
    "title": "Meetup",
    "slug": "meetup",
    "capacity": 5,
    "time_zone": "Europe/Berlin",
    "starts_at": "2027-03-23T19:00",
    "place": "Library",
    "repeat": "same_weekday",
}


def errors(response):
    return response.context["adminform"].form.errors


def test_only_an_event_keeps_what_was_typed_for_one(ada):
    assert list(errors(submit(ada, ADD, **TYPED | {"kind": "event", "starts_at": ""}))) == [
        "starts_at"
    ]
    bad_rule = submit(ada, ADD, **TYPED | {"kind": "event", "repeat": "other", "rule": "often"})
    assert list(errors(bad_rule)) == ["repeat"] and not Pool.objects.exists()
    submit(ada, ADD, **TYPED | {"slug": "drop"})
    submit(ada, ADD, **TYPED, kind="event")
    saved = Pool.objects.order_by("pk").values_list("slug", "starts_at", "remind_seconds")
    assert list(saved) == [
        ("drop", None, []),
        ("meetup", START, [86400]),
        ("meetup-2027-04-27", berlin("04-27 19:00"), [86400]),
    ]
    assert "Every month, on the fourth Tuesday" in read(ada, page_of(find_pool("meetup")))


@pytest.mark.parametrize(
    ("typed", "leads"),
    [
        ("1 day, 1 Hour 30 min", [86400, 5400]),
        ("1w; 30 mins and 5s,", [604800, 1800, 5]),
        (" ", []),
    ],
)
def test_reminders_as_people_type_them(typed, leads):
    assert LeadsField(required=False).clean(typed) == leads


@pytest.mark.parametrize("typed", ["60", "1:30", "1 month", "1,5 hours", "31 days"])
def test_an_unclear_reminder_is_refused(ada, typed):
    assert list(errors(submit(ada, page_of(event()), remind_seconds=typed))) == ["remind_seconds"]


def test_saving_an_untouched_form_changes_nothing(ada):
    pool = series.repeat(event(remind_seconds=[5400, 7]), "FREQ=WEEKLY", ACTOR)
    claims_of(pool, 1)
    before = Pool.objects.values().get(pk=pool.pk)
    assert submit(ada, page_of(pool), later="on").status_code == 302
    assert Pool.objects.values().get(pk=pool.pk) == before


def test_a_new_place_is_saved_only_from_its_preview(ada):
    pool = series.repeat(event(description="Two\nlines"), "FREQ=WEEKLY", ACTOR)
    claims_of(pool, 1, 2)
    preview = submit(ada, page_of(pool), place="<Park>", capacity=4, later="on").text
    assert "2 people in meetup will be told." in preview and "has changed. It is now" in preview
    assert "<Park>" not in preview and fresh(pool).capacity == 2
    again = Fields(preview).values

    back = ada.post(page_of(pool), again | {"_back_to_form": ""})
    assert Fields(back.text).values["place"] == "<Park>" and fresh(pool).revision == 0
    for _ in range(2):
        assert ada.post(page_of(pool), again | {"_tell_holders": ""}).status_code == 302
    saved = Pool.objects.values_list("place", "capacity", "revision", "description")
    assert list(saved) == [("<Park>", 4, 1, "Two\nlines")] * 2


def test_a_preview_does_not_overwrite_what_a_colleague_saved_meanwhile(ada):
    claims_of(pool := event(), 1)
    again = Fields(submit(ada, page_of(pool), place="Park").text).values
    change_pool(pool, ACTOR, place="Pub")
    assert list(errors(ada.post(page_of(pool), again | {"_tell_holders": ""}))) == ["place"]


def test_another_zone_moves_the_event_and_so_has_a_preview(ada):
    claims_of(pool := event(), 1)
    assert "will be told" in submit(ada, page_of(pool), time_zone="Europe/Lisbon").text


def test_a_drop_with_claims_can_become_an_event_and_then_stays_one(ada):
    claims_of(pool := make_pool(), 1)
    assert "A giveaway:" not in read(ada, page_of(pool))
    typed = {"kind": "event", "starts_at": "2027-03-23T11:00", "_tell_holders": ""}
    submit(ada, page_of(pool), **typed)
    assert "kind" not in fields(ada, page_of(pool))
    submit(ada, page_of(pool), title="Meetup")
    assert (fresh(pool).title, fresh(pool).starts_at) == ("Meetup", START)


def after_preview(client, pool, name, **typed):
    """Returns the preview's page, and what the operator was told after confirming it."""
    path = under(pool, f"do/{name}/")
    preview = client.post(path, typed)
    assert "Nothing is saved yet" in preview.text
    seen = Fields(preview.text).values["seen"]
    return preview.text, operate(client, pool, name, **typed, seen=seen)


def test_the_buttons_of_a_series(ada):
    pool = event()
    preview, said = after_preview(ada, pool, "repeat", repeat="FREQ=WEEKLY")
    assert "Tue 2027-04-06 19:00 CEST" in preview and said == "Every week."
    assert fields(ada, under(pool, "do/repeat/"))["repeat"] == "FREQ=WEEKLY"
    claims_of(second := find_pool("meetup-2027-03-30"), 1)
    change_pool(pool, ACTOR, place="Park")
    unseen = ada.post(under(pool, "do/use_for_later/"), {"parts": "place"})
    assert "1 person in meetup-2027-03-30" in unseen.text and fresh(second).place != "Park"
    after_preview(ada, pool, "use_for_later", parts="place")
    assert fresh(second).place == "Park"
    assert operate(ada, pool, "skip", day="2027-03-30").endswith("Claims ended: 1.")
    assert operate(ada, pool, "skip", day="2027-04-20") == "2027-04-20 is skipped."
    assert operate(ada, pool, "unskip", day="2027-04-20") == "2027-04-20 is no longer skipped."
    assert "Stop the series" in read(ada, page_of(pool))
    assert operate(ada, pool, "stop_series").endswith("Those that are made stay.")
    assert "It no longer repeats" in (page := read(ada, page_of(pool)))
    assert "Stop the series" not in page and Pool.objects.filter(called_off_at=None).count() == 2


def test_a_viewer_and_a_called_off_event_show_it_as_text(ada):
    pool = series.repeat(event(remind_seconds=[7200]), "FREQ=WEEKLY", ACTOR)
    vic = logged_in("vic", "Viewer")
    page = read(vic, page_of(pool))
    assert "2 hours before" in page and "30 Mar 2027, 19:00 CEST" in page and "do/skip" not in page
    assert vic.post(under(pool, "do/skip/"), {"day": "2027-03-30"}).status_code == 403
    call_off(pool, ACTOR)
    assert submit(ada, page_of(pool), title="Off").status_code == 302
    assert (fresh(pool).place, fresh(pool).remind_seconds) == (pool.place, [7200])


def test_a_length_of_time_is_shown_and_typed_with_its_unit(ada):
    path = page_of(pool := event())
    assert fields(ada, path)["hold_seconds"] == "10 minutes"
    submit(ada, path, price="25 EUR", pay_note="IBAN DE00\r\nAda", offer_seconds="2 Hours")
    pool = fresh(pool)
    assert (pool.offer_seconds, pool.hold_seconds) == (7200, 3 * 86400)
    assert pool.pay_note == "IBAN DE00\nAda" and fields(ada, path)["hold_seconds"] == "3 days"
    assert list(errors(submit(ada, path, hold_seconds="soon"))) == ["hold_seconds"]
