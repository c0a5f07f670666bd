"""Where the door joins the core."""

from collections.abc import Iterable

from pools.door import auditing, staff
from pools.models import Pool
from pools.subjects import Subject


class Door(Subject):
    def copy(self, original: Pool, copy: Pool) -> None:
        staff.copy_doorkeepers(original, copy)

    def audit(self) -> Iterable[tuple[int, str]]:
        return auditing.problems()
