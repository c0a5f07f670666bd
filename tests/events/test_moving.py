"""An event's times belong to its start."""

from datetime import date, timedelta

import pytest
from django.core.management import CommandError

from bot.posts import publishing
from pools.admin.display import page_of
from pools.door.passes import pass_of
from pools.events.calendars import calendar_of
from pools.lifecycle import change_pool, create_pool, find_pool
from pools.models import Payment
from tests.config.accounts import read
from tests.events.conftest import DAY, GROUP, berlin, coming, entries, event, run, weekly
from tests.pools.admin.pages import Fields, fields, submit
from tests.pools.api.caller import Caller, error_of
from tests.pools.rig import ACTOR, ask, cancel, claims_of, fresh, pay
from tests.support.driver import buttons

DEADLINES = {
    "opens_at": berlin("02-01 10:00"),
    "closes_at": berlin("03-23 12:00"),
    "cancel_until": berlin("03-22 19:00"),
}


def in_the_admin(ada, **typed):
    path = page_of(find_pool("meetup"))
    preview = submit(ada, path, **typed).text
    assert "Nothing is saved yet" in preview
    return preview, lambda: ada.post(path, Fields(preview).values | {"_tell_holders": ""})


def by_command(ada, starts_at):
    words = ("changeevent", "meetup", "--starts", starts_at)
    return run(*words, "--preview"), lambda: run(*words)


def by_the_api(ada, starts_at):
    api = Caller("site")
    preview = error_of(api.change("meetup", starts_at=starts_at, preview=True), 409, "unconfirmed")
    return preview["message"], lambda: api.change("meetup", starts_at=starts_at)


@pytest.mark.parametrize("move", [in_the_admin, by_command, by_the_api])
def test_every_time_moves_with_the_start_and_is_previewed_although_nobody_is_told(ada, move):
    pool = event(**DEADLINES)
    preview, go_ahead = move(ada, starts_at="2027-04-23T19:00")
    for line in (
        "Nobody in meetup will be told",
        "Start: Tue 2027-03-23 19:00 CET → Fri 2027-04-23 19:00 CEST",
        "End: Tue 2027-03-23 21:00 CET → Fri 2027-04-23 21:00 CEST",
        "Sign-up opens: Mon 2027-02-01 10:00 CET → Thu 2027-03-04 10:00 CET",
        "Sign-up closes: Tue 2027-03-23 12:00 CET → Fri 2027-04-23 12:00 CEST",
        "Cancelling ends: Mon 2027-03-22 19:00 CET → Thu 2027-04-22 19:00 CEST",
    ):
        assert line in preview
    assert fresh(pool).revision == 0
    go_ahead()
    pool = fresh(pool)
    moved = [pool.opens_at, pool.cancel_until, pool.closes_at, pool.starts_at, pool.ends_at]
    days = ("03-04 10:00", "04-22 19:00", "04-23 12:00", "04-23 19:00", "04-23 21:00")
    assert moved == list(map(berlin, days))


def test_a_time_that_is_given_stays_and_the_preview_warns_of_shutting_sign_up(march):
    event(**DEADLINES)
    said = run(
        *["changeevent", "meetup", "--starts", "2027-06-23T19:00", "--closes", "2027-06-01T12:00"]
    )
    assert find_pool("meetup").closes_at == berlin("06-01 12:00")
    assert "Sign-up is open now, and this shuts it." in said


def test_the_end_keeps_its_hour_over_a_change_of_clocks(march):
    pool = event(starts_at=berlin("03-20 10:00"), ends_at=berlin("03-21 16:00"))
    for saturday, sunday in (("03-27", "03-28"), ("10-30", "10-31"), ("11-06", "11-07")):
        moved = change_pool(pool, ACTOR, starts_at=berlin(f"{saturday} 10:00"))
        assert moved.ends_at == berlin(f"{sunday} 16:00")


