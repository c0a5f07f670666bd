"""Where a webhook may go. Whoever can name an endpoint must not reach inside this network."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from enum import StrEnum
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from django.conf import settings
from django.core.exceptions import ValidationError
from yarl import URL

SETTING = "DIBS_PRIVATE_ENDPOINTS"
MAX_URL = 2000
# Saving an endpoint waits only this long for its DNS lookup. Each connection is checked anyway.
LOOKUP_SECONDS = 3
MALFORMED = "Give a whole address, such as https://example.com/hooks/dibs."
_NAT64 = ip_network("64:ff9b::/96")
# Python's own list of these differs between its versions.
_RESERVED = [ip_network(each) for each in ("0.0.0.0/8", "192.0.0.0/24", "2001::/23", "2002::/16")]


class Reach(StrEnum):
    PUBLIC = "public"
    LOOPBACK = "loopback"
    PRIVATE = "private"
    # Clouds hand out a machine's credentials at these addresses, so no setting allows them.
    LINK_LOCAL = "link-local"
    RESERVED = "reserved"


def classify(address: str) -> Reach:
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        # These stand for an IPv4 address.
        ip = ip.ipv4_mapped or (IPv4Address(ip.packed[-4:]) if ip in _NAT64 else ip)
    if ip.is_loopback:
        return Reach.LOOPBACK
    if ip.is_link_local:
        return Reach.LINK_LOCAL
    if ip.is_multicast or ip.is_reserved or any(ip in network for network in _RESERVED):
        return Reach.RESERVED
    is_site_local = isinstance(ip, IPv6Address) and ip.is_site_local
    return Reach.PUBLIC if ip.is_global and not is_site_local else Reach.PRIVATE


def refusal_of_address(address: str) -> str:
    reach = classify(address)
    if reach in (Reach.LINK_LOCAL, Reach.RESERVED):
        return f"{address} is a {reach} address, to which Dibs never sends."
    if reach != Reach.PUBLIC and not settings.DIBS_PRIVATE_ENDPOINTS:
        return f"{address} is a {reach} address. To allow that, set {SETTING}=true."
    return ""


def refusal_of_url(text: str) -> str:
    """The checks that need no DNS lookup. The path and query may be secret, and are not quoted."""
    if len(text) > MAX_URL:
        return f"Use at most {MAX_URL:,} characters."
    try:
        url = URL(text)
        host = (url.raw_host or "").rstrip(".")
        host.encode("idna")
    except ValueError:
        return MALFORMED
    has_blanks = " " in text or not text.isprintable()
    if url.scheme not in ("http", "https") or not host or not url.port or has_blanks:
        return MALFORMED
    if "@" in url.raw_authority or "@" in text.split("/")[2]:
        return "Leave the login out. The signature tells the receiver who is calling."
    if url.scheme == "http" and not settings.DIBS_PRIVATE_ENDPOINTS:
        return f"Use https://. To allow plain HTTP, set {SETTING}=true."
    if host.rpartition(".")[2] == "localhost":
        return refusal_of_address("127.0.0.1")
    with suppress(ValueError):
        return refusal_of_address(host)
    with suppress(OSError):
        # Such as 127.1 or 0x7f000001.
        meant = socket.inet_ntoa(socket.inet_aton(host))
        return refusal_of_address(meant) or f"Write the address as {meant}."
    return ""


def vet(url: str) -> None:
    """Check a URL and what its name leads to now. Call it outside any transaction.

    A name that leads nowhere passes: the receiver may not have been set up yet.
    """
    if refusal := refusal_of_url(url):
        raise ValidationError({"url": refusal})
    for address in look_up(str(URL(url).raw_host)):
        if refusal := refusal_of_address(address):
            raise ValidationError({"url": refusal})


def look_up(host: str) -> list[str]:
    thread = ThreadPoolExecutor(1)
    try:
        found = thread.submit(socket.getaddrinfo, host, None, type=socket.SOCK_STREAM)
        return [str(each[4][0]) for each in found.result(LOOKUP_SECONDS)]
    except OSError:
        return []
    finally:
        thread.shutdown(wait=False)
