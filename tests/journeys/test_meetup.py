"""An event with a waitlist, on one machine. One guest goes from its post to a pass in an app."""

import re
from collections import Counter

import pytest
from playwright.sync_api import expect

from tests.journeys.app import CHANNEL, PATIENT, App, an_evening, russian
from tests.journeys.live import Live
from tests.support.driver import buttons
from tests.support.waiting import wait_until


def hears(person, words):
    return wait_until(lambda: [each for each in person.messages if words in each["text"]])[-1]


def press(person, label, message):
    return person.press(buttons(message)[label], message)


@pytest.mark.sqlite
def test_freed_seats_go_down_the_waitlist(deployment, telegram, page):
    telegram.furnish()
    deployment.env["DIBS_LANGUAGE"] = "ru"
    dibs = Live(deployment, telegram)
    dibs.start()
    terms = ("--capacity=5", "--waitlist", "--offer-seconds=3600", f"--starts={an_evening()}")
    dibs.command("createpool", "meetup", *terms)
    dibs.command("announce", "meetup", f"--chat={CHANNEL}")
    telegram.delivery_faults(duplicate=0.3, overlap=0.3, reorder=0.3)
    crowd = [telegram.person(number, language_code="en") for number in range(1, 11)]
    for person in crowd:
        person.say("/start meetup")
    dibs.settle()

    seated, places = [], {}
    for person in crowd:
        (reply,) = person.messages
        if place := re.search(r"You are number (\d+)", reply["text"]):
            places[int(place[1])] = person
        else:
            seated.append(person)
    assert (len(seated), sorted(places)) == (5, [1, 2, 3, 4, 5])
    decliner, leaver, sleeper, taker, last = (places[place] for place in sorted(places))

    press(leaver, "Leave the waitlist", leaver.messages[0])
    for _ in range(2):
        press(seated[0], "Cancel", seated[0].messages[0])
    question = hears(seated[0], "Give up your slot")
    for _ in range(2):
        press(seated[0], "Yes, give it up", question)
    offer = hears(decliner, "Accept it within 1 hour")
    newcomer = telegram.person(11, language_code="en")
    newcomer.say("/claim meetup")
    hears(leaver, "You left")
    hears(newcomer, "on its waitlist")
    press(decliner, "Decline", offer)

    offer = hears(sleeper, "Accept it within")
    # The hour passes, once the sweep has started the offer's clock.
    wait_until(lambda: dibs.count("pools_claim WHERE expires_at IS NOT NULL"))
    deployment.sql("UPDATE pools_claim SET expires_at = claimed_at WHERE state = 'offered'")
    hears(sleeper, "has lapsed")
    (too_late,) = dibs.answers([press(sleeper, "Accept", offer)])
    assert "out of date" in too_late["text"]
    press(taker, "Accept", hears(taker, "Accept it within"))
    hears(taker, "is yours")

    seated[1].say("/cancel meetup")
    hears(last, "Accept it within")
    last.say("/claim meetup")
    newcomer.say("/mine")
    hears(newcomer, "You are number 1 on the waitlist")
    hears(last, "is yours")

    newcomer.say("/cancel meetup")
    hears(newcomer, "You left")
    app = App(page, telegram)
    app.become("Vera")
    app.click("Sandbox channel")
    app.expect_the_evening(app.post)
    app.click(russian("posts.waitlist_button"))
    app.expect_the_bots_chat()
    expect(app.chat).to_contain_text(russian("cards.leave_button"), **PATIENT)
    seated[2].say("/cancel meetup")
    app.click(russian("cards.accept_button"))
    app.click(russian("door.pass_button"))
    app.expect_the_evening(app.chat.get_by_role("article").filter(has=page.locator("code")).first)
    expect(app.chat.get_by_role("img", name="Photo")).to_be_visible(**PATIENT)
    app.click(russian("events.calendar_button"))
    expect(app.chat.get_by_role("link", name=".ics")).to_be_visible(**PATIENT)
    # A press that is delivered again may be answered too late. A card that was pressed while it
    # was still being sent has its buttons taken off twice, and the second edit changes nothing.
    refusals = {call.refusal for call in telegram.calls if call.refusal}
    assert not {each for each in refusals if not re.search("too old|is not modified", each)}

    claims = dibs.claims("meetup")
    attending = {claim["holder"] for claim in claims if claim["state"] == "granted"}
    (vera,) = {claim["holder"] for claim in claims if claim["name"] == "Vera"}
    assert attending == {vera, *(f"tg:{person.id}" for person in [*seated[3:], taker, last])}
    states = Counter(claim["state"] for claim in claims)
    assert states == {"granted": 5, "released": 6, "expired": 1}
    assert "clean" in dibs.command("audit")
