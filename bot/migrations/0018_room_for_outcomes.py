"""A seen row is written again with its outcome. With room on its page, that touches no index."""

from collections.abc import Callable
from typing import Any

from django.db import migrations


def _fill(percent: int) -> Callable[[Any, Any], None]:
    def alter(apps: Any, editor: Any) -> None:
        if editor.connection.vendor == "postgresql":
            editor.execute(f"ALTER TABLE bot_seenupdate SET (fillfactor = {percent})")

    return alter


class Migration(migrations.Migration):
    dependencies = [("bot", "0017_kept_claims")]

    operations = [migrations.RunPython(_fill(50), _fill(100))]
