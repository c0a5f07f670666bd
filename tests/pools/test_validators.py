import re

import pytest
from django.core.exceptions import ValidationError
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.sandbox.links import require_link
from pools.validators import link_flaw, validate_chat, validate_placeholders, validate_time_zone


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Hello {nmae}", "{nmae} is not a placeholder"),
        ("{0}", "{0} is not a placeholder"),
        ("{name!r}", "{name!r} is not a placeholder"),
        ("{code.pool}", "{code.pool} is not a placeholder"),
        ("{% debug %}", "{% debug %} is not a placeholder"),
        ("{{name}}", "A brace stands alone"),
        ("{name", "A brace stands alone"),
    ],
)
def test_a_winning_message_takes_three_placeholders_and_no_code(text, reason):
    validate_placeholders("{name}, <b>{title}</b> & 100% of {code}")
    with pytest.raises(ValidationError, match=re.escape(reason)):
        validate_placeholders(text)


@pytest.mark.parametrize("chat", ["channel", "@a", "12345", "https://t.me/channel", "@channel\n"])
def test_a_required_chat_is_a_username_or_the_id_of_a_group(chat):
    validate_chat("@channel")
    validate_chat("-1001234567890")
    with pytest.raises(ValidationError, match="@username or its id"):
        validate_chat(chat)


@pytest.mark.parametrize("name", ["", "Berlin", "Europe", "UTC+3", "Europe/Berlin\0", "x" * 300])
def test_a_time_zone_is_one_of_the_database(name):
    validate_time_zone("Europe/Berlin")
    with pytest.raises(ValidationError, match="is not a time zone"):
        validate_time_zone(name)


@pytest.mark.parametrize(
    "url",
    [
        *("https://t.me/+AbC", "HTTP://Example.com:8080/a?b=c#d", "https://пример.рф/я"),
        *(
            "http://192.0.2.1/",
            "http://[2001:db8::1]:80/",
            "https://me:pw@x.test",
            "http://x.test?@",
        ),
        *("tg://resolve?domain=x", "ton://transfer/EQ", "tonsite://site.ton/a"),
    ],
)
def test_a_link_that_telegram_takes_has_no_flaw(url):
    assert link_flaw(url) == ""
    require_link(url, "entity")


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("http://localhost:8000/join", "no dot"),
        ("https://wiki/a.b", "no dot"),
        ("https://a.b@wiki", "no dot"),
        ("https://x.test:0", "port"),
        ("https://x.test:65536", "port"),
        ("https://x.test:", "port"),
        ("https://x.test:http", "port"),
        ("ftp://x.test", "start with https"),
        ("mailto:a@x.test", "full address"),
        ("t.me/x", "full address"),
        ("", "full address"),
        ("https:///x.test", "host is missing"),
        ("https://x|y.test", "holds a character"),
        ("https://[::g]/", "holds a character"),
        ("tg://t.me/x", "first part"),
        ("tg://resolve:80", "first part"),
        ("https://x.test/a b", "spaces"),
    ],
)
def test_a_link_that_telegram_refuses_has_its_cause_named(url, cause):
    assert cause in link_flaw(url)


@settings(derandomize=True, max_examples=300, database=None)
@given(
    st.sampled_from(["https", "tg", "tonsite"]),
    st.lists(st.sampled_from([*"a.:@/?[]%8я|", "x.test", "[::1]", ":80"]), max_size=5),
)
def test_no_link_passes_that_the_sandbox_refuses(scheme, parts):
    if not link_flaw(url := f"{scheme}://{''.join(parts)}"):
        require_link(url, "entity")
