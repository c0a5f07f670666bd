"""Dibs inside the test's own thread and transaction, talking to a sandbox over real HTTP."""

import json
from concurrent.futures import wait

from django.conf import settings
from django.test import Client

from bot.inbox.intake import Writer
from bot.models import SeenUpdate
from bot.outbox.sender import Sender
from pools.kit import jobs
from tests.support.conformance import check_call


class InlineIntake(Writer):
    """The real writer in the test's thread. Another thread could not see uncommitted rows."""

    def submit(self, update):
        return self.submit_together([update])[0]

    def submit_together(self, updates):
        results = [Writer.submit(self, update) for update in updates]
        while not all(result.done() for result in results):
            self.step()
        return results


class Driver:
    def __init__(self, telegram):
        self.telegram = telegram
        self.intake = InlineIntake()
        self.sender = Sender()
        self.expects_failures = False

    def post_raw(self, body, secret=None):
        secret = settings.TELEGRAM_WEBHOOK_SECRET if secret is None else secret
        headers = {"X-Telegram-Bot-Api-Secret-Token": secret}
        return Client().post("/telegram/webhook/", body, "application/json", headers=headers)

    def post(self, update):
        """Deliver an update. Returns the call in the webhook's response, or {}."""
        response = self.post_raw(json.dumps(update))
        assert response.status_code == 200, response.content
        if not self.expects_failures:
            for seen in SeenUpdate.objects.filter(update_id=update["update_id"], state="failed"):
                raise AssertionError(seen.error)
        if answer := response.json():
            check_call(answer["method"], {k: v for k, v in answer.items() if k != "method"})
        return answer

    def say(self, person, text, **options):
        """Deliver a message, send what is queued, and return the person's new messages."""
        before = len(person.messages)
        self.post(person.say(text, deliver=False, **options))
        self.drain()
        return person.messages[before:]

    def press(self, person, data, message=None):
        """Deliver a press, send what is queued, and return the press's answer."""
        answer = self.post(person.press(data, message, deliver=False))
        self.drain()
        return answer

    def send_once(self):
        """One step of the sender, waited for and settled. Returns how many calls it made."""
        self.sender.step()
        calls = len(self.sender.in_flight)
        wait(self.sender.in_flight)
        self.sender.settle_ended()
        return calls

    def sweep(self):
        for job in jobs.sweeps():
            job.run()

    def drain(self):
        """Send and sweep until nothing more can go now."""
        while True:
            while self.send_once():
                pass
            self.sweep()
            if not self.send_once():
                return


def buttons(message):
    """A message's buttons by label: the callback data, or else the whole button."""
    rows = message.get("reply_markup", {}).get("inline_keyboard", [])
    return {button["text"]: button.get("callback_data", button) for row in rows for button in row}
