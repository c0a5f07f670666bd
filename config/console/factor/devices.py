"""An account's authenticator and backup codes, as django-otp stores and checks them."""

import math
import unicodedata
from dataclasses import dataclass

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.crypto import get_random_string
from django.utils.timesince import timeuntil
from django_otp.oath import TOTP
from django_otp.plugins.otp_static.models import StaticDevice, StaticToken
from django_otp.plugins.otp_totp.models import TOTPDevice

from pools.errors import Refused

DIGITS = 6
BACKUP_CODES = 10
BACKUP_LENGTH = 10
# No two look alike on paper.
BACKUP_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"


@dataclass(frozen=True)
class Passed:
    authenticator: TOTPDevice
    by_backup_code: bool
    # Since the last right one. Whoever typed them had the password.
    wrong_codes: int


def authenticators() -> QuerySet[TOTPDevice]:
    return TOTPDevice.objects.filter(confirmed=True)  # type: ignore[no-any-return]


def authenticator_of(user: User) -> TOTPDevice | None:
    return authenticators().filter(user=user).first()


def backup_codes_of(user: User) -> list[str]:
    tokens = StaticToken.objects.filter(device__user=user).order_by("pk")
    return list(tokens.values_list("token", flat=True))


@transaction.atomic
def enrol(user: User, key: str, typed: str, *, replacing: TOTPDevice | None) -> TOTPDevice:
    """Make `key` the account's only authenticator, if `typed` shows that an app has it."""
    _lock(user)
    if authenticator_of(user) != replacing:
        raise Refused("The second factor was changed in another window. Reload this page.")
    clock, code = TOTP(bytes.fromhex(key)), _plain(typed)
    if not (_is_from_an_app(code) and clock.verify(int(code), tolerance=1)):
        raise Refused(
            "That is not the code for this QR code. Type the six digits that the app shows now, "
            "and check that the phone's clock is right."
        )
    remove(user)
    renew_backup_codes(user)
    return TOTPDevice.objects.create(user=user, name="app", key=key, last_t=clock.t())


@transaction.atomic
def renew_backup_codes(user: User) -> None:
    _lock(user)
    StaticDevice.objects.filter(user=user).delete()
    sheet = StaticDevice.objects.create(user=user, name="backup codes")
    StaticToken.objects.bulk_create(
        StaticToken(device=sheet, token=get_random_string(BACKUP_LENGTH, BACKUP_LETTERS))
        for _ in range(BACKUP_CODES)
    )


@transaction.atomic
def remove(user: User) -> bool:
    """False if the account had no second factor."""
    _lock(user)
    StaticDevice.objects.filter(user=user).delete()
    return bool(TOTPDevice.objects.filter(user=user).delete()[0])


def check(user: User, typed: str) -> Passed:
    """Each code passes once, and each wrong one doubles the wait before the next try."""
    code = _plain(typed)
    from_app = _is_from_an_app(code)
    if not from_app and len(code) != BACKUP_LENGTH:
        raise Refused("Type the six digits from your app, or a backup code of ten characters.")
    with transaction.atomic():
        _lock(user)
        app, sheet = authenticator_of(user), StaticDevice.objects.filter(user=user).first()
        if app and (device := app if from_app else sheet):
            _refuse_while_throttled(device)
            both = [each for each in (app, sheet) if each]
            wrong_codes = sum(each.throttling_failure_count for each in both)
            if device.verify_token(code):
                for each in both:
                    each.throttle_reset()
                return Passed(app, not from_app, wrong_codes)
    # After the commit, which counts the failure.
    raise Refused(
        "That code is wrong, or has been used. Wait for the app's next one."
        if from_app
        else "That backup code is wrong, or has been used."
    )


def _refuse_while_throttled(device: TOTPDevice | StaticDevice) -> None:
    allowed, why = device.verify_is_allowed()
    if not allowed:
        seconds = math.ceil((why["locked_until"] - timezone.now()).total_seconds())
        wait = f"{seconds} s" if seconds < 120 else timeuntil(why["locked_until"])
        raise Refused(f"After a wrong code there is a pause. Try again in {wait}.")


def _lock(user: User) -> None:
    list(User.objects.filter(pk=user.pk).select_for_update(no_key=True))


def _plain(typed: str) -> str:
    """Without the gaps that apps and the backup codes' page put in."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", typed))).lower()


def _is_from_an_app(code: str) -> bool:
    return len(code) == DIGITS and code.isdecimal()
