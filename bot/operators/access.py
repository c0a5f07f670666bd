"""Who is an operator in the chat, and what they may do. For anybody else their routes do not exist.

The login and its permissions are read for each request, so a change of role counts at once.
"""

from collections.abc import Callable

from django.conf import settings
from django.contrib.admin.models import CHANGE, LogEntry
from django.contrib.auth.models import User
from django.db.models import Model
from django.urls import reverse

from bot.operators import linking
from bot.operators.models import OperatorLink
from bot.turns import Response, Turn
from pools import masking
from pools.models import Holder

# The permissions that each deed needs. They are the ones that it needs in the admin.
PERMISSIONS = {
    "counts": ["pools.view_pool"],
    **{
        deed: ["pools.view_pool", "pools.view_claim"] for deed in ("guests", "applicants", "payers")
    },
    **{deed: ["pools.change_pool"] for deed in ("pause", "resume", "draw", "capacity")},
    **{deed: ["pools.change_claim"] for deed in ("approve", "decline", "paid")},
    "tell": ["bot.add_broadcast", "bot.change_broadcast"],
    "new": ["pools.add_pool", "pools.change_pool"],
    "listen": ["pools.view_holder", "bot.view_remark"],
    "answer": ["pools.view_holder", "bot.add_remark"],
    "login": [],
}

Act = Callable[[Turn, User], Response]


def may(user: User, deed: str) -> bool:
    # In the admin, too, whoever may change a pool may see it.
    changes = deed == "counts" and user.has_perm("pools.change_pool")
    # The chat shows every pool, which a login that is limited to some must not see.
    is_admitted = user.is_active and user.is_staff and not hasattr(user, "access")
    return is_admitted and (changes or user.has_perms(PERMISSIONS[deed]))


def link_of(holder: Holder) -> OperatorLink | None:
    """It may have been ended by a new password since."""
    return OperatorLink.objects.filter(holder=holder).select_related("user__access").first()


def operator_of(holder: Holder) -> User | None:
    link = link_of(holder)
    return link.user if link and linking.is_current(link) else None


def actor_of(user: User) -> str:
    return f"admin:{user.get_username()} via Telegram"


def note(user: User, row: Model, text: str, flag: int = CHANGE) -> None:
    """Add to the row's history in the admin."""
    LogEntry.objects.log_actions(user.pk, type(row)._default_manager.filter(pk=row.pk), flag, text)


def masked(text: str, writer: Holder, reader: User) -> str:
    """A person may have pasted their code, which not every operator may see."""
    if reader.has_perm("pools.reveal_code"):
        return text
    return masking.hide(text, masking.codes_of([writer.key])[writer.key])


def admin_url(name: str, *args: object) -> str:
    origin = settings.PUBLIC_URL or f"http://127.0.0.1:{settings.PORT}"
    return origin + reverse(f"admin:{name}", args=args)
