from django.apps import AppConfig


class BotConfig(AppConfig):
    name = "bot"

    def ready(self) -> None:
        from bot import erasure
        from bot.claims import notices
        from pools import ledger

        ledger.recorded.connect(notices.tell)
        ledger.recorded.connect(erasure.erase_traces)
