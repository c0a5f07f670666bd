"""Winding a pool up: withdrawing its codes, and calling it off."""

from django.http import HttpRequest

from pools import lifecycle, stock
from pools.admin.stock import StockAdmin
from pools.kit.admin import actor_of
from pools.kit.operations import operation
from pools.models import Pool


class EndingAdmin(StockAdmin):
    @operation(
        "Withdraw unused codes",
        warning="The codes that nobody has are deleted, and the capacity falls by as many. "
        "Export them first if you want to keep them.",
        when=lambda pool: pool.uses_codes and pool.remaining,
        danger=True,
    )
    def withdraw(self, request: HttpRequest, pool: Pool) -> str:
        return f"Codes withdrawn: {stock.withdraw_unused(pool, actor_of(request)):,}."

    @operation(
        "Call off",
        warning="The pool closes. Everyone loses their slot or their place in line and is told, "
        "and every payment is refunded. This cannot be undone.",
        danger=True,
    )
    def call_off(self, request: HttpRequest, pool: Pool) -> str:
        ended = lifecycle.call_off(pool, actor_of(request))
        return f"The pool is closed. Claims ended: {ended:,}."
