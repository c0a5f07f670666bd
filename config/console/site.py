"""The admin site: its name, its navigation and its home page."""

from typing import Any

from django.contrib import admin
from django.db.models import Model
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.utils.text import capfirst

# By what an operator has come to do, not by Django app: each model, and its name in the menu.
SECTIONS = {
    "Slots": {
        "Pool": "Pools",
        "Lineup": "Lineups",
        "Holder": "People",
        "Claim": "Claims",
        "Code": "Codes",
        "PersonalLink": "Personal links",
        "Payment": "Payments",
    },
    "Messages": {"Broadcast": "Broadcasts", "Post": "Channel posts", "Message": "Send queue"},
    "Records": {"SeenUpdate": "Seen updates", "Event": "Ledger", "Chore": "Background jobs"},
    "Set-up": {
        "SupportTexts": "Terms and support",
        "ApiKey": "API keys",
        "User": "Users",
        "Group": "Groups",
    },
}
_NAMES = {model: name for names in SECTIONS.values() for model, name in names.items()}
# The menu always shows these, in this order, and folds the rest away.
DAILY = ("Pool", "Lineup", "Holder", "Claim", "Broadcast", "Remark", "Message", "SeenUpdate")
# Any other page gives its own `section`. One that forgets is shown here, and fails a test.
UNPLACED = "Other"


class Console(admin.AdminSite):
    site_header = site_title = "Dibs"
    index_title = "Overview"
    site_url = None

    def admin_view(self, view: Any, cacheable: bool = False) -> Any:
        # The site is made while models are still being loaded.
        from config.console.guards import guarded

        return super().admin_view(guarded(view), cacheable)

    def get_urls(self) -> list[Any]:
        from config.console import markup, telegram
        from config.console.factor import views
        from pools.door import admin as door

        linking = path("telegram/", self.admin_view(telegram.page), name="telegram")
        return [
            linking,
            path("markup/", self.admin_view(markup.read), name="markup"),
            path("enter/", telegram.enter, name="enter"),
            *views.urls(self.admin_view),
            *door.urls(self.admin_view),
            *super().get_urls(),
        ]

    def login(
        self, request: HttpRequest, extra_context: dict[str, Any] | None = None
    ) -> HttpResponse:
        from config.console.factor import gate, views

        if request.method == "GET" and gate.waiting_user(request):
            return views.onward(request, "second_step")
        return super().login(request, extra_context)

    def pages(self) -> list[Any]:
        return list(self._registry.values())

    def section_of(self, model: type[Model]) -> str:
        listed = (title for title, names in SECTIONS.items() if model.__name__ in names)
        return getattr(self.get_model_admin(model), "section", "") or next(listed, UNPLACED)

    def menu_name(self, model: type[Model]) -> str:
        return _NAMES.get(model.__name__) or capfirst(str(model._meta.verbose_name_plural))

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        apps = super().get_app_list(request, app_label)
        if app_label:
            return apps
        visible = {page["object_name"]: page for app in apps for page in app["models"]}
        sections: dict[str, list[Any]] = {title: [] for title in SECTIONS}
        for key in {**_NAMES, **visible}:
            if page := visible.get(key):
                named = {**page, "name": self.menu_name(page["model"])}
                sections.setdefault(self.section_of(page["model"]), []).append(named)
        return [
            {
                "name": title,
                "app_label": title.lower(),
                "app_url": pages[0]["admin_url"] or pages[0]["add_url"],
                "models": pages,
            }
            for title, pages in sections.items()
            if pages
        ]

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        context = super().each_context(request)
        return {**context, "menu": _folded(context["available_apps"], request.path)}

    def index(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> Any:
        # The site is made while models are still being loaded.
        from config.console.home import home_context
        from pools.door.staff import keeps_doors_only

        if keeps_doors_only(request.user):
            return redirect("admin:doors")
        return super().index(request, {**home_context(request), **(extra_context or {})})


def _folded(sections: list[Any], path: str) -> dict[str, Any]:
    pages = {page["object_name"]: page for section in sections for page in section["models"]}
    daily = [pages.pop(name) for name in DAILY if name in pages]
    rare = [
        {**section, "models": rest}
        for section in sections
        if (rest := [page for page in section["models"] if page["object_name"] in pages])
    ]
    is_inside = any(
        path.startswith(page["admin_url"] or page["add_url"]) for page in pages.values()
    )
    return {"daily": daily, "rare": rare, "is_open": is_inside or not daily}
