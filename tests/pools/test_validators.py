import re

import pytest
from django.core.exceptions import ValidationError

from pools.validators import validate_chat, validate_placeholders, validate_time_zone

pytestmark = pytest.mark.once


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
