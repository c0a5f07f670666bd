"""Where applications join the core. Importing `deciding` registers its sweep."""

from collections.abc import Sequence

from django.core.exceptions import ValidationError

from pools.approvals import deciding as deciding
from pools.models import Claim, Pool
from pools.subjects import Subject


class Approvals(Subject):
    def check_change(self, pool: Pool, changed: Sequence[str]) -> None:
        is_dropped = "needs_approval" in changed and not pool.needs_approval
        if is_dropped and pool.claims.filter(state=Claim.State.APPLIED).exists():
            why = "Approve or decline the open applications first, or newcomers would pass them."
            raise ValidationError({"needs_approval": why})
