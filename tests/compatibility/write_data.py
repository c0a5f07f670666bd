"""Has the release stop in the middle of its work, and prints `data.json`:

    cd CHECKOUT_OF_THE_RELEASE
    PYTHONPATH=. python -P PATH/TO/write_data.py

Every import is the release's own. `test_upgrade.py` says what must become of each person.
"""

import json
import os
import re
from datetime import UTC, datetime, timedelta
from unittest.mock import patch

import django
import time_machine

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

# ruff: noqa: E402
from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.test.utils import setup_test_environment

from bot.inbox import webhook
from bot.outbox import broadcasts, pacing, posts
from bot.sandbox import Cut, Sandbox
from pools import operating
from pools.api import keys
from pools.lifecycle import call_off, create_pool
from pools.models import ApiKey, Claim
from tests.support.driver import Driver, buttons

OURS = ("pools", "bot", "config")
CHANNEL = -1001000000001
PEOPLE = range(1, 18)
ACTOR = "command"


def play(dibs, telegram):
    """Returns what the test needs besides the rows and the chats."""
    person = telegram.person

    def buy(number, slug):
        (invoice,) = dibs.say(person(number), f"/claim {slug}")
        assert dibs.post(person(number).checkout(invoice, deliver=False))["ok"]
        dibs.post(payment := person(number).charge(invoice, deliver=False))
        dibs.drain()
        return payment

    telegram.add_chat(CHANNEL)
    posts.announce(create_pool("keys", ACTOR, codes=["K-1", "K-2", "K-3", "K-4"]), CHANNEL, ACTOR)
    dibs.say(person(1), "/claim keys")
    (post,) = telegram.messages(CHANNEL)
    dibs.press(person(2), *buttons(post).values(), post)

    create_pool("seats", ACTOR, capacity=1, waitlist=True, offer_seconds=3600)
    for number in (3, 4, 5, 6):
        dibs.say(person(number), "/claim seats")
    dibs.say(person(3), "/cancel seats")

    create_pool("gig", ACTOR, capacity=4, price_stars=25, hold_seconds=3600, buyer_may_cancel=True)
    dibs.say(person(7), "/claim gig")
    payment = buy(8, "gig")
    buy(9, "gig")
    dibs.say(person(10), "/claim gig")

    rained_off = create_pool("picnic", ACTOR, capacity=2, price_stars=10)
    buy(11, "picnic")
    dibs.say(person(12), "/claim picnic")

    create_pool("free", ACTOR, capacity=10)
    telegram.fail("sendMessage", Cut(accepted=True))
    dibs.say(person(13), "/claim free")
    for number in (14, 15, 16):
        dibs.say(person(number), "/help")
    dibs.say(person(17), "/stop")
    dibs.expects_failures = True
    with patch("bot.inbox.recording.handle", side_effect=ZeroDivisionError("a bug")):
        dibs.say(person(16), "/claim free")

    # From here on nothing is swept, and what is queued last stays queued.
    broadcasts.CHUNK = 4
    broadcasts.start(news := broadcasts.save_draft("news", "<b>Big</b> news", ACTOR))
    broadcasts.queue_chunk(news)
    while dibs.send_once():
        pass
    dibs.post(person(14).say("/claim free", deliver=False))
    assert len(pacing.lease(10)) == 1
    broadcasts.queue_chunk(news)
    dibs.post(claim := person(15).say("/claim free", deliver=False))
    operating.release(Claim.objects.get(holder__key="tg:9"), ACTOR)
    call_off(rained_off, ACTOR)
    return {"handled_updates": [payment, claim], "api_key": keys.issue(ApiKey(name="shop"))}


def chats_of(telegram):
    sent = [message for chat in (CHANNEL, *PEOPLE) for message in telegram.messages(chat)]
    invoices = [call.params for call in telegram.calls_to("sendInvoice")]
    return {
        "messages": sent,
        "invoices": [[each["chat_id"], each["payload"]] for each in invoices],
        "charges": [
            [each["id"], each["source"]["user"]["id"], each["amount"]]
            for each in telegram.transactions
        ],
    }


def tables():
    """Each table's columns, and then its rows."""
    for app in OURS:
        for model in apps.get_app_config(app).get_models():
            columns = [field.attname for field in model._meta.concrete_fields]
            rows = model.objects.order_by("pk").values_list(*columns)
            if rows and not model._meta.proxy:
                yield model._meta.label, [columns, *rows]


def as_lines(value):
    if not isinstance(value, list):
        return json.dumps(value, default=str)
    items = (json.dumps(each, default=str, separators=(",", ":")) for each in value)
    return "[\n" + ",\n".join(items) + "\n]"


def main():
    setup_test_environment()
    call_command("migrate", verbosity=0)
    pacing.PRIVATE_GAP = pacing.GROUP_GAP = timedelta()
    with time_machine.travel(datetime(2026, 12, 1, tzinfo=UTC)), Sandbox() as telegram:
        settings.SECRET_KEY = "the secret key under which the release signed its invoices"
        settings.TELEGRAM_API_URL, settings.TELEGRAM_SEND_RATE = telegram.url, 100_000
        dibs = Driver(telegram)
        webhook.shared_intake = lambda: dibs.intake
        data = play(dibs, telegram) | chats_of(telegram) | dict(tables())
        applied = MigrationRecorder(connection).applied_migrations()
        data = {
            "stopped_at": datetime.now(UTC),
            "secret_key": settings.SECRET_KEY,
            "migrations": sorted(each for each in applied if each[0] in OURS),
            **data,
        }
    text = ",\n".join(f'"{key}": {as_lines(value)}' for key, value in data.items())
    # The failed update's traceback names folders.
    print("{", re.sub(r'(?<=File \\")[^"]*/', "", text), "}", sep="\n")


if __name__ == "__main__":
    main()
