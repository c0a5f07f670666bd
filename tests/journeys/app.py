"""The sandbox's chat page, as the app of people in Los Angeles. By default they read Russian."""

import re
from contextlib import contextmanager
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from playwright.sync_api import expect

from bot.words.phrases import all_phrases
from bot.words.voice import Voice
from config.rehearsal.deployment import AWKWARD_ZONE
from tests.journeys.live import PATIENCE_SECONDS

CHANNEL = "@dibs_sandbox"
PHONE = {"width": 360, "height": 740}
PATIENT = {"timeout": PATIENCE_SECONDS * 1000}


def russian(name, **values):
    words = Voice("ru").plain(all_phrases()[name], **values)
    assert re.search("[а-я]", words), f"{name} has no Russian translation"
    return words


def an_evening():
    """18:00 in a month. Telegram shows no time in the reader's zone that is years ahead."""
    return f"{datetime.now(ZoneInfo(AWKWARD_ZONE)) + timedelta(days=30):%Y-%m-%d}T18:00"


class App:
    def __init__(self, page, telegram, language="ru", *, phone=False):
        self.page, self.telegram, self.language = page, telegram, language
        # Each button or link that is pressed and each file that is chosen. Typing is not counted.
        self.taps = 0
        if phone:
            page.set_viewport_size(PHONE)
        zone = {"timezoneId": AWKWARD_ZONE}
        page.context.new_cdp_session(page).send("Emulation.setTimezoneOverride", zone)
        page.goto(telegram.url)
        self.chat = page.get_by_role("log")
        self.post = page.get_by_role("article", name="From Sandbox channel").first

    def click(self, name):
        """The newest button that has exactly this name, or one that matches this pattern."""
        self._tap(self.page.get_by_role("button", name=name, exact=True).last)

    def _tap(self, control):
        control.click(**PATIENT)
        self.taps += 1

    def _acting(self):
        return self.page.expect_response("**/page/act", **PATIENT)

    def play(self, name):
        """Go back to someone who has been here, and to their chat with the bot."""
        self._tap(
            self.page.get_by_role("group", name="People")
            .get_by_role("button", name=name, exact=True)
            .last
        )
        self.click("Dibs")
        self.expect_the_bots_chat()

    def say(self, text):
        self.page.get_by_role("textbox", name="Message").fill(text)
        with self._acting():
            self.click("Send")

    def send_photo(self, content, caption=""):
        self._attach("Send a photo", "photo.jpg", content, caption)

    def send_file(self, content, name, caption=""):
        self._attach("Send a file", name, content, caption)

    def _attach(self, control, name, content, caption):
        self.page.get_by_role("textbox", name="Message").fill(caption)
        file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
        with self._acting():
            self.page.get_by_label(control, exact=True).set_input_files(file)
        self.taps += 1

    def message(self, words):
        """The newest message of this chat that has these words."""
        return self.chat.get_by_role("article").filter(has_text=words).last

    def press(self, label, under=""):
        """A button under the newest message that has it, and has the words `under`."""
        messages = self.chat.get_by_role("article").filter(has_text=under)
        with self._acting():
            self._tap(messages.get_by_role("button", name=label, exact=True).last)

    def reply(self, words, text):
        self._tap(self.message(words).get_by_role("button", name="Reply", exact=True).first)
        self.say(text)

    def use_menu(self, command):
        self.click("Menu")
        menu = self.page.get_by_role("dialog", name="Menu")
        with self._acting():
            self._tap(menu.get_by_role("button", name=re.compile(rf"^\{command} ")))

    def open_link(self, name):
        """Tap the newest link or url button to this machine, and return the tab that opens."""
        link, key = (self.chat.get_by_role(role, name=name) for role in ("link", "button"))
        with self.page.context.expect_page(**PATIENT) as opened:
            self._tap(link.or_(key).last)
        opened.value.set_viewport_size(self.page.viewport_size)
        opened.value.wait_for_load_state()
        return opened.value

    def open_chat(self, title):
        chats = self.page.get_by_role("group", name="Chats")
        self._tap(chats.get_by_role("button", name=title, exact=True))
        self._expect_chat(title)

    def _expect_chat(self, title):
        expect(self.page.locator("#header h2 bdi")).to_have_text(title, **PATIENT)

    def create_channel(self, title, username=""):
        """It belongs to the person, and opens. The bot is not in it."""
        self.click("New channel")
        self._name_channel(title, username)
        self._expect_chat(title)

    def _name_channel(self, title, username):
        dialog = self.page.get_by_role("dialog", name="New channel")
        dialog.get_by_label("Title").fill(title)
        dialog.get_by_label("Public username").fill(username)
        self.click("Create")
        expect(dialog).to_have_count(0)

    def pick(self, title):
        """In the picker that a `startchannel` link or a `request_chat` button has opened."""
        choice = self.page.get_by_role("dialog").get_by_role("button", name=title, exact=True)
        expect(choice).to_be_visible(**PATIENT)
        with self._acting():
            self._tap(choice)

    def pick_new_channel(self, title, username=""):
        self._tap(self.page.get_by_role("dialog").get_by_role("button", name="New channel"))
        with self.page.expect_response(lambda answer: '"to":' in (answer.request.post_data or "")):
            self._name_channel(title, username)

    def add_bot(self):
        self._switch("Add bot", "Remove bot")

    def join(self):
        self._switch("Join", "Leave")

    def leave(self):
        self._switch("Leave", "Join")

    def _switch(self, before, after):
        header = self.page.locator("#header")
        self._tap(header.get_by_role("button", name=before, exact=True))
        expect(header.get_by_role("button", name=after, exact=True)).to_be_visible(**PATIENT)

    def sees(self, words):
        """In the chat, or in a pop-up."""
        expect(self.page.get_by_role("main")).to_contain_text(words, **PATIENT)

    def become(self, name, username=""):
        with self._details():
            self.page.get_by_label("New person's name").fill(name)
            self.click("Add person")
            expect(self.page.get_by_role("button", name=name, pressed=True)).to_be_visible()
            self.page.get_by_label("Their app's language").fill(self.language)
            with self._acting():
                self.click("Set")
            if username:
                self.page.get_by_label("Their username").fill(username)
                with self._acting():
                    self.click("Save")

    @contextmanager
    def _details(self):
        """A phone folds a person's details away. They are no part of an app, so no tap counts."""
        unfold, taps = self.page.get_by_role("button", name="People…"), self.taps
        if is_folded := unfold.is_visible():
            unfold.click()
        yield
        if is_folded:
            unfold.click()
        self.taps = taps

    def expect_the_bots_chat(self):
        expect(self.page.get_by_role("button", name="Dibs", pressed=True)).to_be_visible(**PATIENT)

    def expect_the_evening(self, message):
        """The app words the time itself, which it does only if Telegram took the entity."""
        expect(message.locator("time[datetime]").first).to_have_text(
            re.compile("[а-я].*18:00"), **PATIENT
        )

    def assert_nothing_was_refused(self):
        assert [call for call in self.telegram.calls if call.refusal] == []
