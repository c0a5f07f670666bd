from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet

from pools import scope
from pools.door import staff
from pools.errors import Refused
from pools.kit import commands
from pools.lineups.changing import find_needed
from pools.models import Pool


class Command(commands.Command):
    help = "List or change the logins of the Door role that work at a pool's or a lineup's door."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--add", action="append", default=[], metavar="LOGIN")
        parser.add_argument("--remove", action="append", default=[], metavar="LOGIN")
        scope.add_later_option(parser)

    def handle(self, *, slug: str, add: list[str], remove: list[str], **options: Any) -> None:
        door = find_needed(slug)
        joining = _named(add, staff.candidates(), "active staff login with the Door role")
        leaving = _named(remove, User.objects.all(), "login")
        if joining or leaving:
            staff.change_doorkeepers(door, commands.ACTOR, joining, leaving)
        if isinstance(door, Pool) and (joining or leaving or options["later"]):
            for note in scope.apply(door, "doorkeepers", commands.ACTOR, later=options["later"]):
                self.stderr.write(note)
        for user in staff.doorkeepers_of(door):
            self.stdout.write(user.username)


def _named(logins: list[str], among: QuerySet[User], what: str) -> list[User]:
    users = list(among.filter(username__in=logins))
    if unknown := sorted(set(logins) - {user.username for user in users}):
        raise Refused(f"There is no {what} named {', '.join(unknown)}.")
    return users
