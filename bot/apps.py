from django.apps import AppConfig


class BotConfig(AppConfig):
    name = "bot"

    def ready(self) -> None:
        from bot import erasure
        from bot.claims import notices
        from bot.words import rewording
        from pools import ledger, lifecycle

        ledger.recorded.connect(notices.tell)
        lifecycle.copied.connect(rewording.copy_words)
        ledger.recorded.connect(erasure.erase_traces)