def test_a_buyer_is_told_both_days_and_may_have_a_refund_against_the_terms(days, dibs, ann, bob):
    pool = event(price_stars=25, cancel_until=berlin("03-16 19:00"))

    def buy(person):
        dibs.post(person.charge(dibs.say(person, "/claim meetup")[0], deliver=False))
        dibs.drain()

    buy(ann)
    change_pool(pool, ACTOR, starts_at=berlin("03-23 20:00"))
    assert cancel(pool, ann.id).refusal == "paid"
    change_pool(pool, ACTOR, starts_at=berlin("04-23 19:00"))
    buy(bob)
    news = ann.messages[-1]
    for words in ("Starts: 23 Apr 2027", "planned for 23 Mar 2027, 19:00", "get a refund"):
        assert words in news["text"]

    days.jump("04-23 18:00")
    assert cancel(pool, bob.id).refusal == "paid"
    dibs.press(ann, buttons(news)["I can't come"], news)
    dibs.press(ann, next(iter(buttons(ann.messages[-1]).values())))
    assert [each.state for each in Payment.objects.order_by("pk")] == ["refunded", "kept"]


def test_that_right_ends_at_the_new_start_or_when_the_day_is_restored(march):
    pool = event(price_stars=25)
    pay(ask(pool, 1).claim)
    change_pool(pool, ACTOR, starts_at=berlin("03-24 19:00"))
    change_pool(pool, ACTOR, starts_at=berlin("03-23 19:00"))
    assert cancel(pool, 1).refusal == "paid"
    change_pool(pool, ACTOR, starts_at=berlin("03-20 19:00"))
    march.move_to(berlin("03-20 19:00"))
    assert cancel(pool, 1).refusal == "paid"


def test_one_that_is_brought_forward_ends_whatever_its_other_times_say(days, dibs, ann):
    late = {"closes_at": berlin("03-23 19:30"), "cancel_until": berlin("03-23 19:00")}
    pool = weekly(price_stars=25, buyer_may_cancel=True, **late)
    pay(ask(pool, 7).claim)
    change_pool(pool, ACTOR, starts_at=berlin("03-16 19:00"), **late)
    days.jump("03-16 21:00")
    assert (ask(pool, 8).refusal, cancel(pool, 7).refusal) == ("closed", "too_late")
    dibs.say(ann, "/start meetup")
    assert days.state(ann, "meetup-2027-03-30") == "held"


def test_a_new_place_is_told_while_an_event_with_no_end_goes_on(days, dibs, ann):
    event(ends_at=None)
    dibs.say(ann, "/claim meetup")
    days.jump("03-23 19:05")
    with pytest.raises(CommandError, match="1 person in meetup will be told"):
        run("changeevent", "meetup", "--place", "Pub")
    run("changeevent", "meetup", "--place", "Pub", "--tell-holders")
    ((news,),) = days.reach("03-23 19:06", ann)
    assert "Place: Pub" in news["text"]


def test_news_that_takes_the_place_of_a_reminder_has_all_that_it_would_have(days, dibs, ann):
    pool = event(remind_seconds=[180])
    dibs.say(ann, "/claim meetup")
    days.jump("03-23 12:00")
    change_pool(pool, ACTOR, starts_at=berlin("03-23 12:05"))
    ((news,),) = days.reach("03-23 12:02", ann)
    assert pass_of(pool.claims.get()) in news["text"] and "23 Mar 2027, 12:05" in news["text"]
    assert {"Show my QR pass", "I can't come"} <= set(buttons(news))


# Whole days


def span(slug="fair"):
    pool = find_pool(slug)
    return pool.all_day, pool.starts_at, pool.ends_at


