"""An operator at their phone, with Dibs and its worker in the test's thread."""

import io

from django.contrib.auth.models import Group, User
from PIL import Image

from bot.drafts.jobs import run_errands
from bot.operators import linking
from bot.registration import refresh_profile
from pools.locks import lock_holder
from tests.support.driver import buttons

CHANNEL, OTHER = -1001000000077, -1001000000078


def picture(colour="red"):
    Image.new("RGB", (64, 48), colour).save(file := io.BytesIO(), "JPEG")
    return file.getvalue()


class Phone:
    def __init__(self, dibs, person, role=None):
        self.dibs, self.person, self.telegram = dibs, person, dibs.telegram
        refresh_profile()
        if role:
            self.telegram.person(person.id, started=True)
            self.user = User.objects.create_user(f"op{person.id}", password="x", is_staff=True)
            self.user.groups.add(Group.objects.get(name=role))
            linking.link(self.user, lock_holder(f"tg:{person.id}"))

    @property
    def last(self):
        return self.person.messages[-1]

    @property
    def text(self):
        return self.last.get("text") or self.last["caption"]

    @property
    def labels(self):
        return list(buttons(self.last))

    def deliver(self, update):
        answer = self.dibs.post(update)
        self.settle()
        return answer.get("text", "")

    def settle(self):
        run_errands()
        self.dibs.drain()

    def say(self, *texts, **options):
        for text in texts:
            self.deliver(self.person.say(text, deliver=False, **options))
        return self.text

    def pressing(self, label, message=None):
        message = message or self.last
        return self.person.press(buttons(message)[label], message, deliver=False)

    def tap(self, *labels, message=None):
        """The pop-up of the last press, or else the bot's latest message."""
        popups = [self.deliver(self.pressing(label, message)) for label in labels]
        return popups[-1] or self.text

    def send_photo(self, caption="", colour="red", **options):
        self.deliver(self.person.send_photo(picture(colour), caption, deliver=False, **options))
        return self.text

    def send_file(self, content, name="codes.txt"):
        self.deliver(self.person.send_document(content, name, deliver=False))
        return self.text

    def add_channel(self, chat_id=CHANNEL, title="News", username="our_news", **rights):
        self.telegram.add_chat(chat_id, "channel", title, username, owner=self.person.id)
        self.deliver(self.person.add_bot(chat_id, deliver=False, **rights))

    def begin(self, kind="A giveaway", post="Spring keys\nFive of them."):
        self.say("/new")
        self.tap(kind)
        return self.say(post)

    def reach_preview(self):
        """A giveaway of three, in the one known channel and for anybody."""
        self.begin()
        return self.tap("3", "3 days", "News (@our_news)", "No, anybody can")
