"""The one check that every request of a limited login passes. An unlisted page is closed.

The rows of lists, searches and choices are cut down by `ReadOnlyAdmin`, with `request.limits`.
"""

from typing import Any

from django.db.models import Model
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect

from pools.access.models import Access
from pools.access.rules import Limits
from pools.door import staff
from pools.models import Lineup, Pool

OWN_ACCOUNT = {
    *("logout", "password_change", "password_change_done", "jsi18n", "markup"),
    *("factor", "factor_set_up", "factor_codes", "factor_renew", "factor_turn_off"),
}
DOORS = {
    "door",
    *(f"door_{p}" for p in ["count", "search", "enter", "scan", "admit", "undo", "paid"]),
}
# By model, the pages and the operations that it has besides its list and a row's page.
PAGES = {
    "pools.pool": "figures draw sources attendance import post post_preview links answers export "
    "applicants receipts pause resume call_off draw_now withdraw announce issue_link move_answers "
    "ask_now answer_photo",
    "pools.lineup": "figures export announce",
    "pools.claim": "history approve decline allow_again mark_paid move_to_head change_answers "
    "resize switch reveal replace_code release refund",
    "pools.holder": "grant",
    "pools.code": "history restock",
    "pools.event": "history",
    "pools.payment": "history refund",
    "pools.receipt": "history mark_repaid",
    "pools.personallink": "history revoke",
    "pools.longaction": "history figures stop",
    "bot.post": "history post_again give_up",
}
# These pages and operations of a pool are about its whole series.
OF_A_SERIES = {
    *("use_for_later", "change_hours", "skip", "unskip"),
    *("stop_posting", "start_posting", "stop_series"),
}
# The parts of a pool's page that are about that pool alone.
PANELS = {
    *("FiguresPanel", "DrawPanel", "CodesPanel", "SharePanel", "DesignPanel"),
    *("LinksPanel", "DoorPanel", "QuestionsPanel", "AnswersPanel", "ExportsPanel"),
    *("ApplicantsPanel", "ReceiptsPanel"),
}
# Their forms offer every pool, or make a new one.
WITHHELD = {"pools.add_pool", "pools.add_lineup", "pools.change_lineup"}


class PageLimits(Limits):
    def allows(self, model: type[Model], name: str) -> bool:
        """Whether this page or operation can be open for any row."""
        is_of_a_series = model is Pool and name in OF_A_SERIES
        return is_of_a_series or name in PAGES.get(model._meta.label_lower, "").split()

    def allows_for(self, row: Model, name: str) -> bool:
        if isinstance(row, Pool) and name in OF_A_SERIES:
            return self.has_series_of(row)
        return self.allows(type(row), name)

    def shows(self, panel: object, row: Model) -> bool:
        name = type(panel).__name__
        if not isinstance(row, Pool):
            return name in ("ExportsPanel", "LineupPostsPanel")
        if name in ("SeriesPanel", "TimeSlotsPanel"):
            return self.has_series_of(row)
        return self.has_family_of(row) if name == "OptionPanel" else name in PANELS

    def redact(self, row: Model) -> None:
        """A lineup may need a slot in something that is out of reach. They cannot save it."""
        if isinstance(row, Lineup) and row.needs and not self.has_name(row.needs.slug):
            row.needs_pool = row.needs_lineup = None


def admit(request: HttpRequest, site: Any) -> HttpResponse | None:
    """Raise Http404 for a page that this login may not see. A response takes the page's place."""
    user: Any = request.user
    access: Access | None = getattr(user, "access", None)
    if not access:
        return None
    limits = vars(request)["limits"] = PageLimits(access)
    # The menu, the buttons and the templates all go by these permissions.
    user._perm_cache = set(filter(_is_about_pools, user.get_all_permissions())) - WITHHELD
    match = request.resolver_match
    name, route = (match.url_name or "", match.kwargs) if match else ("", {})
    if name in OWN_ACCOUNT:
        return None
    # Otherwise a superuser would have every permission. None of the pages below saves the user.
    user.is_superuser = False
    if name in ("index", "doors"):
        return _first_page(user, limits)
    if name in DOORS and limits.has_name(route["slug"]):
        return None
    for page in site.pages():
        view = name.removeprefix(page.url_name(""))
        if view != name and _is_open(request, limits, page.model, view, route):
            return None
    raise Http404


def _is_about_pools(permission: str) -> bool:
    app, _, codename = permission.partition(".")
    return f"{app}.{codename.partition('_')[2]}" in PAGES


def _first_page(user: Any, limits: Limits) -> HttpResponse:
    """The overview and the list of doors are about all pools."""
    if user.has_perm("pools.view_pool"):
        return redirect("admin:pools_pool_changelist")
    lineup = limits.within(staff.lineup_doors_of(user)).last()
    door = lineup or limits.within(staff.doors_of(user)).last()
    return redirect("admin:door", door.slug) if door else redirect("admin:password_change")


def _is_open(
    request: HttpRequest, limits: PageLimits, model: Any, view: str, route: dict[str, Any]
) -> bool:
    if model._meta.label_lower not in PAGES:
        return False
    name = route["name"] if view in ("operate", "operate_many") else view
    given = str(route.get("pk", route.get("object_id", "")))
    if view in ("changelist", "operate_many"):
        return view == "changelist" or (limits.allows(model, name) and name not in OF_A_SERIES)
    if not (given.isascii() and given.isdecimal()):
        return False
    if not (row := limits.within(model.objects.filter(pk=int(given))).first()):
        return False
    goes_further = request.POST.get("later", "").lower() not in ("", "false")
    if goes_further and isinstance(row, Pool) and not limits.has_series_of(row):
        return False
    return view == "change" or limits.allows_for(row, name)
