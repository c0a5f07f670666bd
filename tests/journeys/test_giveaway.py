"""A giveaway in a channel, as people meet it in an app: post, ticket, draw, code."""

import pytest
from playwright.sync_api import expect

from tests.journeys.live import PATIENCE_SECONDS, Live
from tests.support.waiting import wait_until

CHANNEL = "@dibs_sandbox"
PATIENT = {"timeout": PATIENCE_SECONDS * 1000}


@pytest.mark.sqlite
def test_a_stranger_enters_and_comes_back_for_the_code(deployment, telegram, page, tmp_path):
    def click(name):
        page.get_by_role("button", name=name, exact=True).click(**PATIENT)

    telegram.furnish()
    deployment.env.update(
        DIBS_BEACON_URL=telegram.beacon_url,
        DIBS_BEACON_KEY=telegram.beacon.key,
        DIBS_DRAW_DELAY="1",
    )
    (file := tmp_path / "keys.txt").write_text("KEY-ONE\n")
    dibs = Live(deployment, telegram)
    dibs.start()
    terms = ("--closes=2037-01-01T18:00", "--collect-seconds=86400", "--show-winners")
    dibs.command("createpool", "gift", "--title=A game key", "--codes", file, "--draw", *terms)
    dibs.command("announce", "gift", f"--chat={CHANNEL}")
    wait_until(lambda: telegram.messages(CHANNEL), PATIENCE_SECONDS)
    page.goto(telegram.url)
    page.get_by_label("New person's name").fill("Ann")
    click("Add person")
    expect(page.get_by_role("button", name="Ann", pressed=True)).to_be_visible()

    click("Sandbox channel")
    post = page.get_by_role("article", name="From Sandbox channel")
    expect(post).to_contain_text("Winners' names will be published.")
    click("Enter")
    expect(page.get_by_text("You are in, with ticket 1.")).to_be_visible(**PATIENT)

    telegram.beacon.ahead = -3600
    dibs.command("drawnow", "gift")
    expect(post).to_contain_text("Fingerprint of the tickets", **PATIENT)
    expect(post).to_contain_text("Entries: 1")
    telegram.beacon.ahead = 0
    expect(post).to_contain_text("1 – Ann", **PATIENT)

    click("Did I win? Collect here")
    expect(page.get_by_role("button", name="Dibs", pressed=True)).to_be_visible(**PATIENT)
    expect(page.get_by_role("log").locator("code")).to_have_text(["KEY-ONE"], **PATIENT)
    assert [call for call in telegram.calls if call.refusal] == []
