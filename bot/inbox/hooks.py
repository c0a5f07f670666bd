"""Lets any process tell from the stored updates whether a crowd is arriving."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from datetime import timedelta

from django.utils import timezone

from bot.chat import menu
from bot.claims.links import pools_by_slug
from bot.claims.notices import catch_up
from bot.gates.membership import Checker, Membership
from bot.inbox import plugins
from bot.models import Contact, SeenUpdate
from bot.requests import Request
from pools.kit import rush
from pools.models import Holder


def are_arriving(updates: int) -> bool:
    """Whether at least so many were stored in the last second."""
    now = timezone.now()
    # Asking in the index's order keeps the planner from reading the whole table.
    newest = SeenUpdate.objects.filter(received_at__lte=now).order_by("-received_at")
    times = newest.values_list("received_at", flat=True)[updates - 1 : updates]
    return any(now - at < timedelta(seconds=1) for at in times)


rush.METERS.append(are_arriving)


class Gatekeeper(Checker):
    def ask(self, chats: Sequence[str], request: Request, then: Callable[[], object]) -> None:
        def found(check: Future[Membership]) -> None:
            check.result().note_in(request)
            then()

        self.check(chats, request.user.id).add_done_callback(found)

    def write_down(self) -> None:
        self.findings.write_down()


def _restore_menus(contacts: list[Contact], holders: list[Holder]) -> None:
    chose_a_language = {holder.pk for holder in holders if holder.language}
    menu.update_chats(each.chat_id for each in contacts if each.pk in chose_a_language)


plugins.new_membership_checker = Gatekeeper
plugins.find_pools = pools_by_slug
plugins.when_reachable_again["claims"] = lambda contacts, holders: catch_up(contacts)
plugins.when_reachable_again["menu"] = _restore_menus
