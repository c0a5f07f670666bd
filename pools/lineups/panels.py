"""What a pool's page says of the lineups that it has to do with."""

from typing import Any

from django.http import HttpRequest

from pools.admin.panels import Panel
from pools.models import Pool


class OptionPanel(Panel):
    notices = "admin/pools/pool/lineup.html"

    def context(self, request: HttpRequest, pool: Pool) -> dict[str, Any] | None:
        return {"needed_by": pool.needed_by.order_by("pk")} if pool.family else None
