"""Loading `data.json`, which `write_data.py` had the release write: its rows, and Telegram's."""

import json
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from django.contrib.contenttypes.models import ContentType
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor

from bot.sandbox.store import Past

DATA = json.loads(Path(__file__).with_name("data.json").read_text())
STOPPED_AT = datetime.fromisoformat(DATA["stopped_at"])
CHANNEL = DATA["messages"][0]["chat"]["id"]
TABLES = {label: rows for label, rows in DATA.items() if "." in label}


@contextmanager
def connected_to(name):
    """Points Django's default connection at another database of the same kind."""

    def switch(to):
        connection.close()
        if connection.vendor == "postgresql":
            connection.close_pool()
        connection.settings_dict["NAME"] = to
        ContentType.objects.clear_cache()

    usual = connection.settings_dict["NAME"]
    switch(name)
    try:
        yield
    finally:
        switch(usual)


def released_rows(model):
    columns, *rows = TABLES[model._meta.label]
    fields = [model._meta.get_field(column) for column in columns]
    return [
        {field.attname: field.to_python(value) for field, value in zip(fields, row, strict=True)}
        for row in rows
    ]


def load_rows():
    """Gives an empty database the release's schema and rows."""
    state = MigrationExecutor(connection).migrate(list(map(tuple, DATA["migrations"])))
    models = [state.apps.get_model(label) for label in TABLES]
    with transaction.atomic(), connection.cursor() as cursor:
        for model in models:
            model.objects.bulk_create(model(**row) for row in released_rows(model))
        for statement in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)


def load_chats(telegram):
    """Puts the release's messages, invoices and charges in a new sandbox, under their old ids."""
    world, messages = telegram._world, json.loads(json.dumps(DATA["messages"]))
    people = {message["chat"]["id"]: "" for message in messages if message["chat"]["id"] > 0}
    charges = [(*charge, False) for charge in DATA["charges"]]
    # People's own messages have ids too.
    last_id = max(update["message"]["message_id"] for update in DATA["handled_updates"])
    Past(people, charges, last_id).bring_into(world)
    telegram.add_chat(CHANNEL)
    for message in messages:
        chat = world.chats.known(message["chat"]["id"])
        chat.messages[message["message_id"]] = chat.from_bot[message["message_id"]] = message
        if "invoice" in message:
            world.stars.add_invoice(message, dict(DATA["invoices"])[chat.id])