def test_days_with_no_hour_make_an_event_of_whole_days(days, dibs, ann):
    flags = "--starts 2027-08-14 --ends 2027-08-16 --time-zone Europe/Berlin --capacity 5"
    run("createpool", "fair", *flags.split(), "--remind", str(DAY))
    assert span() == (True, berlin("08-14 00:00"), berlin("08-17 00:00"))
    (entry,) = entries(calendar_of(find_pool("fair"), "en"))
    assert (entry.dtstart.value, entry.dtend.value) == (date(2027, 8, 14), date(2027, 8, 17))

    publishing.announce(find_pool("fair"), GROUP, ACTOR)
    (card,) = dibs.say(ann, "/claim fair")
    assert "14 Aug 2027\n" in dibs.say(ann, "/pools")[0]["text"]
    # The reminder is for the morning before, and not for midnight.
    assert days.reach("08-13 08:59", ann) == [[]]
    ((reminder,),) = days.reach("08-13 09:00", ann)
    for message in (card, reminder, *dibs.telegram.messages(GROUP)):
        assert "First day: 14 Aug 2027\nLast day: 16 Aug 2027" in message["text"]

    said = run("changeevent", "fair", "--starts", "2027-10-30", "--tell-holders")
    assert "End: Mon 2027-08-16 → Mon 2027-11-01" in said
    assert span() == (True, berlin("10-30 00:00"), berlin("11-02 00:00"))
    run("changeevent", "fair", "--starts", "2027-10-30T10:00", "--tell-holders")
    assert span() == (False, berlin("10-30 10:00"), berlin("11-02 00:00"))
    run("changeevent", "fair", "--starts", "2027-10-31", "--tell-holders")
    assert span() == (False, berlin("10-31 10:00"), berlin("11-03 00:00"))


def test_whole_days_through_the_api(march):
    api = Caller("site")
    made = api.create("fair", time_zone="Europe/Berlin", starts_at="2027-03-28")
    assert span() == (True, berlin("03-28 00:00"), berlin("03-29 00:00"))
    api.change("fair", **{name: made[name] for name in ("all_day", "starts_at", "ends_at")})
    assert find_pool("fair").revision == 0
    api.change("fair", ends_at="2027-03-29")
    api.change("fair", time_zone="Europe/Lisbon")
    assert span() == (True, berlin("03-28 01:00"), berlin("03-30 01:00"))
    for bad in ({"ends_at": "2027-03-27"}, {"ends_at": "9999-12-31"}):
        assert list(error_of(api.change("fair", **bad), 400, "invalid")["fields"]) == ["ends_at"]


def test_whole_days_on_the_form(ada):
    typed = {"title": "Fair", "slug": "meetup", "capacity": 5, "time_zone": "Europe/Berlin"}
    days = {"all_day": "on", "starts_at": "2027-08-14", "ends_at": "2027-08-14"}
    submit(ada, "/admin/pools/pool/add/", kind="event", **typed, **days)
    assert span("meetup") == (True, berlin("08-14 00:00"), berlin("08-15 00:00"))
    path = page_of(pool := find_pool("meetup"))
    assert days.items() <= fields(ada, path).items()
    assert "On 14 Aug 2027<" in read(ada, "/admin/pools/pool/")
    submit(ada, path, title="Summer fair")
    assert (fresh(pool).title, fresh(pool).revision) == ("Summer fair", 0)
    claims_of(pool, 1)
    preview, go_ahead = in_the_admin(ada, ends_at="2027-08-16")
    assert "End: Sat 2027-08-14 → Mon 2027-08-16" in preview
    go_ahead()
    assert span("meetup") == (True, berlin("08-14 00:00"), berlin("08-17 00:00"))


def test_a_series_of_whole_days_where_the_clocks_skip_midnight(reach):
    # In Beirut, 28 March 2027 begins at 01:00.
    flags = "--starts 2027-03-21 --time-zone Asia/Beirut --capacity 5 --repeat FREQ=WEEKLY"
    run("createpool", "fair", *flags.split())
    assert coming(3) == "03-21 03-28 04-04"
    short = find_pool("fair-2027-03-28")
    assert short.all_day and short.ends_at - short.starts_at == timedelta(hours=23)
    run("changeevent", short.slug, "--starts", "2027-03-29", "--later")
    assert coming(3) == "03-21 03-29 04-05"
    assert fresh(short).ends_at - fresh(short).starts_at == timedelta(hours=24)
    with pytest.raises(CommandError, match="whole days cannot repeat by a rule with HOURLY"):
        run("series", "fair", "--repeat", "FREQ=HOURLY")


def test_a_pool_of_whole_days_always_has_midnights(march):
    create_pool(
        "fair", ACTOR, time_zone="Europe/Berlin", all_day=True, starts_at=berlin("08-14 10:00")
    )
    assert span() == (True, berlin("08-14 00:00"), berlin("08-15 00:00"))
