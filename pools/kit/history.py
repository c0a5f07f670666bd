"""Lists of the two tables that grow to millions of rows.

A filter that matches little reads the whole table, and an index for each would slow intake. So the
matching ids are found once, where Django would search to count them and again to show them.
"""

from typing import Any, TypeVar

from django.contrib.admin.views.main import ChangeList
from django.db.models import Model
from django.http import HttpRequest
from django.utils.functional import cached_property

from pools.kit.admin import CappedPaginator, ReadOnlyAdmin
from pools.kit.operations import MAX_ROWS

M = TypeVar("M", bound=Model)


class IdPaginator(CappedPaginator):
    @cached_property
    def ids(self) -> list[int]:
        return list(self.object_list.values_list("pk", flat=True)[:MAX_ROWS])

    @cached_property
    def count(self) -> int:
        return len(self.ids)


class OnePassList(ChangeList):
    paginator: IdPaginator

    def get_results(self, request: HttpRequest) -> None:
        super().get_results(request)
        start = (self.page_num - 1) * self.list_per_page if self.multi_page else 0
        shown = self.paginator.ids[start : start + self.list_per_page]
        self.result_list = self.root_queryset.filter(pk__in=shown)


class HistoryAdmin(ReadOnlyAdmin[M]):
    paginator = IdPaginator
    list_max_show_all = 0

    class Media:
        css = {"all": ["dibs/bot.css"]}

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return OnePassList
