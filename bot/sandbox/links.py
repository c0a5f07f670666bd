"""Which links Telegram takes, and which of them start a bot."""

import ipaddress
import re
from typing import Literal, NamedTuple
from urllib.parse import parse_qs, urlsplit

from bot.sandbox.members import held
from bot.sandbox.wire import Json, bad_request

APP_SCHEME = re.compile(r"(tg|ton|tonsite):(?://)?", re.IGNORECASE)
# A link may lack its scheme, so `mailto:a@b.example` is a login at a web host.
PARTS = re.compile(
    r"(?:(?P<scheme>[^:/?#@\[\]]*)://)?(?:(?P<login>[^/?#]*)@)?"
    r"(?P<host>\[[^/?#]*\]|[^/?#:]*)(?::(?P<port>[^/?#]*))?(?:[/?#].*)?",
    re.DOTALL,
)
NAME = re.compile(r"(?:[A-Za-z0-9._!$,~*'();&+=:-]|%[0-9A-Fa-f]{2}|[^\x00-\x7f])*")
TELEGRAM_HOSTS = ("t.me", "telegram.me", "telegram.dog")
START_PAYLOAD = re.compile(r"[A-Za-z0-9_-]{0,64}")


def is_link(url: str) -> bool:
    return not _flaw(url)


def require_link(url: str, place: str) -> None:
    if flaw := _flaw(url):
        raise bad_request(f"{place} URL '{url}' is invalid: {flaw}")


def start_payload(url: str, bot_username: str) -> str | None:
    """What follows `/start` if this is a start link of that bot, and otherwise None."""
    payload = _asked_of_bot(url, bot_username).get("start")
    return payload if payload is not None and START_PAYLOAD.fullmatch(payload) else None


class Invitation(NamedTuple):
    """What a `startchannel` or `startgroup` link asks for."""

    # In the form of a button's `request_chat`.
    request: Json
    payload: str


def invitation(url: str, bot_username: str) -> Invitation | None:
    query = _asked_of_bot(url, bot_username)
    is_channel = "startgroup" not in query
    names = query.get("admin", "").split()
    asked = {"is_anonymous" if name == "anonymous" else f"can_{name}": True for name in names}
    rights = dict.fromkeys(held(asked, is_channel), True)
    payload = query.get("startgroup", "")
    # A link for a channel that names no right only opens the bot's chat.
    if (is_channel and not ("startchannel" in query and rights)) or not (
        START_PAYLOAD.fullmatch(payload)
    ):
        return None
    request = {"chat_is_channel": is_channel, "bot_is_member": True}
    return Invitation(request | {"bot_administrator_rights": rights}, payload)


def _asked_of_bot(url: str, bot_username: str) -> dict[str, str]:
    """The query of a link to that bot. For any other link it is empty."""
    if _flaw(url):
        return {}
    link = urlsplit(url if "://" in url else f"https://{url}")
    query = {name: each[0] for name, each in parse_qs(link.query, keep_blank_values=True).items()}
    if (link.scheme, link.netloc) == ("tg", "resolve"):
        name = query.get("domain", "")
    elif link.netloc.lower().removeprefix("www.") in TELEGRAM_HOSTS:
        name = link.path.strip("/")
    else:
        return {}
    return query if name.lower() == bot_username.lower() else {}


class Destination(NamedTuple):
    """Where a t.me link leads that starts no bot."""

    action: Literal["open", "boost", "share"]
    # The chat's @username or id. For a link that shares, the message that it drafts.
    subject: str


def destination(url: str) -> Destination | None:
    link = urlsplit(url if "://" in url else f"https://{url}")
    if link.netloc.lower() not in TELEGRAM_HOSTS:
        return None
    query = {name: each[0] for name, each in parse_qs(link.query, keep_blank_values=True).items()}
    match link.path.strip("/").split("/"):
        case ["share"] | ["share", "url"] if query.get("url"):
            return Destination("share", f"{query['url']}\n{query.get('text', '')}".strip())
        case ["boost", name]:
            return Destination("boost", f"@{name}")
        case ["boost"] if "c" in query:
            return Destination("boost", f"-100{query['c']}")
        case ["c", number, *_]:
            return Destination("boost" if "boost" in query else "open", f"-100{number}")
        case [name, *_]:
            return Destination("boost" if "boost" in query else "open", f"@{name}")
    return None


def require_answer_link(url: str, bot_username: str) -> None:
    """Games aside, the answer to a press may open only the bot's own t.me start link."""
    if APP_SCHEME.match(url) or start_payload(url, bot_username) is None:
        raise bad_request("URL_INVALID")


def _flaw(url: str) -> str:
    app = APP_SCHEME.match(url)
    parts = PARTS.fullmatch(url[app.end() :] if app else url)
    if parts is None:
        return "Disallowed character in URL host"
    scheme, login, host, port = parts.group("scheme", "login", "host", "port")
    if scheme is not None and scheme.lower() not in ("http", "https"):
        return "Unsupported URL protocol"
    if port is not None and not (re.fullmatch(r"0*[1-9][0-9]{0,4}", port) and int(port) < 2**16):
        return "Wrong port number specified in the URL"
    if not host.strip("."):
        return "URL host is empty"
    if app:
        plain = re.fullmatch(r"[\w.-]+" if app[1].lower() == "tonsite" else r"[\w-]+", host, re.A)
        return "" if plain and not (scheme or login or port) else f"Wrong {app[1].lower()} URL"
    if host.startswith("["):
        try:
            ipaddress.IPv6Address(host[1:-1])
        except ValueError:
            return "Wrong IPv6 address specified in the URL"
        return ""
    if not NAME.fullmatch(host):
        return "Disallowed character in URL host"
    if not NAME.fullmatch(login or ""):
        return "Disallowed character in URL userinfo"
    return "" if "." in host else "Wrong HTTP URL"
