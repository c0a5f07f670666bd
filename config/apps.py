from django.apps import AppConfig
from django.contrib.admin import apps as admin_apps
from django.db.models.signals import post_migrate

from config.console.roles import sync_roles


class DibsConfig(AppConfig):
    name = "config"

    def ready(self) -> None:
        from config.deployment import agreement, running
        from pools.kit import commands

        post_migrate.connect(sync_roles, sender=self)
        commands.joining.connect(lambda **_: running.require_ready_database(), weak=False)
        commands.signing.connect(lambda **_: agreement.require_agreement("SECRET_KEY"), weak=False)
        commands.staying.connect(_keep_watch)


def _keep_watch(**kwargs: object) -> None:
    from config.deployment import background

    background.keep_watch()


class ConsoleConfig(admin_apps.AdminConfig):
    default = False
    default_site = "config.console.site.Console"
