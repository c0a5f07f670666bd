"""Times, zones and formatted text, as people give them."""

import random
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from bot.drafts import times, zones
from bot.telegram import markup, written
from pools.errors import Refused

ZONE = ZoneInfo("Europe/Berlin")
# A Wednesday, 14:05 in Berlin. The clocks go forward on 28 March.
NOW = datetime(2027, 3, 10, 13, 5, tzinfo=UTC)
TYPED = {
    "en": {
        "18:00": "03-10 18:00",
        "9:00": "03-11 09:00",
        "Tomorrow at 6pm": "03-11 18:00",
        "tomorrow 12:30 am": "03-11 00:30",
        "friday 7 p.m.": "03-12 19:00",
        "wednesday 18:00": "03-10 18:00",
        "wednesday 9:00": "03-17 09:00",
        "26 March at 18": "03-26 18:00",
        "March 10, 18:00": "03-10 18:00",
        "26.03 18.30": "03-26 18:30",
        "3.4. 18:00": "04-03 18:00",
        "3/26 18:00": "03-26 18:00",
        "2027-04-03 18:00": "04-03 18:00",
        "in 2 days at 10:00": "03-12 10:00",
    },
    "ru": {
        "завтра в 18": "03-11 18:00",
        "3.04 18:00": "04-03 18:00",
        "в пятницу в 7 вечера": "03-12 19:00",
    },
    "uk": {"завтра о 18:00": "03-11 18:00", "26 березня 18:00": "03-26 18:00"},
    "de": {"morgen 18 Uhr": "03-11 18:00", "Freitag um 19:30 Uhr": "03-12 19:30"},
    "es": {"mañana a las 18": "03-11 18:00", "26 de marzo 18:00": "03-26 18:00"},
    "pt-br": {
        "amanhã às 18h": "03-11 18:00",
        "sexta 18h30": "03-12 18:30",
        "amanhã 18h": "03-11 18:00",
    },
    "id": {"besok 18.00": "03-11 18:00", "jumat jam 19": "03-12 19:00"},
    "fa": {"فردا ۱۸:۰۰": "03-11 18:00", "26.03 18:00": "03-26 18:00"},
}


@pytest.mark.parametrize("language", TYPED)
def test_a_day_and_an_hour_are_read_as_they_are_typed(language):
    read = {text: times.readings(text, language, ZONE, NOW) for text in TYPED[language]}
    shown = {text: [f"{at.astimezone(ZONE):%F %R}" for at in ats] for text, ats in read.items()}
    assert shown == {text: [f"2027-{meant}"] for text, meant in TYPED[language].items()}
    assert not any(times.from_now(text, language, ZONE, NOW) for text in TYPED[language])


@pytest.mark.parametrize(
    "text",
    [
        "tomorrow 18",
        "26 March",
        "26.03",
        "18",
        "25:00",
        "tomorrow 18:00 MSK",
        "soon",
        "",
        "tomorrow 6-8pm",
        "tomorrow 6:00-8:00 pm",
        "friday 18:00 to 20:00",
    ],
)
def test_a_text_without_a_sure_hour_is_not_guessed_at(text):
    assert (times.readings(text, "en", ZONE, NOW), times.from_now(text, "en", ZONE, NOW)) == (
        [],
        None,
    )


def test_a_time_from_now_and_the_change_of_clocks():
    def then(text, language="en"):
        return f"{times.from_now(text, language, ZONE, NOW).astimezone(ZONE):%m-%d %R}"

    assert [then("in 3 hours"), then("3 weeks")] == ["03-10 17:05", "03-31 14:05"]
    assert then("через 2 дня", "ru") == "03-12 14:05"
    with pytest.raises(Refused):
        times.readings("28.03 2:30", "en", ZONE, NOW)


@pytest.mark.parametrize(
    ("text", "language", "zone"),
    [
        ("Berlin", "en", "Europe/Berlin"),
        ("москва", "ru", "Europe/Moscow"),
        ("asia/tokyo", "de", "Asia/Tokyo"),
        ("14:07", "de", "Europe/Berlin"),
        ("16:05", "ru", "Europe/Moscow"),
        ("8:05 am", "en", "America/New_York"),
        ("15:05", "uk", "Europe/Kyiv"),
        ("10:05", "pt-br", "America/Sao_Paulo"),
        ("UTC+3:30", "fa", "Asia/Tehran"),
        ("18:35", "en", "Asia/Kolkata"),
    ],
)
def test_a_zone_is_found_by_a_city_or_a_clock(text, language, zone):
    found = zones.zones_meant_by(text, language, NOW)
    assert zone in found and len({zones.city_of(z, language) for z in found}) == len(found) <= 12


def test_formatting_survives_the_way_through_html_even_where_it_overlaps():
    chance, text = random.Random(1), 'a<b>&amp; x\nyz "q" &lt;.'
    styles = ["bold", "italic", "underline", "strikethrough", "spoiler"]

    def styled(entities):
        return {
            (e["type"], n) for e in entities for n in range(e["offset"], e["offset"] + e["length"])
        }

    for _ in range(200):
        spans = [sorted(chance.sample(range(len(text) + 1), 2)) for _ in range(4)]
        entities = [{"type": chance.choice(styles), "offset": a, "length": b - a} for a, b in spans]
        read = markup.parse(written.as_html(text, entities))
        assert (read.text, styled(read.entities)) == (text, styled(entities))


@pytest.mark.parametrize("text", ["tomorrow at 7", "tomorrow 7:00 in the evening"])
def test_an_hour_that_could_be_early_or_late_has_both_readings(text):
    assert [at.astimezone(ZONE).hour for at in times.readings(text, "en", ZONE, NOW)] == [7, 19]
