"""Linking a Telegram account to a login, by an invitation that works once."""

import hashlib
import re
import secrets
from datetime import timedelta

from django.contrib.admin.models import CHANGE, LogEntry
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from bot.operators.models import OperatorLink
from pools.errors import Refused
from pools.models import Holder

INVITATION_LASTS = timedelta(minutes=10)
# Longer than any slug, so that no pool's link can be taken for one.
_CODE = re.compile(r"operator_[0-9a-f]{48}")


def is_invitation(payload: str) -> bool:
    return bool(_CODE.fullmatch(payload))


@transaction.atomic
def invite(user: User) -> str:
    """The payload of a start link. It ends the login's link, and any earlier invitation."""
    code = f"operator_{secrets.token_hex(24)}"
    fresh = {"code_digest": _digest(code), "invited_at": timezone.now()}
    _start_afresh(user, **fresh)
    return code


def link(user: User, holder: Holder) -> None:
    """Link a locked holder without an invitation."""
    OperatorLink.objects.filter(holder=holder).delete()
    _start_afresh(user, holder=holder, invited_at=timezone.now(), linked_at=timezone.now())
    _note(user, f"Linked the Telegram account {holder.key}.")


def _start_afresh(user: User, **fields: object) -> None:
    OperatorLink.objects.filter(user=user).delete()
    password = _digest(user.password)
    OperatorLink.objects.create(user=user, password_digest=password, may_log_in=True, **fields)


def take_up(code: str, holder: Holder) -> User | None:
    """For a locked holder, who thereby leaves any other login."""
    invited = OperatorLink.objects.filter(code_digest=_digest(code))
    link = invited.select_for_update(no_key=True).first()
    now = timezone.now()
    if not link or not is_current(link) or link.invited_at < now - INVITATION_LASTS:
        return None
    OperatorLink.objects.filter(holder=holder).delete()
    invited.update(holder=holder, linked_at=now, code_digest="")
    _note(link.user, f"Linked the Telegram account {holder.key}.")
    return link.user


def revoke(code: str) -> None:
    OperatorLink.objects.filter(code_digest=_digest(code)).delete()


def unlink(user: User) -> bool:
    """An invitation ends too. Whether an account was linked."""
    links = OperatorLink.objects.filter(user=user)
    was_linked = links.exclude(holder=None).exists()
    links.delete()
    return was_linked


def unlink_own(user: User) -> None:
    if not user.has_usable_password():
        raise Refused("Your login has no password, so this is your only way in. Set one first.")
    if unlink(user):
        _note(user, "Unlinked the Telegram account.")


def link_of(user: User) -> OperatorLink | None:
    links = OperatorLink.objects.filter(user=user).exclude(holder=None)
    link = links.select_related("user", "holder").first()
    return link if link and is_current(link) else None


def allow_login(user: User, allowed: bool) -> None:
    if not (allowed or user.has_usable_password()):
        raise Refused("Your login has no password, so /login is your only way in. Set one first.")
    OperatorLink.objects.filter(user=user).update(may_log_in=allowed, login_nonce="")
    _note(user, "Allowed /login." if allowed else "Switched /login off.")


def is_current(link: OperatorLink) -> bool:
    """Whoever had taken the login over must not keep it through a link of theirs."""
    return link.password_digest == _digest(link.user.password)


def _note(user: User, text: str) -> None:
    LogEntry.objects.log_actions(user.pk, User.objects.filter(pk=user.pk), CHANGE, text)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
