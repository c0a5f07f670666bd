"""The ready groups. Each `migrate` resets their permissions, so new models are covered."""

from typing import Any

from django.apps import apps as installed_apps
from django.apps.registry import Apps
from django.contrib import admin

# The verbs that begin a permission's codename. Nobody is given `delete`.
ROLES = {
    "Operator": ("view", "add", "change", "reveal"),
    "Viewer": ("view",),
    "Door": ("admit",),
}
# What the form for a new user says of each.
ABILITIES = {
    "Operator": "makes and runs pools, sends messages and sees codes",
    "Viewer": "sees everything but codes, and changes nothing",
    "Door": "checks people in at the doors that they are given",
}


def sync_roles(apps: Apps = installed_apps, **kwargs: Any) -> None:
    # This module is imported before the models are.
    from django.contrib.auth.management import create_permissions

    try:
        groups = apps.get_model("auth", "Group").objects
    except LookupError:
        # Only some other app has been migrated so far.
        return
    # Django would make this app's permissions only after it has called this function.
    create_permissions(installed_apps.get_app_config("config"), verbosity=0, apps=apps)
    permissions = apps.get_model("auth", "Permission").objects
    # Every app that has a page in the console, but for the one that manages accounts.
    shown = {m._meta.app_label for m in installed_apps.get_models() if admin.site.is_registered(m)}
    ours = list(permissions.filter(content_type__app_label__in=shown - {"auth"}))
    for name, verbs in ROLES.items():
        group, _ = groups.get_or_create(name=name)
        group.permissions.set(p for p in ours if p.codename.partition("_")[0] in verbs)
