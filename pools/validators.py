import ipaddress
import re
from zoneinfo import ZoneInfo

from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator

PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
PLACEHOLDERS = ("name", "title", "code")
MAX_REMINDERS = 5
LONGEST_LEAD = 30 * 24 * 3600

_LINK = re.compile(
    r"(?P<scheme>[a-z][a-z0-9+.-]*)://(?:(?P<login>[^/?#]*)@)?"
    r"(?P<host>\[[^/?#]*\]|[^/?#:]*)(?::(?P<port>[^/?#]*))?(?:[/?#].*)?",
    re.ASCII | re.IGNORECASE,
)
_HOST_OR_LOGIN = re.compile(r"(?:[A-Za-z0-9._!$,~*'();&+=:-]|%[0-9A-Fa-f]{2}|[^\x00-\x7f])*")
_APP_HOSTS = {"tg": r"[\w-]+", "ton": r"[\w-]+", "tonsite": r"[\w-][\w.-]*"}

validate_slug = RegexValidator(r"\A[a-z0-9_-]+\Z", "Use only a-z, 0-9, _ and -.")
validate_chat = RegexValidator(
    r"\A(-[0-9]{1,16}|@[A-Za-z][A-Za-z0-9_]{2,31})\Z",
    "Give the chat's @username or its id, such as -1001234567890.",
)


def validate_time_zone(name: str) -> None:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError, TypeError):
        raise ValidationError(f"{name} is not a time zone such as Europe/Berlin.") from None


def validate_placeholders(text: str) -> None:
    allowed = ", ".join(f"{{{name}}}" for name in PLACEHOLDERS)
    for match in PLACEHOLDER.finditer(text):
        if match[1] not in PLACEHOLDERS:
            raise ValidationError(f"{match[0]} is not a placeholder. You can use {allowed}.")
    if {"{", "}"} & set(PLACEHOLDER.sub("", text)):
        raise ValidationError(f"A brace stands alone. Braces are only for {allowed}.")


def validate_reminders(leads: object) -> None:
    if not isinstance(leads, list) or any(type(lead) is not int for lead in leads):
        raise ValidationError("Give a list of seconds before the start, such as [86400, 3600].")
    if len(set(leads)) > MAX_REMINDERS:
        raise ValidationError(f"An event can have at most {MAX_REMINDERS} reminders.")
    if not all(0 < lead <= LONGEST_LEAD for lead in leads):
        raise ValidationError("A reminder goes from 1 second to 30 days before the start.")


def link_flaw(url: str) -> str:
    """Why this cannot be a link or a button's address in Telegram, or "" if it can."""
    if re.search(r"[\s\x00-\x1f]", url):
        return "A link cannot hold spaces or line breaks. Write %20 for a space."
    if not (parts := _LINK.fullmatch(url)):
        return "A link needs a full address, such as https://example.com."
    scheme, login, host, port = parts["scheme"].lower(), *parts.group("login", "host", "port")
    if scheme in _APP_HOSTS:
        plain = re.fullmatch(_APP_HOSTS[scheme], host, re.ASCII) and login is port is None
        return "" if plain else f"Telegram refuses this {scheme}:// link: its first part is wrong."
    if scheme not in ("http", "https"):
        return "Telegram takes only links that start with https, http, tg, ton or tonsite."
    if port is not None and not (re.fullmatch(r"[0-9]{1,5}", port) and 0 < int(port) < 2**16):
        return "Telegram refuses a link whose port is not a number from 1 to 65535."
    if not _HOST_OR_LOGIN.fullmatch(login or "") or not _is_host(host):
        return "Telegram refuses a link whose host is missing or holds a character such as < or |."
    if "." not in host.strip(".") and not host.startswith("["):
        return "Telegram refuses a link whose host has no dot, such as localhost."
    return ""


def _is_host(host: str) -> bool:
    if not host.startswith("["):
        return bool(host and _HOST_OR_LOGIN.fullmatch(host))
    try:
        return ipaddress.IPv6Address(host[1:].removesuffix("]")).scope_id is None and "]" in host
    except ValueError:
        return False
