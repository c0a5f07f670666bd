"""The admin site: its name, its navigation and its home page."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.template.response import TemplateResponse

# By what an operator has come to do, not by Django app: each model, and its name in the menu.
SECTIONS = {
    "Drops": {
        "Pool": "Pools",
        "Holder": "People",
        "Claim": "Claims",
        "Code": "Codes",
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


class Console(admin.AdminSite):
    site_header = site_title = "Dibs"
    index_title = "Overview"
    site_url = None

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        apps = super().get_app_list(request, app_label)
        if app_label:
            return apps
        visible = {model["object_name"]: model for app in apps for model in app["models"]}
        sections = []
        for title, names in SECTIONS.items():
            models = [{**visible[key], "name": names[key]} for key in names if key in visible]
            if models:
                url = models[0]["admin_url"] or models[0]["add_url"]
                label = title.lower()
                sections.append(
                    {"name": title, "app_label": label, "app_url": url, "models": models}
                )
        return sections

    def index(
        self, request: HttpRequest, extra_context: dict[str, Any] | None = None
    ) -> TemplateResponse:
        # The site is made while models are still being loaded.
        from config.console.home import home_context

        return super().index(request, {**home_context(request), **(extra_context or {})})
