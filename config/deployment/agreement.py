"""All processes of a deployment have the same secrets, or refuse to start.

Otherwise one would sign invoices that another takes for a stranger's, or register a webhook that
another refuses. The bot's token is left out: Telegram itself says when that is wrong.
"""

from collections.abc import Iterable

from django.conf import settings
from django.contrib.auth.hashers import PBKDF2PasswordHasher
from django.core.management import CommandError

from config.models import Fingerprint

SECRETS = ("SECRET_KEY", "TELEGRAM_WEBHOOK_SECRET")
# This slows down somebody who guesses at a backup's secrets, and adds little to a command's time.
ROUNDS = 50_000

_hasher = PBKDF2PasswordHasher()


def join_deployment() -> None:
    """The first process to start sets the secrets. If two race, the primary key picks one."""
    known = set(Fingerprint.objects.values_list("pk", flat=True))
    for name in set(SECRETS) - known:
        Fingerprint.objects.get_or_create(pk=name, defaults={"digest": _digest(name)})
    require_agreement(*SECRETS)
    if settings.SECRET_KEY_FALLBACKS:
        # This process signs with the new key, so one that has only the old must no longer start.
        rotate()


def require_agreement(*names: str) -> None:
    if differing := [name for name in _differing(names) if not is_a_fallback(name)]:
        raise CommandError(
            f"This process and its database disagree on {' and '.join(differing)}. Give every "
            "process the same value, or the same DIBS_DATA_DIR if Dibs generated it. To change "
            "it on purpose, stop all processes and run `dibs rotatesecrets` with the new value."
            + (" Or list the old key in SECRET_KEY_FALLBACKS." if "SECRET_KEY" in differing else "")
        )


def is_a_fallback(name: str) -> bool:
    """Whether this process, whatever its own value, can read what the deployment has signed."""
    earlier = settings.SECRET_KEY_FALLBACKS if name == "SECRET_KEY" else []
    stored = Fingerprint.objects.filter(pk=name)
    return any(_hasher.verify(key, each.digest) for key in earlier for each in stored)


def rotate() -> list[str]:
    """Make this process's secrets the deployment's, and return the names of those that changed."""
    changed = _differing(SECRETS)
    for name in changed:
        Fingerprint.objects.filter(pk=name).update(digest=_digest(name))
    return changed


def _differing(names: Iterable[str]) -> list[str]:
    stored = Fingerprint.objects.filter(pk__in=names).order_by("pk")
    return [f.setting for f in stored if not _hasher.verify(getattr(settings, f.setting), f.digest)]


def _digest(name: str) -> str:
    return _hasher.encode(getattr(settings, name), _hasher.salt(), ROUNDS)
