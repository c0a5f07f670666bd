"""Money that is paid outside Telegram, on the pages of a pool and of a claim."""

from typing import Any

from django.db.models import Q, QuerySet
from django.http import HttpRequest

from pools.admin.panels import Panel
from pools.errors import Refused
from pools.kit.admin import actor_of
from pools.kit.operations import operation
from pools.models import Claim, Pool
from pools.receipts import confirming
from pools.receipts.models import Receipt
from pools.receipts.totals import total_of

State = Claim.State
NOT_PAID = Q(is_paid=False, state__in=[State.HELD, State.GRANTED])


class ReceiptsPanel(Panel):
    section, live = "admin/pools/pool/receipts.html", "receipts"

    def context(self, request: HttpRequest, pool: Pool) -> dict[str, Any] | None:
        if not (pool.price or pool.receipts.exclude(price="").exists()):
            return None
        money = {
            state.value: total_of(pool.receipts.filter(state=state)) for state in Receipt.State
        }
        return {"money": money | {"due": total_of(pool.claims.filter(NOT_PAID))}}


def mark_paid(claim: Claim, actor: str, reference: str = "") -> str:
    """Returns what came of it. Raises Refused if the money got no slot, once that is recorded."""
    receipt = confirming.confirm(claim, actor, reference)
    if receipt.state == Receipt.State.REPAID:
        raise Refused("This payment was counted before, and you have repaid it.")
    if receipt.state == Receipt.State.OWED:
        raise Refused("No slot goes with this payment, so it is listed under Receipts as owed.")
    return f"{receipt.price or 'The confirmation'} is received, and the slot is theirs."


def about_money_owed(claims: QuerySet[Claim]) -> str:
    """Says what the operator would owe if these claims ended."""
    if not (total := total_of(claims.filter(state=State.GRANTED, is_paid=True))):
        return ""
    return f"They paid {total} outside Telegram, which Dibs cannot return. You will owe it to them."


def _may_be_paid(claim: Claim) -> bool:
    has_or_had_hold = claim.state in (State.HELD, State.GRANTED, State.EXPIRED, State.RELEASED)
    return bool(claim.price) and not claim.is_paid and has_or_had_hold


class Payments:
    """The button of a claim's page, and the same for many claims."""

    @operation(
        "Mark paid",
        warning="Go on once you have the money. If the hold has lapsed, they get a slot only if "
        "one is free. Otherwise the money is listed as owed to them.",
        when=_may_be_paid,
        bulk=True,
        forecast=lambda request, rows: (
            f"To receive: {total_of(rows.filter(is_paid=False)) or 'nothing'}."
        ),
    )
    def mark_paid(self, request: HttpRequest, claim: Claim) -> str:
        if not claim.price:
            raise Refused("This claim has no price outside Telegram.")
        return mark_paid(claim, actor_of(request))
