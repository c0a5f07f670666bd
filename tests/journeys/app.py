"""The sandbox's chat page, as the app of people in Los Angeles. By default they read Russian."""

import re
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from playwright.sync_api import expect

from bot.words.phrases import all_phrases
from bot.words.voice import Voice
from config.rehearsal.deployment import AWKWARD_ZONE
from tests.journeys.live import PATIENCE_SECONDS

CHANNEL = "@dibs_sandbox"
PATIENT = {"timeout": PATIENCE_SECONDS * 1000}


def russian(name, **values):
    words = Voice("ru").plain(all_phrases()[name], **values)
    assert re.search("[а-я]", words), f"{name} has no Russian translation"
    return words


def an_evening():
    """18:00 in a month. Telegram shows no time in the reader's zone that is years ahead."""
    return f"{datetime.now(ZoneInfo(AWKWARD_ZONE)) + timedelta(days=30):%Y-%m-%d}T18:00"


class App:
    def __init__(self, page, telegram, language="ru"):
        self.page, self.telegram, self.language = page, telegram, language
        zone = {"timezoneId": AWKWARD_ZONE}
        page.context.new_cdp_session(page).send("Emulation.setTimezoneOverride", zone)
        page.goto(telegram.url)
        self.chat = page.get_by_role("log")
        self.post = page.get_by_role("article", name="From Sandbox channel").first

    def click(self, name):
        """The newest button that has exactly this name, or one that matches this pattern."""
        self.page.get_by_role("button", name=name, exact=True).last.click(**PATIENT)

    def play(self, name):
        """Go back to someone who has been here, and to their chat with the bot."""
        self.click(name)
        self.click("Dibs")
        self.expect_the_bots_chat()

    def say(self, text):
        self.page.get_by_role("textbox", name="Message").fill(text)
        with self.page.expect_response("**/page/act"):
            self.click("Send")

    def sees(self, words):
        """In the chat, or in a pop-up."""
        expect(self.page.get_by_role("main")).to_contain_text(words, **PATIENT)

    def become(self, name):
        self.page.get_by_label("New person's name").fill(name)
        self.click("Add person")
        expect(self.page.get_by_role("button", name=name, pressed=True)).to_be_visible()
        self.page.get_by_label("Their app's language").fill(self.language)
        with self.page.expect_response("**/page/act"):
            self.click("Set")

    def expect_the_bots_chat(self):
        expect(self.page.get_by_role("button", name="Dibs", pressed=True)).to_be_visible(**PATIENT)

    def expect_the_evening(self, message):
        """The app words the time itself, which it does only if Telegram took the entity."""
        expect(message.locator("time[datetime]").first).to_have_text(
            re.compile("[а-я].*18:00"), **PATIENT
        )

    def assert_nothing_was_refused(self):
        assert [call for call in self.telegram.calls if call.refusal] == []
