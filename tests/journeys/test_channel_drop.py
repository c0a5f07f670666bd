"""A drop in a channel, as people meet it in an app: post, press, win, collect."""

import pytest
from playwright.sync_api import expect

from tests.journeys.app import CHANNEL, PATIENT, App, russian
from tests.journeys.live import PATIENCE_SECONDS, Live
from tests.support.driver import buttons
from tests.support.waiting import wait_until


@pytest.mark.sqlite
def test_strangers_get_their_codes_from_a_post_and_from_its_forward(
    deployment, telegram, page, tmp_path
):
    def press_the_post():
        app.click("Sandbox channel")
        (label,) = buttons(telegram.messages(CHANNEL)[0])
        app.click(label)

    def expect_the_bots_chat(codes):
        app.expect_the_bots_chat()
        expect(page.get_by_role("article").first).to_contain_text("/start keys")
        expect(page.get_by_role("log").locator("code")).to_have_text(codes, **PATIENT)
        expect(app.chat).to_contain_text(russian("cards.copy_button"))

    telegram.furnish()
    deployment.env["DIBS_LANGUAGE"] = "ru"
    (file := tmp_path / "keys.txt").write_text("KEY-ONE\nKEY-TWO\n")
    dibs = Live(deployment, telegram)
    dibs.start()
    dibs.command("createpool", "keys", "--codes", file)
    dibs.command("announce", "keys", f"--chat={CHANNEL}")
    wait_until(lambda: telegram.messages(CHANNEL), PATIENCE_SECONDS)
    app = App(page, telegram)

    app.become("Ann")
    press_the_post()
    expect_the_bots_chat(["KEY-ONE"])

    app.click("Sandbox channel")
    expect(app.post.locator(".keys button")).to_have_count(1)
    app.click("Forward")
    copy = page.get_by_role("article").filter(has_text="Forwarded from Sandbox channel")
    expect(copy).to_be_visible()
    app.become("Bob")
    app.click("Sandbox group")
    expect(copy).to_be_visible()
    expect(copy.locator(".keys button")).to_have_count(0)
    copy.get_by_role("link").click()
    expect_the_bots_chat(["KEY-TWO"])

    sold_out = russian("posts.sold_out")
    wait_until(lambda: sold_out in telegram.messages(CHANNEL)[0]["text"], PATIENCE_SECONDS)
    assert russian("posts.claim_button") not in buttons(telegram.messages(CHANNEL)[0])
    press_the_post()
    expect_the_bots_chat(["KEY-TWO", "KEY-TWO"])

    collected = {c["name"]: c["code"] for c in dibs.claims("keys") if c["collected_at"]}
    assert collected == {"Ann": "KEY-ONE", "Bob": "KEY-TWO"}
    app.assert_nothing_was_refused()
