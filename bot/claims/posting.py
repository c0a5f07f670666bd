"""What a pool's post says."""

from typing import Any

from django.utils import timezone

from bot import wording
from pools.models import Pool


def post_content(pool: Pool) -> dict[str, Any]:
    return wording.render("post", pool=pool, shut=pool.shut_because(timezone.now())).params()
