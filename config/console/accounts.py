"""The pages of users and groups."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.models import LogEntry
from django.contrib.auth import admin as auth_admin
from django.contrib.auth import get_permission_codename
from django.contrib.auth.models import Group, Permission, User
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.http import Http404, HttpRequest, HttpResponse

from bot.operators import linking
from config.console.factor import devices
from config.console.recovery import reset_login
from pools.errors import Refused
from pools.kit.admin import ReadOnlyAdmin
from pools.kit.operations import OperationsAdmin, Outcome, operation


class PermissionChoice(forms.ModelMultipleChoiceField):  # type: ignore[type-arg]
    """Named as the menu names its pages."""

    labels: dict[int, str]

    def label_from_instance(self, obj: Permission) -> str:
        return self.labels[obj.pk]


class PermissionPicker(OperationsAdmin[Any]):
    """Django makes four permissions for every table. Only those that allow something are shown."""

    change_list_template = "admin/shared/change_list.html"
    Media = ReadOnlyAdmin.Media

    def formfield_for_manytomany(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.related_model is not Permission:
            return super().formfield_for_manytomany(db_field, request, **kwargs)
        field: Any = super().formfield_for_manytomany(
            db_field, request, form_class=PermissionChoice, **kwargs
        )
        field.labels = meaningful_permissions(self.admin_site)
        field.queryset = field.queryset.filter(pk__in=field.labels)
        return field


def meaningful_permissions(site: Any) -> dict[int, str]:
    """The label of each, by its id."""
    almighty = HttpRequest()
    almighty.user = User(is_superuser=True)
    labels = {}
    for page in site.pages():
        allows = {
            "view": True,
            "add": page.has_add_permission(almighty),
            "change": page.has_change_permission(almighty) or page.operations,
            "delete": page.has_delete_permission(almighty),
        }
        words = {get_permission_codename(verb, page.opts): verb for verb in allows if allows[verb]}
        words |= {name: text.lower().removeprefix("can ") for name, text in page.opts.permissions}
        for codename, verb in words.items():
            labels[page.opts.app_label, codename] = f"{site.menu_name(page.model)}: {verb}"
    stored = Permission.objects.values_list("pk", "content_type__app_label", "codename")
    return {pk: labels[app, name] for pk, app, name in stored if (app, name) in labels}


class GroupAdmin(PermissionPicker, auth_admin.GroupAdmin):
    pass


class UserAdmin(PermissionPicker, auth_admin.UserAdmin):  # type: ignore[type-arg]
    """Django deletes a user's entries in every row's history along with the user."""

    list_display = [
        "username",
        "email",
        "is_active",
        "is_superuser",
        "has_factor",
        "last_login",
        "telegram",
    ]

    def telegram(self, user: User) -> str | None:
        link = linking.link_of(user)
        return str(link.holder) if link else None

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        theirs = devices.authenticators().filter(user=OuterRef("pk"))
        users: QuerySet[User] = super().get_queryset(request)
        return users.annotate(has_factor=Exists(theirs))

    @admin.display(description="Second factor", boolean=True, ordering="has_factor")
    def has_factor(self, user: Any) -> bool:
        return bool(user.has_factor)

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        actions = super().get_actions(request)
        actions.pop("delete_selected", None)
        return actions

    def delete_view(
        self, request: HttpRequest, object_id: str, extra_context: dict[str, Any] | None = None
    ) -> HttpResponse:
        if not object_id.isdecimal():
            raise Http404
        return self.operate_view(request, int(object_id), "remove")

    @operation(
        "Reset login",
        warning="Their second factor and backup codes are removed, and they are logged out "
        "everywhere. Make sure that it is really they who have asked.",
        bulk=True,
    )
    def reset(self, request: HttpRequest, user: User) -> Outcome:
        if user.pk == request.user.pk:
            raise Refused("Change your own under “Second factor”, which asks for your password.")
        return Outcome(reset_login(user), self.url("changelist"))

    @operation("Unlink Telegram", bulk=True)
    def unlink_telegram(self, request: HttpRequest, user: User) -> str:
        if not linking.unlink(user):
            raise Refused("No Telegram account is linked to this login.")
        return "Their Telegram account is no longer linked."

    @operation(
        "Remove",
        warning="They can no longer log in. An account that has done anything is closed and not "
        "deleted, so that the history and the ledger still say who did what.",
        permission="auth.delete_user",
        danger=True,
        bulk=True,
    )
    def remove(self, request: HttpRequest, user: User) -> Outcome:
        if user.pk == request.user.pk:
            raise Refused("You cannot remove the account that you are logged in with.")
        account = User.objects.filter(pk=user.pk)
        with transaction.atomic():
            # The lock keeps a first entry from arriving between the look and the deletion.
            list(account.select_for_update())
            if not LogEntry.objects.filter(user=user).exists():
                account.delete()
                return Outcome(f"{user} had no history, and is deleted.", self.url("changelist"))
            user.is_active = False
            user.set_unusable_password()
            user.save(update_fields=["is_active", "password"])
        text = f"The account of {user} is closed, and its history is kept."
        return Outcome(text, self.url("changelist"))


PAGES = {User: UserAdmin, Group: GroupAdmin}
