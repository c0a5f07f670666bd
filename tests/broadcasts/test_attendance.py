"""Broadcasts to those who came to an event, and to those who did not."""

import io
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from bot.broadcasts import running
from bot.broadcasts.models import Broadcast
from bot.models import Contact, Message
from pools.door.checkins import check_in
from pools.lifecycle import create_pool
from pools.models import Claim, Holder
from tests.bot.admin.conftest import ann as ann
from tests.broadcasts.test_admin import readers, start, write
from tests.config.accounts import read

CAME, ABSENT, CANCELLED, STRANGER = 7, 8, 9, 10


@pytest.fixture
def party(db, time_machine):
    time_machine.move_to(now := timezone.now())
    times = {"starts_at": now + timedelta(hours=1), "ends_at": now + timedelta(hours=3)}
    return create_pool("party", "test", capacity=9, **times)


@pytest.fixture
def people(dibs, party):
    people = [dibs.telegram.person(n) for n in (CAME, ABSENT, CANCELLED, STRANGER)]
    for person in people:
        dibs.say(person, "/start" if person.id == STRANGER else "/start party")
    dibs.say(people[2], "/cancel party")
    return people


def let_in(user_id):
    check_in(Claim.objects.get(holder__key=f"tg:{user_id}"), "test")


def broadcast(*flags):
    call_command("broadcast", "--key=news", "--text=News", *flags, stdout=(out := io.StringIO()))
    return out.getvalue()


def test_thanks_go_to_those_who_came(dibs, people):
    let_in(CAME)
    assert "Queued for 1 recipient." in broadcast("--pool=party", "--audience=came")
    assert readers(dibs, people) == [CAME]


def test_one_for_those_who_did_not_come_waits_for_the_end(ann, dibs, party, people, time_machine):
    draft = write(ann, pool=party.pk, audience="absent")
    question = read(ann, f"{draft}do/start/")
    assert "who did not come" in question and "when the event is over" in question
    assert start(ann, draft) == "It is scheduled."
    let_in(CAME)
    assert readers(dibs, people) == []
    time_machine.move_to(party.ends_at)
    assert readers(dibs, people) == [ABSENT]


def test_someone_who_is_marked_as_come_while_their_copy_waits_gets_none(
    dibs, party, people, time_machine
):
    let_in(CAME)
    time_machine.move_to(party.ends_at)
    assert "Queued for 1 recipient." in broadcast("--pool=party", "--audience=absent")
    let_in(ABSENT)
    assert readers(dibs, people) == []


def test_where_nobody_kept_the_door_nobody_is_told_that_they_were_missed(
    dibs, party, people, time_machine
):
    time_machine.move_to(party.ends_at)
    assert "cannot tell who came" in broadcast("--pool=party", "--audience=absent")
    assert readers(dibs, people) == []


@pytest.mark.parametrize("flags", [(), ("--pool=keys",)])
def test_it_needs_an_event(db, flags):
    create_pool("keys", "test", capacity=1)
    with pytest.raises(CommandError, match="name the event's pool"):
        broadcast("--audience=came", *flags)


@pytest.mark.both
def test_thousands_are_queued_in_their_languages_and_cancelled(dibs):
    holders = Holder.objects.bulk_create(
        Holder(key=f"tg:{n}", language="de") for n in range(1, 2101)
    )
    Contact.objects.bulk_create(
        Contact(holder=holder, chat_id=n, subscribed=True) for n, holder in enumerate(holders, 1)
    )
    assert "Queued for 2,100" in broadcast("--translated-text", "de", "Neu")
    assert Message.objects.filter(params__version="de").count() == 2100
    running.cancel(Broadcast.objects.get())
    running.advance_all()
    assert Broadcast.objects.get().totals["cancelled"] == 2100
