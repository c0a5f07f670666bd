"""A giveaway's post at each stage."""

import json
from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from bot.models import Message
from bot.posts.cards import post_text
from bot.telegram.markup import units
from pools import claiming
from pools.actions import erasing
from pools.draws import sealing
from pools.models import Holder, Pool
from tests.support.driver import buttons


def lines(gift):
    """Without the title and the link."""
    return [line for line in gift.post["text"].split("\n") if line][1:-1]


def test_it_counts_the_entries_and_states_the_terms(gift):
    gift.open(capacity=2, show_winners=True).enter(3, started=False).wait(6)
    prizes, entries, closes, *terms = lines(gift)
    assert (prizes, entries, closes[:9]) == ("Giveaway of 2 prizes", "Entries: 3", "Enter by ")
    assert terms == [
        "Winners' names will be published.",
        "Winners collect their prizes here after the draw.",
    ]
    assert buttons(gift.post) == {"Enter": "claim:gift"}


def test_it_says_when_it_opens(gift):
    gift.open(opens_at=timezone.now() + timedelta(hours=1))
    assert lines(gift)[2].startswith("Opens at ")
    gift.wait(3601)
    assert lines(gift)[2].startswith("Enter by ")


def test_the_seal_is_shown_at_once_even_behind_an_edit_that_waits(gift, dibs, telegram):
    gift.open().enter(1).clock.shift(6)
    dibs.sweep()
    assert Message.objects.filter(kind="edit", state="queued").exists()
    gift.seal()
    draw = gift.pool.draw
    assert f"Fingerprint of the tickets: {draw.digest}" in lines(gift)
    assert f"beacon: {draw.round}, at " in gift.post["text"]
    assert "The draw is under way" in gift.post["text"]
    assert telegram.beacon.latest < draw.round


def test_a_delay_and_then_the_result(gift, telegram):
    order = gift.open(capacity=2).enter(3).seal()
    telegram.beacon.fault = "down"
    gift.wait(70)
    assert "under way" in gift.post["text"]
    gift.wait(600)
    assert "The draw is delayed" in gift.post["text"]
    telegram.beacon.fault = None
    gift.wait(60)
    tickets = ", ".join(str(gift.claim(person).ticket) for person in order[:2])
    assert lines(gift)[2:4] == ["Winning tickets", tickets]
    assert gift.pool.draw.digest in gift.post["text"]


def test_with_no_entries(gift):
    gift.open().draw()
    assert lines(gift)[1:3] == ["Entries: 0", "The draw is over, with no winner."]


@pytest.mark.parametrize(
    ("origin", "is_linked"),
    [("", False), ("http://localhost:8000", False), ("https://a.example", True)],
)
def test_it_links_to_the_proof_if_telegram_takes_the_address(gift, settings, origin, is_linked):
    settings.PUBLIC_URL = origin
    gift.open().seal()
    result, *links = buttons(gift.post).values()
    assert result == "claim:gift"
    assert [link["url"] for link in links] == [origin + reverse("draw", args=["gift"])] * is_linked


def test_names_stay_text_and_go_when_a_person_is_erased(gift):
    gift.open(capacity=2, show_winners=True)
    for name in ("<b>Mia</b> t.me/scam", "Noor"):
        gift.press(gift.person(name))
    gift.draw()
    assert sorted(lines(gift)[3:5]) == ["1 – <b>Mia</b> t.me/scam", "2 – Noor"]
    assert [each["type"] for each in gift.post["entities"]].count("code") == 2

    gift.wait(3600)
    erasing.start(gift.claim(gift.people[0]).holder, "test")
    gift.wait(6)
    gift.press(gift.people[0])
    gift.wait(2 * 86400)
    assert sorted(lines(gift)[3:5]) == ["1", "2 – Noor"]
    assert "Mia" not in json.dumps(list(Message.objects.values_list("params")))


def test_names_are_not_shown_unless_chosen(gift):
    gift.open().press(gift.person("Mia"))
    gift.draw()
    assert "Mia" not in gift.post["text"]


def test_every_stage_leaves_room_in_a_caption_in_every_language(gift, settings):
    def check(*, last_line=""):
        for language, _ in settings.LANGUAGES:
            pool = gift.pool
            pool.language = language
            text = post_text(pool, limit=1024).text
            assert units(text) <= 1024, language
            assert language != "en" or last_line in text

    terms = {"collect_seconds": 30 * 86400 - 1, "exclude_winners_days": 3650, "show_winners": True}
    gift.open(title="😀" * 100, capacity=300, time_zone="America/Argentina/ComodRivadavia", **terms)
    holders = Holder.objects.bulk_create(Holder(key=f"u{n}", name="😀" * 64) for n in range(300))
    claiming.claim_slots(gift.pool, [claiming.Claimant(holder) for holder in holders], "test")
    check()
    sealing.close_now(gift.pool, "test")
    gift.work()
    check(last_line="Fingerprint")
    gift.wait(70)
    check(last_line="… and 2")
    Pool.objects.update(show_winners=False)
    check(last_line=" more")
