from pools.kit import subjects


class BotConfig(subjects.WithSubjects):
    name = "bot"
    default = True

    def ready(self) -> None:
        super().ready()
        from bot import erasure, personal
        from bot import gateway as answers
        from bot.claims import notices
        from bot.guests.erasure import take_names_back
        from bot.operators.linking import unlink_the_erased
        from pools import gateway, ledger
        from pools.personal import SECTIONS

        gateway.bot = answers
        ledger.recorded.connect(notices.tell)
        ledger.recorded.connect(unlink_the_erased)
        ledger.recorded.connect(take_names_back)
        ledger.recorded.connect(erasure.erase_traces)
        SECTIONS.update(personal.SECTIONS)
