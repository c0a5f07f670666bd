"""A drop in a channel, as people meet it in an app: post, press, win, collect."""

import pytest
from playwright.sync_api import expect

from tests.journeys.live import PATIENCE_SECONDS, Live
from tests.support.driver import buttons
from tests.support.waiting import wait_until

CHANNEL = "@dibs_sandbox"
PATIENT = {"timeout": PATIENCE_SECONDS * 1000}


@pytest.mark.sqlite
def test_strangers_get_their_codes_from_a_post_and_from_its_forward(
    deployment, telegram, page, tmp_path
):
    def click(name):
        page.get_by_role("button", name=name, exact=True).click()

    def become(name):
        page.get_by_label("New person's name").fill(name)
        click("Add person")
        expect(page.get_by_role("button", name=name, pressed=True)).to_be_visible()

    def press_the_post():
        click("Sandbox channel")
        (label,) = buttons(telegram.messages(CHANNEL)[0])
        click(label)

    def expect_the_bots_chat(codes):
        expect(page.get_by_role("button", name="Dibs", pressed=True)).to_be_visible(**PATIENT)
        expect(page.get_by_role("article").first).to_contain_text("/start keys")
        expect(page.get_by_role("log").locator("code")).to_have_text(codes, **PATIENT)

    telegram.furnish()
    (file := tmp_path / "keys.txt").write_text("KEY-ONE\nKEY-TWO\n")
    dibs = Live(deployment, telegram)
    dibs.start()
    dibs.command("createpool", "keys", "--codes", file)
    dibs.command("announce", "keys", f"--chat={CHANNEL}")
    wait_until(lambda: telegram.messages(CHANNEL), PATIENCE_SECONDS)
    page.goto(telegram.url)

    become("Ann")
    press_the_post()
    expect_the_bots_chat(["KEY-ONE"])

    click("Sandbox channel")
    post = page.get_by_role("article", name="From Sandbox channel")
    expect(post.locator(".keys button")).to_have_count(1)
    click("Forward")
    copy = page.get_by_role("article").filter(has_text="Forwarded from Sandbox channel")
    expect(copy).to_be_visible()
    become("Bob")
    click("Sandbox group")
    expect(copy).to_be_visible()
    expect(copy.locator(".keys button")).to_have_count(0)
    copy.get_by_role("link").click()
    expect_the_bots_chat(["KEY-TWO"])

    wait_until(lambda: "Sold out" in telegram.messages(CHANNEL)[0]["text"], PATIENCE_SECONDS)
    assert "Claim" not in buttons(telegram.messages(CHANNEL)[0])
    press_the_post()
    expect_the_bots_chat(["KEY-TWO", "KEY-TWO"])

    collected = {c["name"]: c["code"] for c in dibs.claims("keys") if c["collected_at"]}
    assert collected == {"Ann": "KEY-ONE", "Bob": "KEY-TWO"}
    assert [call for call in telegram.calls if call.refusal] == []
