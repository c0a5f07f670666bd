"""Which proxy leads to Telegram, and how to speak of it without its password."""

import ipaddress
from base64 import b64encode
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies_environment, proxy_bypass

# As TELEGRAM_PROXY_URL, this sets the usual variables aside.
NO_PROXY = "none"
DEFAULT_PORTS = {"http": 80, "socks5": 1080}
MALFORMED = (
    "it must look like http://host:3128 or socks5://user:password@host:1080, "
    "with any / ? # or space in the login percent-encoded"
)


def normalized(url: str) -> str:
    """With a port and a whole login, as the connector needs it. An error never quotes the URL."""
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        raise ValueError(MALFORMED) from None
    if not parts.hostname or port == 0 or parts.path.strip("/") or {*url} & {*"?# "}:
        raise ValueError(MALFORMED)
    # The proxy always looks Telegram's name up, which is what socks5h asks for.
    scheme = "socks5" if parts.scheme == "socks5h" else parts.scheme
    if scheme not in DEFAULT_PORTS:
        raise ValueError("it must start with http:// or socks5://")
    login = f"{parts.username}:{parts.password or ''}@" if parts.username else ""
    host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
    return f"{scheme}://{login}{host}:{port or DEFAULT_PORTS[scheme]}"


def usual_proxy(api_url: str) -> str:
    """What HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and NO_PROXY say. Loopback is never proxied."""
    api, named = urlsplit(api_url), getproxies_environment()
    kind = api.scheme if api.scheme in named else "all"
    if kind not in named or _is_loopback(api.hostname or "") or proxy_bypass(api.netloc):
        return ""
    try:
        return normalized(named[kind] if "://" in named[kind] else f"http://{named[kind]}")
    except ValueError as error:
        advice = f"To set it aside, set TELEGRAM_PROXY_URL to another proxy or to {NO_PROXY}"
        raise ValueError(f"{kind.upper()}_PROXY: {error}. {advice}") from None


def address(proxy: str) -> str:
    parts = urlsplit(proxy)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"


def secrets_of(proxy: str) -> list[str]:
    """The password as it travels to an HTTP proxy, as it is written, and as it is meant."""
    parts = urlsplit(proxy)
    if not parts.password:
        return []
    basic = b64encode(unquote(f"{parts.username}:{parts.password}").encode()).decode()
    return [basic, parts.password, unquote(parts.password)]


def quote(words: str, proxy: str) -> str:
    """A proxy's own words, fit to store: they may hold any bytes, and repeat the login."""
    for secret in secrets_of(proxy):
        words = words.replace(secret, "[hidden]")
    return "".join(each if each.isprintable() else "?" for each in words)


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
