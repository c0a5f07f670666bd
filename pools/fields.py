"""The table of a pool's settings.

A row here gives a field of `Pool` its place on the form, its flag, its field in the API, and its
part in copies and series. The form and `createpool --help` keep the order of the rows.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

DROP, GIVEAWAY, EVENT = KINDS = "drop", "giveaway", "event"
# The form's first section.
MAIN = ""
_WHO = "Who can take part"


@dataclass(frozen=True)
class Setting:
    name: str
    # Its heading on the form. None keeps it off the form.
    section: str | None = MAIN
    # Its flag of `createpool`, if it has one to itself, and the flag's line of help.
    flag: str = ""
    help: str = ""
    kinds: tuple[str, ...] = KINDS
    # Why a pool of another kind is refused if it has a value. Empty lets the value lie unused.
    why_not: str = ""
    changeable: bool = True
    # Whether a copy takes it over. The dates of a series share the same settings.
    copied: bool = True
    in_api: bool = True
    # Whether it can make the pool's post longer, so that a change must check that the post fits.
    in_post: bool = False
    # A time is given on the clock of the pool's zone, and moves with a copy or an event's start.
    is_time: bool = False
    # A duration is typed and shown in words, and stored as a number of this unit.
    unit: str = ""
    # The kinds for which a new pool's form has it in view at first, wherever its section is.
    first_for: tuple[str, ...] = ()


_of_giveaways = partial(Setting, kinds=(GIVEAWAY,), why_not="This is only for a giveaway.")
_of_events = partial(
    Setting, kinds=(EVENT,), why_not="This is only for an event, which needs a start."
)
_first_come = partial(Setting, kinds=(DROP, EVENT))

# fmt: off
SETTINGS = (
    Setting("is_draw", None, "--draw", "take entries, and draw at --closes", in_post=True),
    Setting("title", MAIN, "--title", in_post=True, first_for=KINDS),
    _of_events("starts_at", MAIN, "--starts", "makes it an event; sign-up ends then",
               why_not="A giveaway cannot also be an event.", in_post=True, is_time=True,
               first_for=(EVENT,)),
    _of_events("ends_at", MAIN, "--ends", in_post=True, is_time=True, first_for=(EVENT,)),
    _of_events("all_day", MAIN, in_post=True),
    _of_events("place", MAIN, "--place", in_post=True, first_for=(EVENT,)),
    Setting("capacity", first_for=KINDS),
    _of_giveaways("prizes", MAIN, "--prize", "repeat it, the best first", in_post=True,
                  first_for=(GIVEAWAY,)),
    Setting("uses_codes", changeable=False, first_for=(DROP,)),
    Setting("opens_at", MAIN, "--opens", "as in 2027-03-26T18:00", in_post=True, is_time=True,
            first_for=(DROP,)),
    Setting("closes_at", MAIN, "--closes", in_post=True, is_time=True, first_for=(DROP, GIVEAWAY)),
    Setting("time_zone", MAIN, "--time-zone", "of the pool and its times (default TIME_ZONE)",
            in_post=True, first_for=KINDS),
    Setting("paused", None, copied=False),

    _of_events("remind_seconds", "Event", "--remind",
               "remind the holders this long before the start; repeat it for up to five",
               unit="second"),
    _of_events("daily_entry", "Event", "--daily-entry", "let each pass in once a day"),

    _of_giveaways("invites", "Giveaway", "--invites",
                  "each invited friend adds a chance, up to this many", in_post=True),
    _of_giveaways("collect_seconds", "Giveaway", "--collect-seconds",
                  "time until a prize goes to a reserve, as in '2 days'", in_post=True,
                  unit="second"),
    _of_giveaways("exclude_winners_days", "Giveaway", "--exclude-winners-days",
                  "pass over winners of the last days", in_post=True, unit="day"),
    _of_giveaways("show_winners", "Giveaway", "--show-winners", "publish the winners' names",
                  in_post=True),

    _first_come("needs_approval", "Approval", "--approve", "take applications, which you decide on",
                why_not="A giveaway's winners are chosen by its draw.", in_post=True),
    _first_come("max_party", "Parties", "--max-party", "seats that one person can claim",
                why_not="A giveaway gives one to a person, with no parties.", in_post=True),
    _first_come("waitlist", "Waitlist", "--waitlist",
                why_not="A giveaway has reserves in place of a waitlist.", in_post=True),
    _first_come("offer_seconds", "Waitlist", "--offer-seconds", "offer a freed slot for this long",
                why_not="A giveaway has a time to collect in place of offers.", unit="second"),
    _first_come("price_stars", "Price", "--price-stars",
                why_not="Entry to a giveaway is free.", in_post=True),
    _first_come("price", "Price", "--price", "paid outside Telegram, as in '25.00 EUR'",
                why_not="Entry to a giveaway is free.", in_post=True),
    _first_come("pay_note", "Price", "--pay-note", "how to pay that price"),
    _first_come("pay_url", "Price", "--pay-url", "where to pay it; can use {reference}, {amount}"),
    _first_come("pay_at_door", "Price", "--pay-at-door", "grant at once, and collect at the door",
                in_post=True),
    _first_come("hold_seconds", "Price", "--hold-seconds",
                "time to pay (default 10 minutes; 3 days with --price)", unit="second"),
    _first_come("buyer_may_cancel", "Price", "--buyer-may-cancel", in_post=True),
    _first_come("cancel_until", "Cancelling", "--cancel-until",
                "no cancelling or refund from then on",
                why_not="This is not for a giveaway.", in_post=True, is_time=True),

    Setting("listed", _WHO, "--link-only", "leave it out of /pools"),
    Setting("personal_only", _WHO, "--personal-only", "admit only by personal links",
            in_post=True),
    Setting("public_page", _WHO, "--public-page",
            "give it a public page although it is not listed"),
    Setting("entry_rules", _WHO, "--entry-rule",
            "username, premium, boost or challenge; can be repeated", in_post=True),
    Setting("required_chat", _WHO, first_for=(GIVEAWAY,)),
    Setting("join_url", _WHO),
    # The API has the whole list, as `required_chats`.
    Setting("more_chats", _WHO, in_api=False),

    Setting("questions", "Questions"),
    Setting("description", "Wording", "--description", "shown in posts and invoices", in_post=True),
    Setting("win_message", "Wording", "--win-message", "can use {name}, {title} and {code}"),
    Setting("language", "Languages", "--language", "of its posts (default DIBS_LANGUAGE)",
            in_post=True),
    Setting("translations", "Languages", in_post=True),
)
# fmt: on


def names(test: Callable[[Setting], object]) -> tuple[str, ...]:
    return tuple(setting.name for setting in SETTINGS if test(setting))


def lacked_by(kind: str) -> list[Setting]:
    return [setting for setting in SETTINGS if kind not in setting.kinds]


CHANGEABLE = names(lambda setting: setting.changeable)
COPIED = names(lambda setting: setting.copied)
TIMES = names(lambda setting: setting.is_time)
# Each setting that is one duration, with its unit. The reminders are a list of them.
DURATIONS = {
    each.name: each.unit for each in SETTINGS if each.unit and each.name != "remind_seconds"
}
# What a pool that is called off keeps for good.
SCHEDULE = {"time_zone", *TIMES, "all_day", "paused"}
