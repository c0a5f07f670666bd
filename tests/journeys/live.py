"""Dibs as real processes, with the sandbox calling its webhook."""

import json

from tests.support.waiting import wait_until

# Room for a whole crowd on a machine under load.
PATIENCE_SECONDS = 120


class Live:
    def __init__(self, deployment, telegram):
        self.deployment, self.telegram = deployment, telegram
        telegram.retry_scale = 0.02
        deployment.env.update(TELEGRAM_API_URL=telegram.url, TELEGRAM_SEND_RATE="1000")

    def start(self):
        self.worker = self.deployment.start("work")
        self.deployment.env["PUBLIC_URL"] = self.deployment.serve().url
        self.command("setwebhook")

    def command(self, *arguments):
        return self.deployment.run(*arguments, check=True).stdout

    def claims(self, slug):
        return json.loads(self.command("exportclaims", slug, "--format=json"))

    def count(self, rows):
        return self.deployment.sql(f"SELECT count(*) FROM {rows}")[0][0]

    def settle(self):
        """Waits until every update is stored and the send queue is empty."""
        self.telegram.wait_delivered(PATIENCE_SECONDS)
        unsent = "bot_message WHERE state IN ('queued', 'sending')"
        wait_until(lambda: not self.count(unsent), PATIENCE_SECONDS)

    def answers(self, presses):
        self.telegram.wait_delivered(PATIENCE_SECONDS)
        return [self.telegram.answers[press["callback_query"]["id"]] for press in presses]
