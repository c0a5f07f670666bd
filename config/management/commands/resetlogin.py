import secrets
from argparse import ArgumentParser
from typing import Any

from django.contrib.admin.models import CHANGE, LogEntry
from django.contrib.auth.models import User
from django.core.management import CommandError
from django.db import transaction

from config.console.recovery import reset_login
from pools.kit import commands


class Command(commands.Command):
    help = "After a lost phone: remove an account's second factor, and log it out everywhere."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument(
            "--new-password", action="store_true", help="also make one up, and print it last"
        )

    def handle(self, *, username: str, new_password: bool, **options: Any) -> None:
        account = User.objects.filter(username=username)
        if not (user := account.first()):
            names = User.objects.order_by("username").values_list("username", flat=True)[:20]
            raise CommandError(
                f"No account is named {username}. There are: {', '.join(names) or 'none'}."
            )
        password = secrets.token_urlsafe(12)
        with transaction.atomic():
            said = reset_login(user)
            if new_password:
                user.set_password(password)
                user.save(update_fields=["password"])
            LogEntry.objects.log_actions(
                user.pk, account, CHANGE, f"By the resetlogin command. {said}"
            )
        self.stdout.write(said)
        if new_password:
            self.stdout.write(f"The new password is shown only this once:\n{password}")
