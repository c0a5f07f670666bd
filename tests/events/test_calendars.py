from datetime import timedelta

from pools.events.calendars import calendar_of, feed
from pools.events.models import Series
from pools.lifecycle import call_off, change_pool, find_pool
from tests.events.conftest import BERLIN, START, berlin, entries, event, run, weekly
from tests.pools.rig import ACTOR, fresh
from tests.support.driver import buttons


def test_an_entry_has_a_length_a_growing_sequence_and_no_control_characters(march):
    pool = event(ends_at=None, title="Quiz\x07", description="One\x0bTwo\x1b[0m\rThree")
    content = calendar_of(pool, "en")
    (first,) = entries(content)
    assert (first.dtstart.value, first.dtend.value) == (START, START + timedelta(hours=1))
    assert (first.summary.value, first.description.value) == ("Quiz", "One\nTwo[0m\nThree")
    assert all(byte >= 32 for byte in content.replace(b"\r\n", b""))

    march.shift(60)
    (renamed,) = entries(calendar_of(change_pool(pool, ACTOR, title="Pub quiz"), "en"))
    call_off(pool, ACTOR)
    (off,) = entries(calendar_of(fresh(pool), "en"))
    assert [each.sequence.value for each in (first, renamed, off)] == ["0", "1", "2"]
    assert first.uid.value == renamed.uid.value == off.uid.value
    assert renamed.dtstamp.value > first.dtstamp.value and off.status.value == "CANCELLED"


def test_after_a_call_off_a_guest_can_have_the_cancelled_file(days, dibs, ann, bob):
    pool = event(capacity=1, waitlist=True)
    dibs.say(ann, "/claim meetup"), dibs.say(bob, "/claim meetup")
    call_off(pool, ACTOR)
    dibs.drain()
    data = buttons(ann.messages[-1])["Remove from calendar"]
    assert not buttons(bob.messages[-1])
    dibs.press(bob, data, bob.messages[-1])
    dibs.press(ann, data, ann.messages[-1])
    assert len(dibs.telegram.calls_to("sendDocument")) == 1
    (entry,) = entries(dibs.telegram.document_in(ann.messages[-1]))
    assert entry.status.value == "CANCELLED"


def test_the_feed_of_a_series_follows_moves_skips_and_a_call_off(march):
    first = weekly("FREQ=WEEKLY;COUNT=6")

    def shown():
        found = entries(feed(Series.objects.get(), "en"))
        assert len({each.uid.value for each in found}) == len(found)
        return {
            f"{e.dtstart.value.astimezone(BERLIN):%m-%d %H}": (e.status.value, e.uid.value)
            for e in found
        }

    before = shown()
    assert list(before) == [
        f"{d} 19" for d in ["03-23", "03-30", "04-06", "04-13", "04-20", "04-27"]
    ]
    change_pool(first, ACTOR, starts_at=berlin("03-24 20:00"))
    run("series", "meetup", "--skip", "2027-04-13")
    call_off(find_pool("meetup-2027-03-30"), ACTOR)
    after = shown()
    assert list(after) == ["03-24 20", "03-30 19", "04-06 19", "04-20 19", "04-27 19"]
    assert after["03-24 20"] == before["03-23 19"]
    assert after["03-30 19"] == ("CANCELLED", before["03-30 19"][1])
    change_pool(first, ACTOR, personal_only=True)
    assert "03-24 20" not in shown()


def test_with_a_public_page_the_button_links_to_the_dates_own_calendar(days, dibs, ann, settings):
    settings.PUBLIC_URL = "https://dibs.example.org"
    weekly(), event("private", listed=False)

    def button(slug):
        rows = dibs.say(ann, f"/claim {slug}")[0]["reply_markup"]["inline_keyboard"]
        return next(each for row in rows for each in row if each["text"] == "Add to calendar")

    url = "https://dibs.example.org/p/meetup-2027-03-23/calendar.ics?lang=en"
    assert button("meetup")["url"] == url
    assert button("private")["callback_data"].startswith("calendar:")
