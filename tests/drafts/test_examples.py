"""What the questions of /new show as examples is understood, in every language."""

import re
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from django.conf import settings

from bot.drafts import texts as words
from bot.drafts import times
from bot.words.voice import Voice
from pools.admin.kinds import PrizesField

ZONE = ZoneInfo("Europe/Berlin")
NOW = datetime(2027, 3, 10, 13, 5, tzinfo=UTC)

pytestmark = [
    pytest.mark.django_db,
    pytest.mark.parametrize("language", [code for code, _ in settings.LANGUAGES]),
]


def examples_in(phrase, language):
    return re.findall(r"<code>(.*?)</code>", Voice(language).line(phrase).source, re.DOTALL)


def test_the_examples_of_times_are_read(language):
    examples = examples_in(words.HOW_TO_TYPE_A_TIME, language)
    assert [times.readings(each, language, ZONE, NOW) for each in examples] == [
        [datetime(2027, 3, 11, 18, tzinfo=ZONE)],
        [datetime(2027, 3, 26, 18, tzinfo=ZONE)],
    ]


def test_the_example_of_prizes_is_read(language):
    (example,) = examples_in(words.ASK_PRIZES, language)
    assert [prize["count"] for prize in PrizesField().to_python(example)] == [1, 5]
