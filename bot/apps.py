from django.apps import AppConfig


class BotConfig(AppConfig):
    name = "bot"

    def ready(self) -> None:
        from bot import erasure, menu
        from bot.claims import notices
        from bot.words import rewording
        from pools import ledger, lifecycle, speaking

        ledger.recorded.connect(notices.tell)
        lifecycle.copied.connect(rewording.copy_words)
        speaking.language_chosen.connect(menu.follow_choice)
        ledger.recorded.connect(erasure.erase_traces)
