from typing import Any


def with_length_kept(pool: Any, changes: dict[str, Any]) -> dict[str, Any]:
    return changes
