"""Where the designs of posts join the core."""

from collections.abc import Sequence

from pools.models import Pool
from pools.posts import designs
from pools.subjects import Subject


class Posts(Subject):
    def check_change(self, pool: Pool, changed: Sequence[str]) -> None:
        designs.check_after_change(pool, changed)

    def copy(self, original: Pool, copy: Pool) -> None:
        designs.copy_design(original, copy)
