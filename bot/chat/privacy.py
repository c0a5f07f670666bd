from collections.abc import Sequence
from typing import Any

from bot.chat import menu
from pools import ledger
from pools.models import Event


def reset_menus(events: Sequence[Event], **signal: Any) -> None:
    """Erasure forgets a chosen language, so the chat's own menu goes too."""
    for event in events:
        # The holder was read before the erasure, and still shows the choice.
        if event.kind == Event.Kind.ERASED and event.holder and event.holder.language:
            menu.follow_choice(event.holder)


ledger.recorded.connect(reset_menus)
