from django.apps import AppConfig


class BotConfig(AppConfig):
    name = "bot"

    def ready(self) -> None:
        from bot import erasure, menu, personal
        from bot.claims import captions, notices
        from bot.draws import edits, membership
        from bot.outbox import postphotos
        from bot.words import rewording
        from pools import designs, ledger, lifecycle, speaking
        from pools.draws.membership import checker
        from pools.personal import SECTIONS

        ledger.recorded.connect(notices.tell)
        ledger.recorded.connect(edits.hurry)
        checker(membership.still_members)
        lifecycle.copied.connect(rewording.copy_words)
        designs.checking.connect(captions.check_design)
        designs.explaining.connect(postphotos.explain)
        speaking.language_chosen.connect(menu.follow_choice)
        ledger.recorded.connect(erasure.erase_traces)
        SECTIONS.update(personal.SECTIONS)
