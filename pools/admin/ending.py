"""Winding a pool up: withdrawing its codes, and calling it off."""

from django.http import HttpRequest

from pools import stock
from pools.actions import calling_off
from pools.admin.actions import carry_out
from pools.door.panels import AttendanceAdmin
from pools.kit.admin import actor_of
from pools.kit.operations import Outcome, operation
from pools.models import Pool


class EndingAdmin(AttendanceAdmin):
    @operation(
        "Withdraw unused codes",
        warning="The codes that nobody has are deleted, and the capacity falls by as many. "
        "Export them first if you want to keep them.",
        when=lambda pool: (
            pool.uses_codes and pool.remaining and (pool.stock_in_doubt or not pool.sealed)
        ),
        danger=True,
    )
    def withdraw(self, request: HttpRequest, pool: Pool) -> str:
        return f"Codes withdrawn: {stock.withdraw_unused(pool, actor_of(request)):,}."

    @operation(
        "Call off",
        warning="The pool shuts for good. Everyone loses their slot or their place in line and is "
        "told, and every payment is refunded. This cannot be undone.",
        when=lambda pool: not pool.called_off_at,
        danger=True,
    )
    def call_off(self, request: HttpRequest, pool: Pool) -> Outcome:
        return carry_out(request, calling_off.start(pool, actor_of(request)))
