from datetime import UTC, datetime, timedelta
from io import StringIO
from zoneinfo import ZoneInfo

import pytest
import vobject
from django.core.management import call_command

from pools.audit import audit
from pools.events import dates, series
from pools.events.models import Series
from pools.lifecycle import create_pool, find_pool
from pools.models import Pool
from tests.config.accounts import logged_in
from tests.pools.rig import ACTOR

BERLIN = ZoneInfo("Europe/Berlin")
GROUP = -1001234567890
HOUR, DAY = 3600, 86400


def berlin(text):
    """A time in 2027, such as 03-23 19:00."""
    return datetime.fromisoformat(f"2027-{text}").replace(tzinfo=BERLIN).astimezone(UTC)


START = berlin("03-23 19:00")


def event(slug="meetup", **fields):
    usual = {
        "title": "Meetup",
        "capacity": 2,
        "time_zone": "Europe/Berlin",
        "starts_at": START,
        "ends_at": START + timedelta(hours=2),
        "place": "The <library> & café",
    }
    return create_pool(slug, ACTOR, **usual | fields)


def weekly(rule="FREQ=WEEKLY", **fields):
    return series.repeat(event(**fields), rule, ACTOR)


def starts():
    """Of the dates that are on, on Berlin's clock."""
    on = Pool.objects.filter(called_off_at=None).exclude(series=None).order_by("starts_at")
    return [f"{each.starts_at.astimezone(BERLIN):%m-%d %H:%M}" for each in on]


def coming(most=6):
    """The days of the one series' dates, made or not. One that is skipped is in brackets."""
    listed = dates.listed(Series.objects.get(), most)
    return " ".join(f"({d.day[5:]})" if d.is_skipped else d.day[5:] for d in listed)


def entries(content):
    """Read by another library than the one that wrote them."""
    text = content.decode() if isinstance(content, bytes) else content
    return vobject.readOne(text, validate=True).vevent_list


def run(*words):
    call_command(*words, stdout=(output := StringIO()), stderr=output)
    return output.getvalue()


def texts(messages):
    return [message["text"] for message in messages]


class Calendar:
    """Moves the clock, which runs on by itself, and lets the workers do what is due."""

    def __init__(self, dibs, time_machine):
        self.dibs, self.time_machine = dibs, time_machine

    def jump(self, text):
        self.time_machine.move_to(berlin(text))

    def reach(self, text, *people):
        """Returns what each of them was sent."""
        before = [len(person.messages) for person in people]
        self.jump(text)
        self.dibs.drain()
        return [person.messages[count:] for person, count in zip(people, before, strict=True)]

    def state(self, person, slug="meetup"):
        return find_pool(slug).claims.filter(holder__key=f"tg:{person.id}").latest("pk").state


@pytest.fixture
def march(db, time_machine):
    """Noon in Berlin on 15 March 2027. The test must leave a clean audit."""
    time_machine.move_to(berlin("03-15 12:00"))
    yield time_machine
    assert audit() == []


@pytest.fixture
def days(march, dibs):
    dibs.telegram.add_chat(GROUP, "supergroup", username="gophers")
    return Calendar(dibs, march)


@pytest.fixture
def ann(telegram):
    return telegram.person(1, "Ann")


@pytest.fixture
def bob(telegram):
    return telegram.person(2, "Bob")


@pytest.fixture
def cat(telegram):
    return telegram.person(3, "Cat")


@pytest.fixture
def reach(march):
    def reach(text):
        march.move_to(berlin(text))
        dates.make_due_dates()

    return reach


@pytest.fixture
def ada(march):
    return logged_in("ada", "Operator")
