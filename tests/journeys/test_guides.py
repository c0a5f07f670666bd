"""The manual's guides: an operator types their commands, and people answer in an app."""

import re

import pytest
from playwright.sync_api import expect

from tests.journeys.app import CHANNEL, PATIENT, App, an_evening
from tests.journeys.live import PATIENCE_SECONDS, Live
from tests.support.waiting import wait_until

pytestmark = [pytest.mark.sqlite, pytest.mark.long]
GROUP = "@dibs_sandbox_group"


@pytest.fixture
def dibs(deployment, telegram):
    telegram.furnish()
    deployment.env.update(
        DIBS_BEACON_URL=telegram.beacon_url,
        DIBS_BEACON_KEY=telegram.beacon.key,
        DIBS_DRAW_DELAY="1",
    )
    (live := Live(deployment, telegram)).start()
    yield live
    assert "clean" in live.command("audit")


@pytest.fixture
def app(dibs, page, telegram):
    yield (app := App(page, telegram, "en"))
    app.assert_nothing_was_refused()


def states(dibs, slug):
    return {claim["name"]: claim["state"] for claim in dibs.claims(slug)}


def starting(words):
    return re.compile(f"^{words}")


def test_a_conference_with_ticket_types_and_workshops(dibs, app):
    event = ("--capacity=2", f"--starts={an_evening()}")
    for title in ("Regular", "Student", "Python", "Rust"):
        dibs.command("createpool", title.lower(), f"--title={title}", *event)
    dibs.command("createlineup", "tickets", "--pool=regular", "--pool=student", "--capacity=1")
    dibs.command("createlineup", "workshops", "--pool=python", "--pool=rust", "--requires=tickets")

    app.become("Ann")
    app.say("/start workshops")
    app.click(starting("Python"))
    app.sees("you first need a slot in tickets")
    app.say("/start tickets")
    app.click(starting("Student"))
    app.sees("A slot in Student")
    app.click(starting("Python"))
    app.sees("A slot in Python")
    app.click(starting("Regular"))
    app.click(starting("Switch from Student"))
    app.sees("A slot in Regular")
    card = app.chat.get_by_role("article").filter(has_text="A slot in Regular")
    assert "Regular" in dibs.command("checkin", "tickets", card.locator("code").inner_text())

    app.become("Bob")
    app.say("/start student")
    app.sees("Sold out")
    found = [states(dibs, slug) for slug in ("student", "regular", "python")]
    assert found == [{"Ann": "released"}, {"Ann": "granted"}, {"Ann": "granted"}]


def test_keys_for_three_platforms_and_one_for_each_person(dibs, app, tmp_path):
    platforms = ("Steam", "Xbox", "Switch")
    for name in platforms:
        (file := tmp_path / f"{name}.txt").write_text(f"{name.upper()}-1\n{name.upper()}-2\n")
        dibs.command("createpool", name.lower(), f"--title={name}", "--codes", file)
    dibs.command("createlineup", "keys", *(f"--pool={name.lower()}" for name in platforms))
    dibs.command("announce", "keys", f"--chat={CHANNEL}")

    app.become("Ann")
    app.click("Sandbox channel")
    app.click(starting("Xbox"))
    app.expect_the_bots_chat()
    expect(app.chat.locator("code")).to_have_text(["XBOX-1"], **PATIENT)
    app.click("Sandbox channel")
    expect(app.post).to_contain_text("1 of 2 left", **PATIENT)
    app.click(starting("Steam"))
    app.sees("You cannot switch, because its code has been shown")
    assert [claim["code"] for claim in dibs.claims("keys")] == ["XBOX-1"]


def test_twenty_lessons_a_week(dibs, app, browser, deployment):
    password = "a-password-for-this-test"
    deployment.env["DJANGO_SUPERUSER_PASSWORD"] = password
    dibs.command("createsuperuser", "--noinput", "--username=tess", "--email=tess@example.org")
    admin = browser.new_page()
    admin.goto(f"{deployment.env['PUBLIC_URL']}/admin/pools/pool/time-slots/")
    admin.get_by_label("Username").fill("tess")
    admin.get_by_label("Password").fill(password)
    admin.get_by_role("button", name="Log in").click()
    typed = {"Title": "Lessons", "Short name": "lessons", "From": "15:00", "Until": "19:00"}
    for label, text in typed.items():
        admin.get_by_label(label).fill(text)
    admin.get_by_role("button", name="Save").click(**PATIENT)
    expect(admin.locator("#content")).to_contain_text("Lessons (lessons)", **PATIENT)

    def book(hour):
        """On the fourth day that is offered, since some of today's lessons may be over."""
        app.say("/start lessons")
        newest = app.chat.get_by_role("article").last
        expect(newest).to_contain_text("Pick a day.", **PATIENT)
        newest.locator(".keys button").nth(3).click()
        expect(newest).to_contain_text("Other days", **PATIENT)
        offered = newest.locator(".keys button").all_inner_texts()
        app.click(re.compile(f", {hour}$"))
        return [label[-5:] for label in offered[:-1]]

    app.become("Ann")
    assert book("16:00") == ["15:00", "16:00", "17:00", "18:00"]
    app.sees("is yours")
    book("17:00")
    app.sees("that is the limit")
    app.become("Bob")
    assert book("17:00") == ["15:00", "17:00", "18:00"]
    app.sees("is yours")
    assert states(dibs, "lessons") == {"Ann": "granted", "Bob": "granted"}


