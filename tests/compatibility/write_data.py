"""Has a release stop in the middle of its work, and prints `release_N.json`:

    cd CHECKOUT_OF_THE_RELEASE
    PYTHONPATH=. python -P PATH/TO/write_data.py PATH/TO/play_N.py

Every import is the release's own. `test_release_N.py` says what must become of each person.
"""

import json
import os
import re
import runpy
import sys
from base64 import b64encode
from datetime import UTC, datetime, timedelta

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
from bot.outbox import pacing
from bot.sandbox import Sandbox
from tests.support.driver import Driver

OURS = ("pools", "bot", "config")


def chats_of(telegram, chats):
    sent = [message for chat in chats for message in telegram.messages(chat)]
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
            rows = model._base_manager.order_by("pk").values_list(*columns)
            if rows and not model._meta.proxy:
                yield model._meta.label, [columns, *rows]


def as_text(value):
    return b64encode(value).decode() if isinstance(value, bytes) else str(value)


def as_lines(value):
    if not isinstance(value, list):
        return json.dumps(value, default=str)
    items = (json.dumps(each, default=as_text, separators=(",", ":")) for each in value)
    return "[\n" + ",\n".join(items) + "\n]"


def main():
    setup_test_environment()
    call_command("migrate", verbosity=0)
    pacing.PRIVATE_GAP = pacing.GROUP_GAP = timedelta()
    with time_machine.travel(datetime(2026, 12, 1, tzinfo=UTC)) as clock, Sandbox() as telegram:
        settings.SECRET_KEY = "the secret key under which the release signed its invoices"
        settings.TELEGRAM_API_URL, settings.TELEGRAM_SEND_RATE = telegram.url, 100_000
        dibs = Driver(telegram)
        webhook.shared_intake = lambda: dibs.intake
        script = runpy.run_path(sys.argv[1])
        data = (
            script["play"](dibs, telegram, clock)
            | chats_of(telegram, script["CHATS"])
            | dict(tables())
        )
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
