"""From an empty data folder to a giveaway's winner, with two settings and nothing but the chat."""

import re

import pytest
from playwright.sync_api import expect

from config.rehearsal.deployment import Deployment
from config.rehearsal.processes import free_port
from tests.drafts.rig import picture
from tests.journeys.app import PATIENT, App
from tests.support.waiting import wait_until

NEWS = "Indie games (@indie_games)"


@pytest.mark.sqlite
@pytest.mark.long
def test_a_giveaway_is_run_from_a_phone(telegram, page, tmp_path):
    settings = {"TELEGRAM_BOT_TOKEN": telegram.token, "DIBS_OWNER": "@olga_k"}
    stand_ins = {"DIBS_BEACON_URL": telegram.beacon_url, "DIBS_BEACON_KEY": telegram.beacon.key}
    stand_ins |= {"TELEGRAM_API_URL": telegram.url, "DIBS_DRAW_DELAY": "1"}
    with Deployment(tmp_path / "dibs", **settings, **stand_ins) as deployment:
        up = deployment.start("up", f"--port={free_port()}")
        app = App(page, telegram, "en", phone=True)
        app.become("Olga", "olga_k")
        app.create_channel("Indie games", "indie_games")
        app.play("Olga")

        app.taps = 0
        app.say("/start")
        app.press("Add the bot to your channel")
        app.pick("Indie games")
        app.click("Dibs")
        app.sees("I am in Indie games")
        wait_until(
            lambda: any("scope" in call.params for call in telegram.calls_to("setMyCommands"))
        )
        app.use_menu("/new")
        app.press("A giveaway")
        app.sees("Send me the post")
        app.send_photo(picture(), "A signed copy\nFor **one** of you.")
        app.press("1")
        app.press("3 days")
        app.press(NEWS, under="Where shall I post it?")
        app.press(NEWS, under="Must people be in a channel")
        app.press("Publish now")
        app.sees("A signed copy is open")
        to_publish = app.taps

        app.become("Ben")
        app.open_chat("Indie games")
        post = app.message("A signed copy")
        expect(post.get_by_role("img")).to_be_visible(**PATIENT)
        app.join()
        app.press("Enter")
        app.sees("ticket")
        app.play("Olga")

        app.taps = 0
        app.use_menu("/notices")
        app.press("⬜ Messages from people")
        app.use_menu("/manage")
        app.press("A signed copy (a-signed-copy)")
        app.press("Draw now")
        app.press("Yes, draw now")
        app.sees("It is drawn. Winners: 1. Entries: 1.")
        to_draw = app.taps

        app.play("Ben")
        app.say("/start")
        app.sees("won")
        app.say("Thank you! How do I get it?")
        app.play("Olga")
        app.taps = 0
        app.reply("How do I get it?", "Send me your address.")
        to_reply = app.taps
        app.play("Ben")
        app.sees("Send me your address.")

        app.play("Olga")
        app.use_menu("/login")
        admin = app.open_link(re.compile("admin.enter"))
        admin.get_by_role("button", name="Log in as owner").click()
        expect(admin.get_by_role("link", name="Conversations")).to_be_visible()
        assert "Password" not in up.output
    assert (to_publish, to_draw, to_reply) == (13, 8, 2)
    app.assert_nothing_was_refused()