def test_a_giveaway_with_prizes_sponsors_and_invitations(dibs, app, telegram, deployment):
    prizes = [word for name in ("Console", "Headset", "Mug") for word in ("--prize", "1", name)]
    sponsors = (f"--require-chat={CHANNEL}", f"--require-chat={GROUP}")
    terms = (f"--closes={an_evening()}", "--invites=3", "--collect-seconds=86400")
    dibs.command("createpool", "gift", "--draw", *prizes, *sponsors, *terms)
    dibs.command("announce", "gift", f"--chat={CHANNEL}")

    def join_both():
        for chat in ("Sandbox group", "Sandbox channel"):
            app.click(chat)
            app.sees(f"{chat}@")
            app.click("Join")
            expect(app.page.get_by_role("button", name="Leave", exact=True)).to_be_visible()

    app.become("Ann")
    app.click("Sandbox channel")
    expect(app.post).to_contain_text(re.compile("Console.*Headset.*Mug", re.DOTALL), **PATIENT)
    app.sees("Membership is checked again at the draw.")
    app.click("Enter")
    app.sees("first, then try again")
    join_both()
    app.play("Ann")
    app.say("/start gift")
    app.click("Invite friends")
    app.sees("Enter the giveaway")

    app.become("Bob")
    join_both()
    app.click("Sandbox group")
    app.chat.get_by_role("link", name="--by_1").click()
    app.sees("with ticket 2")
    for number in (3, 4):
        other = telegram.person(number)
        for chat in (CHANNEL, GROUP):
            other.join(chat)
        other.say("/start gift")
    dibs.settle()
    app.play("Ann")
    app.say("/mine")
    app.sees("Your chances: 2. With friends you can have up to 4.")

    dibs.command("drawnow", "gift")
    offers = "pools_claim WHERE state = 'offered' AND expires_at IS NOT NULL"
    wait_until(lambda: dibs.count(offers) == 3, PATIENCE_SECONDS)
    claims = dibs.claims("gift")
    (reserve,) = (claim["holder"] for claim in claims if not claim["prize"])
    winners = {claim["prize"]: claim for claim in claims if claim["prize"]}
    # At least one of Ann and Bob has won, and collects. Another winner lets the day pass.
    taker = next(claim for claim in winners.values() if claim["name"] in ("Ann", "Bob"))
    sleeper = next(claim for claim in winners.values() if claim is not taker)
    app.play(taker["name"])
    app.click("Collect my prize")
    app.sees(taker["prize"])
    wait_until(lambda: states(dibs, "gift")[taker["name"]] == "granted", PATIENCE_SECONDS)
    holder = "(SELECT id FROM pools_holder WHERE key = %s)"
    deployment.sql(
        f"UPDATE pools_claim SET expires_at = claimed_at WHERE holder_id = {holder}",
        [sleeper["holder"]],
    )
    heir = telegram.person(int(reserve.removeprefix("tg:")))
    wait_until(lambda: "You won after all" in str(heir.messages), PATIENCE_SECONDS)
    assert sleeper["prize"] in heir.messages[-1]["text"]


def test_a_curated_meetup(dibs, app):
    terms = ("--capacity=1", "--approve", "--ask=What do you build?", f"--starts={an_evening()}")
    dibs.command("createpool", "salon", *terms)
    dibs.command("announce", "salon", f"--chat={CHANNEL}")
    for name, work in (("Ann", "Bridges"), ("Bob", "Adverts")):
        app.become(name)
        app.click("Sandbox channel")
        app.click("Apply")
        app.expect_the_bots_chat()
        app.sees("What do you build?")
        app.click("Reply")
        app.say(work)
    dibs.settle()
    assert states(dibs, "salon") == {"Ann": "applied", "Bob": "applied"}
    assert dibs.count("pools_answer WHERE text IN ('Bridges', 'Adverts')") == 2

    ann, bob = re.findall(r"^(\d+):", dibs.command("decide", "salon"), re.MULTILINE)
    dibs.command("decide", "salon", "--decline", bob, "--note=Perhaps in spring")
    dibs.command("decide", "salon", "--approve", ann)
    app.sees("Perhaps in spring")
    app.say("/claim salon")
    app.sees("You cannot apply for salon again.")
    app.play("Ann")
    app.sees("Your application is approved.")
    assert states(dibs, "salon") == {"Ann": "granted", "Bob": "declined"}


def test_a_ticket_paid_by_transfer(dibs, app):
    price = ("--price=25.00 EUR", "--pay-note=Pay into the club's account.")
    dibs.command("createpool", "gala", "--capacity=1", f"--starts={an_evening()}", *price)
    app.become("Ann")
    app.say("/start gala")
    app.sees("Pay into the club's account.")
    reference = app.chat.locator("code").inner_text()
    app.become("Bob")
    app.say("/start gala")
    app.sees("Sold out")

    for _ in range(2):
        dibs.command("markpaid", reference)
    app.play("Ann")
    app.click("Show my QR pass")
    expect(app.chat.get_by_role("img", name="Photo")).to_be_visible(**PATIENT)
    assert (states(dibs, "gala"), dibs.count("pools_receipt")) == ({"Ann": "granted"}, 1)
