"""Letting an operator back in who has lost their phone, and shutting out whoever has it now."""

from axes.utils import reset as lift_lockouts
from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.db import transaction
from django.utils import timezone

from bot.operators import linking
from config.console.factor import devices


@transaction.atomic
def reset_login(user: User) -> str:
    """Returns what was done, in sentences."""
    had_factor = devices.remove(user)
    live = Session.objects.filter(expire_date__gt=timezone.now())
    theirs = [each.pk for each in live if each.get_decoded().get(SESSION_KEY) == str(user.pk)]
    Session.objects.filter(pk__in=theirs).delete()
    lift_lockouts(username=user.get_username())
    said = [
        f"The second factor of {user} is removed."
        if had_factor
        else f"{user} had no second factor.",
        "They are logged out everywhere.",
    ]
    if linking.unlink(user):
        said.append("Their Telegram account is unlinked.")
    if not user.is_active:
        said.append("The account is closed, and stays so.")
    elif settings.REQUIRE_2FA:
        said.append("Their next login sets up a new second factor.")
    else:
        said.append("The password alone logs in, until they set up a new second factor.")
    return " ".join(said)
