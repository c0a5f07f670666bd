from pools.kit import subjects


class BotConfig(subjects.WithSubjects):
    name = "bot"
    default = True

    def ready(self) -> None:
        super().ready()
        from bot import erasure, personal  # noqa: F401
        from bot import gateway as answers
        from bot.claims import notices
        from bot.guests.erasure import take_names_back
        from pools import gateway, ledger

        gateway.bot = answers
        ledger.recorded.connect(notices.tell)
        ledger.recorded.connect(take_names_back)
