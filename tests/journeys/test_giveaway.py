"""A giveaway in a channel, as people meet it in an app: post, ticket, draw, code."""

import re

import pytest
from playwright.sync_api import expect

from tests.journeys.app import CHANNEL, PATIENT, App, an_evening, russian
from tests.journeys.live import PATIENCE_SECONDS, Live
from tests.support.waiting import wait_until


@pytest.mark.sqlite
def test_a_stranger_enters_and_comes_back_for_the_code(deployment, telegram, page, tmp_path):
    telegram.furnish()
    deployment.env.update(
        DIBS_BEACON_URL=telegram.beacon_url,
        DIBS_BEACON_KEY=telegram.beacon.key,
        DIBS_DRAW_DELAY="1",
        DIBS_LANGUAGE="ru",
    )
    (file := tmp_path / "keys.txt").write_text("KEY-ONE\n")
    dibs = Live(deployment, telegram)
    dibs.start()
    terms = (f"--closes={an_evening()}", "--collect-seconds=86400", "--show-winners")
    dibs.command("createpool", "gift", "--title=A game key", "--codes", file, "--draw", *terms)
    dibs.command("announce", "gift", f"--chat={CHANNEL}")
    wait_until(lambda: telegram.messages(CHANNEL), PATIENCE_SECONDS)
    app = App(page, telegram)
    app.become("Ann")

    app.click("Sandbox channel")
    expect(app.post).to_contain_text(russian("giveaways.names_shown"))
    app.expect_the_evening(app.post)
    app.click(russian("giveaways.enter_button"))
    expect(page.get_by_text(re.compile(r"[Бб]илет\D*1\b"))).to_be_visible(**PATIENT)

    telegram.beacon.ahead = -3600
    dibs.command("drawnow", "gift")
    ((fingerprint,),) = wait_until(
        lambda: deployment.sql("SELECT digest FROM pools_draw WHERE digest != ''"), PATIENCE_SECONDS
    )
    expect(app.post).to_contain_text(fingerprint, **PATIENT)
    expect(app.post).to_contain_text(russian("giveaways.entries", count=1))
    telegram.beacon.ahead = 0
    expect(app.post).to_contain_text("1 – Ann", **PATIENT)

    app.click(russian("giveaways.result_button"))
    app.expect_the_bots_chat()
    expect(app.chat.locator("code")).to_have_text(["KEY-ONE"], **PATIENT)
    app.assert_nothing_was_refused()
