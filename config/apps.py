from django.apps import AppConfig
from django.contrib.admin import apps as admin_apps
from django.db.models.signals import post_migrate

from config.console.roles import sync_roles


class DibsConfig(AppConfig):
    name = "config"

    def ready(self) -> None:
        post_migrate.connect(sync_roles, sender=self)


class ConsoleConfig(admin_apps.AdminConfig):
    default = False
    default_site = "config.console.site.Console"
