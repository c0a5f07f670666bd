from django.db import models

from pools.kit.errors import Refused

__all__ = ["Refusal", "Refused"]


class Refusal(models.TextChoices):
    """Why a person got no slot, or could not give one up."""

    NOT_OPEN = "not_open", "The pool is not open yet."
    CLOSED = "closed", "The pool is closed."
    CALLED_OFF = "called_off", "The pool has been called off."
    PAUSED = "paused", "The pool is paused."
    SOLD_OUT = "sold_out", "No slot is left."
    BANNED = "banned", "The holder is banned."
    HAD_CODE = "had_code", "The holder has already had a code from this pool."
    NOT_MEMBER = "not_member", "The holder is not in the required chat."
    UNCHECKED = "unchecked", "Membership of the required chat could not be checked."
    NO_CLAIM = "no_claim", "There is no such live claim."
    SEALED = "sealed", "The entries are sealed."
    CODE_SEEN = "code_seen", "The code has been revealed."
    PAID = "paid", "The slot is paid for."
    WRONG_ORDER = "wrong_order", "The buyer, amount or currency is not that of the invoice."
