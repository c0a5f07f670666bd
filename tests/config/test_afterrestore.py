from contextlib import contextmanager
from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.db import transaction
from django.utils import timezone
from django_otp.plugins.otp_static.models import StaticDevice, StaticToken

from bot.broadcasts import running
from bot.broadcasts.models import Broadcast
from bot.models import Attempt, Message, Pace
from bot.outbox import pacing
from bot.posts.publishing import announce
from config.deployment import readiness
from config.deployment.agreement import join_deployment
from config.models import RestoreStep
from pools.audit import audit
from pools.lifecycle import change_pool, create_pool
from pools.models import Claim, Code, Event, Payment, Pool
from pools.operating import release

CHANNEL = -1001000000007


@contextmanager
def forgotten():
    """What happens in here has happened at Telegram, and is not in the backup."""
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def afterrestore():
    call_command("afterrestore", stdout=(output := StringIO()))
    return output.getvalue()


def resume():
    pacing.resume_sending()
    for pool in Pool.objects.all():
        change_pool(pool, "command", paused=False)


def buy(dibs, person, slug):
    dibs.say(person, f"/claim {slug}")
    invoice = next(message for message in reversed(person.messages) if "invoice" in message)
    dibs.post(person.checkout(invoice, deliver=False))
    dibs.post(person.charge(invoice, deliver=False))
    dibs.drain()


def later(**delta):
    return timezone.now() + timedelta(**delta)


def test_nothing_that_went_out_after_the_backup_goes_out_again(dibs, telegram, time_machine):
    time_machine.move_to(timezone.now())
    telegram.add_chat(CHANNEL)
    create_pool("keys", "command", codes=["A-1", "A-2", "A-3"])
    soon = create_pool("soon", "command", capacity=1, opens_at=later(minutes=1))
    announce(soon, CHANNEL, "command", at_opening=True)
    dibs.post(telegram.person(1).say("/claim keys", deliver=False))
    assert len(pacing.lease(1)) == 1
    dibs.post(telegram.person(2).say("/claim keys", deliver=False))
    running.start(running.save_draft("news", "Hello", "command"))
    time_machine.shift(timedelta(minutes=1))
    with forgotten():
        dibs.drain()
    sent = len(telegram.calls_to("sendMessage"))
    assert len(telegram.messages(CHANNEL)) == 1 and len(telegram.messages(2)) >= 2

    report = afterrestore()
    assert "Paused pools: keys, soon." in report
    assert "Warning: the 1 unused code of keys may have been given out" in report
    assert "The broadcast news is paused" in report
    assert f"The post of soon in {CHANNEL} will not be made" in report
    assert "A-3" not in report
    assert RestoreStep.objects.filter(text__startswith="The post of soon").exists()
    assert Pace.current().paused_by and not Pool.objects.filter(paused=False).exists()
    assert {message.state for message in Message.objects.all()} == {"unknown"}
    assert Attempt.objects.get().result == "unknown"
    assert Broadcast.objects.get().state == "paused"

    resume()
    time_machine.shift(timedelta(hours=1))
    dibs.drain()
    assert len(telegram.calls_to("sendMessage")) == sent
    assert audit() == []


def test_refunds_and_edits_are_still_made(dibs, telegram, time_machine):
    time_machine.move_to(timezone.now())
    telegram.add_chat(CHANNEL)
    pool = create_pool("paid", "command", capacity=2, price_stars=5)
    announce(pool, CHANNEL, "command")
    for number in (1, 2):
        buy(dibs, telegram.person(number), "paid")
    first, second = Claim.objects.all()
    release(first, "command", "released")
    time_machine.shift(timedelta(minutes=1))
    dibs.sweep()
    pacing.lease(10)
    release(second, "command", "released")
    repeatable = Message.objects.filter(kind__in=Message.REPEATABLE, settled_at=None)
    assert {message.state for message in repeatable} == {"queued", "sending"}

    afterrestore()
    assert sorted(repeatable.values_list("kind", "state")) == [
        ("edit", "queued"),
        ("refund", "queued"),
        ("refund", "queued"),
    ]
    assert {payment.state for payment in Payment.objects.all()} == {"refund_owed"}
    resume()
    dibs.drain()
    assert telegram.balance == 0
    assert {payment.state for payment in Payment.objects.all()} == {"refunded"}


