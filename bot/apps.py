from pools.kit import subjects


class BotConfig(subjects.WithSubjects):
    name = "bot"
    default = True

    def ready(self) -> None:
        super().ready()
        from bot import erasure, identity, personal
        from bot.chat import menu
        from bot.claims import notices
        from bot.draws import edits, membership
        from bot.guests.erasure import take_names_back
        from bot.inbox import rush
        from bot.operators.linking import unlink_the_erased
        from bot.posts import captions, photos
        from bot.questions import prompts
        from bot.words import rewording
        from pools import claiming, ledger, lifecycle, speaking
        from pools.draws.membership import checker
        from pools.kit.giving_way import rush_asked
        from pools.links import addresses
        from pools.personal import SECTIONS
        from pools.posts import designs

        ledger.recorded.connect(notices.tell)
        addresses.prefix_wanted.connect(identity.link_prefix)
        ledger.recorded.connect(edits.hurry)
        checker(membership.still_members)
        claiming.collected.connect(prompts.ask_winners)
        ledger.recorded.connect(prompts.withdraw)
        lifecycle.copied.connect(rewording.copy_words)
        designs.checking.connect(captions.check_design)
        designs.explaining.connect(photos.explain)
        speaking.language_chosen.connect(menu.follow_choice)
        ledger.recorded.connect(unlink_the_erased)
        ledger.recorded.connect(take_names_back)
        ledger.recorded.connect(erasure.erase_traces)
        rush_asked.connect(rush.is_on)
        SECTIONS.update(personal.SECTIONS)
