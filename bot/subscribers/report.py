"""What the command and the admin say of an import."""

from bot.subscribers.importing import Imported
from bot.subscribers.reading import SubscriberFile

# Enough to see the kind of fault without scrolling the counts away.
MAX_REJECTS_SHOWN = 20


def report(found: SubscriberFile, imported: Imported) -> list[str]:
    counts = {
        "added without broadcasts": imported.unsubscribed,
        "known already": imported.known,
        "erased and left out": imported.erased,
        "repeated": imported.repeated,
        "rejected": len(found.rejected),
    }
    parts = [f"{count:,} {what}" for what, count in counts.items() if count]
    return [
        ", ".join([f"{imported.added:,} added", *parts]) + ".",
        *found.notes,
        *(f"Line {each.line}: {each.reason}" for each in found.rejected[:MAX_REJECTS_SHOWN]),
    ]
