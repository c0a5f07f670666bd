"""The second release stops with giveaways and a series under way, and this version goes on."""

import json
from datetime import datetime, timedelta
from io import StringIO

import pytest
from django.core.management import call_command
from django.test import Client

from pools.audit import audit
from pools.draws import algorithm, proofs, running
from pools.lifecycle import find_pool
from pools.models import Claim, Pool
from tests.compatibility.upgrading import Release
from tests.pools import rig
from tests.support.driver import buttons

pytestmark = pytest.mark.both

RELEASE = Release(2)
DATA = RELEASE.data


@pytest.fixture(scope="module", autouse=True)
def upgraded_database(django_db_setup, django_db_blocker, postgres, tmp_path_factory):
    with django_db_blocker.unblock(), RELEASE.upgraded(postgres, tmp_path_factory.mktemp("old")):
        yield


@pytest.fixture
def dibs(dibs, settings, time_machine):
    RELEASE.restart(dibs.telegram, settings, time_machine)
    settings.BEACON_RELAYS = {dibs.telegram.beacon_url: ""}
    settings.DIBS_BEACON_KEY = dibs.telegram.beacon.key
    yield dibs
    assert audit() == []


def standing(slug):
    return rig.standing(find_pool(slug))


def run(*words):
    call_command(*words, stdout=(output := StringIO()))
    return output.getvalue()


def press_old(dibs, person, label, chat=None, about=""):
    """Presses the newest old button with this label, and returns the messages that follow."""
    old = [
        m for m in RELEASE.messages(chat or person) if label in buttons(m) and about in m["text"]
    ]
    presser = dibs.telegram.person(person, started=True)
    before = len(presser.messages)
    dibs.press(presser, buttons(old[-1])[label], old[-1])
    return presser.messages[before:]


def verified(dibs, proof, folder):
    (file := folder / "proof.json").write_text(json.dumps(proof))
    return run("verifydraw", str(file), "--key", dibs.telegram.beacon.key)


def test_migrating_changes_no_value_that_the_release_wrote(db):
    for label in RELEASE.tables:
        RELEASE.assert_unchanged(label)


def test_an_old_proof_verifies_and_its_winner_collects(dibs, tmp_path):
    old = DATA["proofs"]["drawn"]
    assert verified(dibs, old, tmp_path)
    now = Client().get("/draws/drawn/proof.json")
    served = json.loads(now.getvalue())
    assert {name: served[name] for name in old} == old
    (winner,) = (number for number, state in standing("drawn").items() if state == "offered")
    press_old(dibs, winner, "Collect my prize")
    assert standing("drawn")[winner] == "granted"


def test_a_sealed_giveaway_is_drawn_by_its_old_digest_and_round(dibs, tmp_path):
    old = DATA["proofs"]["sealed"]
    running.advance_all()
    proof = proofs.proof_of(find_pool("sealed"))
    assert (proof["digest"], proof["round"]) == (old["digest"], old["round"])
    randomness = algorithm.randomness_of(dibs.telegram.beacon.signature(old["round"]))
    first, *_ = algorithm.order_of(old["tickets"], randomness, old["digest"])
    assert Claim.objects.get(pool__slug="sealed", state="granted").ticket == first
    assert verified(dibs, proof, tmp_path)


def test_an_open_giveaway_takes_entries_by_its_old_post(dibs):
    press_old(dibs, 10, "Enter", RELEASE.channel, about="open")
    assert standing("open") == dict.fromkeys((1, 2, 3, 10), "entered")


def test_an_old_pass_lets_its_party_in(dibs, time_machine):
    time_machine.move_to(datetime.fromisoformat("2026-12-08T18:50+01:00"))
    run("checkin", "quiz", DATA["pass"])
    assert Claim.objects.get(checked_in_at__isnull=False).holder.key == "tg:4"


def test_old_personal_links_keep_their_state(dibs):
    for number, link in ((10, "used"), (11, "unused")):
        dibs.say(dibs.telegram.person(number), f"/start {DATA['links'][link]}")
    assert standing("vip") == {7: "granted", 11: "granted"}


def test_the_old_buttons_of_an_event_work(dibs):
    assert "photo" in press_old(dibs, 4, "Show my QR pass")[0]
    assert "document" in press_old(dibs, 4, "Add to calendar")[0]
    press_old(dibs, 4, "1 seat")
    press_old(dibs, 10, "Join the waitlist", RELEASE.channel)
    assert standing("quiz") == {4: "granted", 5: "granted", 6: "granted", 10: "waiting"}


def test_an_old_question_is_answered(dibs):
    dibs.say(dibs.telegram.person(4), "The Owls")
    answers = Claim.objects.get(holder__key="tg:4").answers
    assert list(answers.values_list("question", "text")) == [("Team?", "The Owls")]


def test_an_old_series_keeps_its_dates_and_reminds_once(dibs, time_machine):
    time_machine.move_to(datetime.fromisoformat("2026-12-07T19:01+01:00"))
    dibs.drain()
    dibs.drain()
    assert sum("Library" in each["text"] for each in dibs.telegram.person(5).messages) == 2
    for _ in range(3):
        time_machine.shift(timedelta(weeks=1))
        dibs.drain()
    dates = Pool.objects.filter(series__slug="quiz", called_off_at=None).order_by("starts_at")
    assert [(f"{d.starts_at.astimezone(d.zone):%m-%d %H:%M}", d.place) for d in dates[:4]] == [
        ("12-08 19:00", "Library"),
        ("12-15 19:00", "Garden"),
        ("12-29 19:00", "Library"),
        ("01-05 19:00", "Library"),
    ]
    dibs.say(dibs.telegram.person(11), "/start quiz")
    assert standing(dates[2].slug) == {11: "granted"}


def test_an_old_invoice_for_a_party_is_paid(dibs):
    buyer, invoice = dibs.telegram.person(8), RELEASE.messages(8)[-1]
    assert dibs.post(buyer.checkout(invoice, deliver=False))["ok"]
    dibs.post(buyer.charge(invoice, deliver=False))
    assert (standing("gala"), find_pool("gala").remaining) == ({8: "granted"}, 2)


def test_queued_news_arrives_once_although_telegram_refuses_its_time(dibs):
    dibs.drain()
    assert sum("talk" in each["text"] for each in dibs.telegram.person(9).messages) == 1
