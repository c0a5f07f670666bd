"""Loading what `write_data.py` had a release write: its rows, and Telegram's."""

import json
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path

import time_machine
from django.apps import apps
from django.contrib.contenttypes.models import ContentType
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor

from bot.sandbox.store import Past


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


class Release:
    def __init__(self, number):
        self.data = json.loads(Path(__file__).with_name(f"release_{number}.json").read_text())
        self.stopped_at = datetime.fromisoformat(self.data["stopped_at"])
        self.channel = self.data["messages"][0]["chat"]["id"]
        self.tables = {label: rows for label, rows in self.data.items() if "." in label}

    def rows(self, model):
        columns, *rows = self.tables[model._meta.label]
        fields = [model._meta.get_field(column) for column in columns]
        return [
            {
                field.attname: field.to_python(value)
                for field, value in zip(fields, row, strict=True)
            }
            for row in rows
        ]

    def messages(self, chat):
        """As the release left them."""
        return [message for message in self.data["messages"] if message["chat"]["id"] == chat]

    @contextmanager
    def upgraded(self, postgres, folder):
        """Connects to a new database that had the release's schema and rows, and is migrated."""
        name = (
            postgres.create_database().rpartition("/")[2] if postgres else folder / "dibs.sqlite3"
        )
        with connected_to(name):
            with time_machine.travel(self.stopped_at):
                self._load_rows()
                call_command("migrate", verbosity=0)
            yield

    def _load_rows(self):
        last_of_each_app = dict(self.data["migrations"])
        state = MigrationExecutor(connection).migrate(list(last_of_each_app.items()))
        models = [state.apps.get_model(label) for label in self.tables]
        with transaction.atomic(), connection.cursor() as cursor:
            for model in models:
                model._base_manager.bulk_create(model(**row) for row in self.rows(model))
            for statement in connection.ops.sequence_reset_sql(no_style(), models):
                cursor.execute(statement)

    def assert_unchanged(self, label):
        model = apps.get_model(label)
        released = self.rows(model)
        old = model._base_manager.filter(pk__in=[row[model._meta.pk.attname] for row in released])
        assert list(old.order_by("pk").values(*released[0])) == released

    def restart(self, telegram, settings, clock):
        """Five minutes on, with the old messages, invoices and charges in a new sandbox."""
        settings.SECRET_KEY = self.data["secret_key"]
        clock.move_to(self.stopped_at + timedelta(minutes=5))
        world, messages = telegram._world, json.loads(json.dumps(self.data["messages"]))
        people = {message["chat"]["id"]: "" for message in messages if message["chat"]["id"] > 0}
        charges = [(*charge, False) for charge in self.data["charges"]]
        # People's own messages have ids too.
        last_id = max(update["message"]["message_id"] for update in self.data["handled_updates"])
        Past(people, charges, last_id).bring_into(world)
        telegram.add_chat(self.channel)
        for message in messages:
            chat = world.chats.known(message["chat"]["id"])
            chat.messages[message["message_id"]] = chat.from_bot[message["message_id"]] = message
            if "invoice" in message:
                world.stars.add_invoice(message, dict(self.data["invoices"])[chat.id])
