from django.db import models

from pools.kit.errors import Refused

__all__ = ["Refusal", "Refused"]


class Refusal(models.TextChoices):
    """Why a person got no slot, or could not give one up."""

    NOT_OPEN = "not_open", "The pool is not open yet."
    CLOSED = "closed", "The pool is closed."
    CALLED_OFF = "called_off", "The pool has been called off."
    PAUSED = "paused", "The pool is paused."
    NO_STOCK = "no_stock", "The pool has no codes or prizes to give yet."
    SOLD_OUT = "sold_out", "No slot is left."
    BANNED = "banned", "The holder is banned."
    HAD_CODE = "had_code", "The holder has already had a code from this pool."
    NOT_MEMBER = "not_member", "The holder is not in the required chat."
    UNCHECKED = "unchecked", "Membership of the required chat could not be checked."
    PARTY_SIZE = "party_size", "The pool takes no party of this size."
    NO_ROOM = "no_room", "Too few seats are left for the party."
    OTHERS_WAIT = "others_wait", "A party cannot grow while others wait."
    PARTY_PRICED = "party_priced", "A party that has a price cannot change size."
    NEEDS_LINK = "needs_link", "The pool admits only those who have a personal link."
    LINK_USED = "link_used", "The personal link has been used by someone else."
    LINK_EXPIRED = "link_expired", "The personal link has expired."
    DECLINED = "declined", "The holder's application has been declined."
    NEEDS_APPROVAL = "needs_approval", "Only an approved application gets seats in this pool."
    AT_LIMIT = "at_limit", "The holder has as many slots in the lineup as its limit allows."
    NEEDS_SLOT = "needs_slot", "The holder lacks the slot that the lineup needs."
    NEEDED = "needed", "A paid slot that cannot be cancelled needs this one."
    NOT_AN_OPTION = "not_an_option", "The two pools are not options of one lineup."
    PRICES_DIFFER = "prices_differ", "The two options have different prices."
    TOO_OFTEN = "too_often", "The holder has changed their mind too often in one day."
    NO_CLAIM = "no_claim", "There is no such live claim."
    SEALED = "sealed", "The entries are sealed."
    CODE_SEEN = "code_seen", "The code has been revealed."
    PAID = "paid", "The slot is paid for."
    TOO_LATE = "too_late", "The time for cancelling has ended."
    CHECKED_IN = "checked_in", "The holder has been let in at the door."
    WRONG_ORDER = "wrong_order", "The buyer, amount or currency is not that of the invoice."
