"""Nothing here opens a connection or asks a name server."""

import pytest
from django.core.exceptions import ValidationError

from pools.webhooks import addresses, signing
from pools.webhooks.addresses import classify, refusal_of_url
from pools.webhooks.wire import seconds_to_wait

pytestmark = pytest.mark.once

REACHES = {
    "public": "1.2.3.4 172.32.0.1 100.128.0.1 2a00::1 ::ffff:1.2.3.4 64:ff9b::102:304",
    "loopback": "127.0.0.1 127.255.0.9 ::1 ::ffff:127.0.0.1 64:ff9b::7f00:1",
    "private": "10.0.0.1 172.16.0.1 192.168.1.1 100.64.0.1 198.18.0.1 fd00::1 fec0::1 ::ffff:a00:1",
    "link-local": "169.254.0.1 fe80::1 fe80::1%eth0 ::ffff:169.254.0.1 64:ff9b::a9fe:1",
    "reserved": "0.0.0.0 0.1.2.3 224.0.0.1 255.255.255.255 192.0.0.9 :: ::7f00:1 ff02::1 "
    "2002:7f00:1:: 2001::1 64:ff9b:1::1",
}


@pytest.mark.parametrize("reach", REACHES)
def test_classification(reach):
    listed = REACHES[reach].split()
    assert {each: classify(each) for each in listed} == dict.fromkeys(listed, reach)


@pytest.mark.parametrize(
    ("url", "by_default", "if_private_is_allowed"),
    [
        ("https://example.com/a?b=c@d", "", ""),
        ("HTTPS://Bücher.example:8443", "", ""),
        ("https://[2a00::1]/", "", ""),
        ("http://example.com/", "plain HTTP", ""),
        ("https://10.0.0.1/", "private address", ""),
        ("https://[::1]/", "loopback address", ""),
        ("https://app.LOCALHOST./", "loopback address", ""),
        ("https://127.1/", "loopback address", "Write the address as 127.0.0.1"),
        ("https://0x7f000001/", "loopback address", "Write the address as 127.0.0.1"),
        ("https://2130706433/", "loopback address", "Write the address as 127.0.0.1"),
        ("https://169.254.0.1/", "never", "never"),
        ("https://0.0.0.0/", "never", "never"),
        ("https://ann:secret@example.com/", "login", "login"),
        ("https://example.com/" + "a" * 2000, "2,000", "2,000"),
    ],
    ids=lambda value: value[:30],
)
def test_urls(settings, url, by_default, if_private_is_allowed):
    for allowed, words in ((False, by_default), (True, if_private_is_allowed)):
        settings.DIBS_PRIVATE_ENDPOINTS = allowed
        assert words in refusal_of_url(url) if words else not refusal_of_url(url)


def test_what_is_no_url():
    texts = ["", "example.com/hook", "ftp://example.com", "https://", "https:example.com"]
    texts += [
        "https://example.com:0/",
        "https://example.com:99999/",
        "https://[::1",
        "https://a..b",
    ]
    texts += ["https://example.com/a b", "https://example.com/\n", "https://exa\0mple.com"]
    assert {text: refusal_of_url(text) for text in texts} == dict.fromkeys(
        texts, addresses.MALFORMED
    )


def test_a_name_is_refused_if_any_of_its_addresses_is(names):
    names.update({"good.example": ["1.2.3.4"], "mixed.example": ["1.2.3.4", "10.0.0.1"]})
    addresses.vet("https://good.example/")
    addresses.vet("https://not-yet.example/")
    with pytest.raises(ValidationError, match=r"10\.0\.0\.1 is a private address"):
        addresses.vet("https://mixed.example/")


def test_looking_up(monkeypatch):
    monkeypatch.undo()
    assert addresses.look_up("127.0.0.1") == ["127.0.0.1"]


def test_secrets_differ_and_have_the_specified_form():
    one, other = signing.new_secret(), signing.new_secret()
    assert one != other
    assert one.startswith("whsec_")
    assert len(one) == len("whsec_") + 44


def test_retry_after(later):
    texts = ["120", "", "-5", "soon", "Wed, 21 Oct 2015 07:28:00 GMT"]
    assert [seconds_to_wait(text) for text in texts] == [120, 0, 0, 0, 0]
    assert seconds_to_wait("Thu, 01 Jan 2099 00:00:00 GMT") > 3600
