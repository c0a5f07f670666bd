"""What links, events, questions and operators add to the bot stays with Dibs, and no more."""

from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.core.exceptions import ImproperlyConfigured
from django.utils import timezone

from bot.models import SupportTexts
from bot.operators import linking
from config.environment import Environment
from pools.events import series
from pools.links import issuing
from pools.links.payloads import tagged
from pools.models import Claim, Pool
from tests.beside.test_ownership import their_button
from tests.door.conftest import make_event
from tests.pools.rig import ACTOR, make_pool
from tests.questions.rig import QUESTIONS, SIZE, WORK, answers
from tests.support.driver import buttons


def stays(other, person, text, **options):
    """Dibs answered it, and the other bot never saw it."""
    before = len(person.messages)
    return not other.say(person, text, **options) and len(person.messages) > before


def test_tagged_and_personal_links(other, telegram, ann, bob):
    pool = make_pool(capacity=5)
    link, _ = issuing.issue(pool, "customer-17")
    assert stays(other, ann, f"/start {tagged(pool, 'spring')}")
    assert stays(other, bob, f"/start {link.token}")
    assert stays(other, telegram.person(3), f"/start {link.token}")
    origins = Claim.objects.order_by("pk").values_list("source", "ref")
    assert list(origins) == [("spring", ""), ("", "customer-17")]
    assert other.say(ann, "/start promo--spring")


def test_a_series_and_every_button_of_an_events_card(other, ann, time_machine):
    first = make_event(max_party=3)
    series.repeat(first, "FREQ=WEEKLY", ACTOR)
    time_machine.move_to(first.starts_at + timedelta(days=1))
    other.dibs.drain()
    assert stays(other, ann, "/claim meetup 2")
    assert Claim.objects.get().pool.starts_at > timezone.now()
    card = ann.messages[0]
    assert stays(other, ann, "/start meetup")
    assert stays(other, ann, "/pass")
    presses = [data for data in buttons(card).values() if isinstance(data, str)]
    assert {data.partition(":")[0] for data in presses} >= {"pass", "calendar", "cancel"}
    for data in presses:
        assert not other.gets(ann.press(data, card, deliver=False)), data
        assert other.answer["method"] == "answerCallbackQuery"


def test_text_is_an_answer_until_the_person_turns_to_the_other_bot(other, ann):
    make_pool(slug="meetup", questions=QUESTIONS)
    assert stays(other, ann, "/claim meetup")
    assert stays(other, ann, "Acme")
    diet = ann.messages[-1]
    assert other.say(ann, "/shop")
    assert other.say(ann, "1 Main Street")
    assert answers() == {WORK: "Acme"}
    assert stays(other, ann, "Vegan", reply_to=diet)
    assert not other.gets(ann.tap(ann.messages[-1], "M", deliver=False))
    assert (len(answers()), answers()[SIZE]) == (3, "M")
    assert other.say(ann, "thanks")


def test_an_operators_commands_are_the_other_bots_for_everybody_else(other, ann, bob):
    make_pool()
    assert stays(other, ann, f"/start {linking.invite(User.objects.create_superuser('olga'))}")
    assert other.say(bob, "/pause drop")
    assert (bob.messages, Pool.objects.get().paused) == ([], False)
    assert stays(other, ann, "/pause drop")
    assert Pool.objects.get().paused
    assert other.gets(their_button(ann, "manage:orders"))


def test_privacy_is_dibs_once_it_has_a_text(other, ann):
    assert other.say(ann, "/privacy")
    SupportTexts(pk=1, privacy="We keep little.").save()
    assert stays(other, ann, "/privacy")


def test_dibs_cannot_be_its_own_other_bot():
    own = "https://dibs.example"
    environment = Environment(public_url=own, dibs_forward_url=f"{own}/telegram/webhook/")
    with pytest.raises(ImproperlyConfigured, match="own webhook"):
        environment.forward_url()
