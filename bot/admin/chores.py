from django.contrib import admin

from bot.models import Chore
from pools.kit.admin import ReadOnlyAdmin, badge


@admin.register(Chore)
class ChoreAdmin(ReadOnlyAdmin[Chore]):
    list_display = ["name", "status", "ran_at", "due_at", "error"]
    fields = ["status", "ran_at", "due_at", "error"]
    ordering = ["name"]

    def status(self, chore: Chore) -> str:
        if chore.error:
            return badge("failed")
        return badge("done") if chore.ran_at else badge("queued", "Not run yet")