@pytest.mark.parametrize("closed", [False, True])
def test_forgotten_sales_stand_and_a_second_run_changes_nothing(
    dibs, telegram, time_machine, closed
):
    time_machine.move_to(timezone.now())
    closes_at = later(minutes=30) if closed else None
    create_pool("paid", "command", codes=["A", "B"], price_stars=5, closes_at=closes_at)
    holding, newcomer = telegram.person(1), telegram.person(2)
    dibs.say(holding, "/claim paid")
    with forgotten():
        buy(dibs, holding, "paid")
        buy(dibs, newcomer, "paid")
    time_machine.shift(timedelta(hours=1))

    assert "Applied 2 missing payments" in afterrestore()
    assert [payment.state for payment in Payment.objects.all()] == ["kept", "kept"]
    assert [claim.state for claim in Claim.objects.all()] == ["granted", "granted"]
    assert not Message.objects.filter(state__in=Message.PENDING).exists()
    assert audit() == []

    def rows():
        models = (RestoreStep, Pool, Claim, Code, Event, Payment, Message, Pace)
        return [list(model.objects.order_by("pk").values()) for model in models]

    before = rows()
    assert "Applied 0 missing payments" in afterrestore()
    assert rows() == before


def test_an_overdue_offer_is_not_handed_on(dibs, telegram, time_machine):
    time_machine.move_to(timezone.now())
    create_pool("seats", "command", capacity=1, waitlist=True, offer_seconds=60)
    for number in (1, 2, 3):
        dibs.say(telegram.person(number), "/claim seats")
    dibs.say(telegram.person(1), "/cancel seats")
    time_machine.shift(timedelta(hours=1))
    afterrestore()
    dibs.sweep()
    states = Claim.objects.order_by("pk").values_list("state", flat=True)
    assert list(states) == ["released", "offered", "waiting"]


@pytest.mark.parametrize("cause", ["getStarTransactions failed", "disagree on SECRET_KEY"])
def test_it_is_safe_even_if_payments_cannot_be_reconciled(dibs, telegram, settings, cause):
    join_deployment()
    readiness.mark_as_backup()
    create_pool("keys", "command", codes=["A", "B"])
    dibs.post(telegram.person(1).say("/claim keys", deliver=False))
    if "SECRET_KEY" in cause:
        settings.SECRET_KEY = "another"
    else:
        telegram.refuse_connections()

    with pytest.raises(CommandError, match=f"run `dibs afterrestore` again.*{cause}"):
        call_command("afterrestore", stdout=(output := StringIO()))
    assert "of keys may have been given out" in output.getvalue()
    assert readiness.is_backup()
    assert Pool.objects.get().paused and Pace.current().paused_by
    assert {message.state for message in Message.objects.all()} == {"unknown"}


def test_a_new_secret_key_does_not_disown_recorded_sales(dibs, telegram, settings):
    create_pool("paid", "command", capacity=2, price_stars=5)
    buy(dibs, telegram.person(1), "paid")
    with forgotten():
        buy(dibs, telegram.person(2), "paid")
    settings.SECRET_KEY = "another"
    assert afterrestore().count("Not invoiced by Dibs") == 1
    states = Payment.objects.order_by("pk").values_list("holder__key", "state")
    assert list(states) == [("tg:1", "kept"), ("tg:2", "foreign")]


def test_logins_and_backup_codes_from_before_the_backup_have_ended(dibs, admin_client, admin_user):
    StaticDevice.objects.create(user=admin_user).token_set.create(token="usedsince")
    assert admin_client.get("/admin/").status_code == 200
    afterrestore()
    assert admin_client.get("/admin/").url.startswith("/admin/login/")
    assert not StaticToken.objects.exists()


def test_the_ids_of_forgotten_claims_and_events_are_not_given_again(dibs, telegram):
    create_pool("seats", "command", capacity=2)
    with forgotten():
        dibs.say(telegram.person(1), "/claim seats")
        lost = {model: model.objects.latest("pk").pk for model in (Claim, Event)}
    afterrestore()
    resume()
    dibs.say(telegram.person(2), "/claim seats")
    # The margin is there because PostgreSQL does not take ids back when it rolls back.
    assert all(model.objects.latest("pk").pk > pk + 1000 for model, pk in lost.items())
    assert not Event.objects.filter(pk=lost[Event]).exists()
