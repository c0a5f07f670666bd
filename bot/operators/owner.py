"""Linking the account that DIBS_OWNER names. Each value of the setting links one account, once.

So a username that later passes to somebody else gives them nothing. A new value is a new start,
which is the way back in for an owner who has lost their account.
"""

import hashlib
from itertools import count

from django.conf import settings
from django.contrib.auth.models import User

from bot.operators import access, linking, notices
from bot.operators.models import Owner, Preferences
from bot.requests import Request
from pools.models import Holder

Topic = Preferences.Topic
LOGIN = "owner"
# These are rare enough to be welcome.
FIRST_TOPICS = [Topic.APPLICATION, Topic.SOLD_OUT, Topic.RESULT]


def link_if_named(request: Request, holder: Holder) -> User | None:
    """The login, if this very request has linked its sender's account to it."""
    names = {str(request.user.id), request.user.username.lower()} - {""}
    if settings.DIBS_OWNER not in names or request.is_press or not request.is_private:
        return None
    owner, _ = Owner.objects.select_for_update(no_key=True).get_or_create(pk=1)
    digest = hashlib.sha256(settings.DIBS_OWNER.encode()).hexdigest()
    # An id never passes to anybody else, so it may be named again after another value.
    if digest in (owner.used[-1:] if settings.DIBS_OWNER.isdecimal() else owner.used):
        return None
    owner.used.append(digest)
    user = _taken_back(owner.user) or (None if access.operator_of(holder) else _new_login())
    if user:
        owner.user = user
        linking.link(user, holder)
    owner.save()
    return user


def _taken_back(user: User | None) -> User | None:
    """A login that has been given a password is somebody's own, and is not handed on."""
    if not user or not user.is_active or user.has_usable_password():
        return None
    # A new hash ends the sessions of the earlier owner.
    user.set_unusable_password()
    user.save(update_fields=["password"])
    return user


def _new_login() -> User:
    names = (f"{LOGIN}{number if number > 1 else ''}" for number in count(1))
    name = next(name for name in names if not User.objects.filter(username=name).exists())
    user = User.objects.create_superuser(name)
    notices.choose(user, FIRST_TOPICS)
    return user
