"""The pages of users and groups."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.models import LogEntry
from django.contrib.auth import admin as auth_admin
from django.contrib.auth import get_permission_codename
from django.contrib.auth.forms import UserChangeForm, UserCreationForm
from django.contrib.auth.models import Group, Permission, User
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from bot.operators import linking
from config.console.factor import devices
from config.console.recovery import reset_login
from config.console.roles import ABILITIES, ROLES
from pools.access.forms import LimitForm
from pools.api import keys
from pools.door.staff import keeps_doors_only
from pools.errors import Refused
from pools.kit import stale
from pools.kit.admin import ReadOnlyAdmin, added_by
from pools.kit.operations import OperationsAdmin, Outcome, operation
from pools.models import ApiKey
from pools.webhooks.models import Endpoint

NEVER_LIMITED = "A superuser cannot be limited. Give them a group instead."


class PermissionChoice(forms.ModelMultipleChoiceField):  # type: ignore[type-arg]
    """Each permission is named as the menu names its page."""

    labels: dict[int, str]

    def label_from_instance(self, obj: Permission) -> str:
        return self.labels[obj.pk]


class CheckedForm(forms.ModelForm):  # type: ignore[type-arg]
    """Django's own forms save every field, so a stale page could reopen a closed account."""

    def full_clean(self) -> None:
        super().full_clean()
        if self.is_bound:
            stale.report_changes(self)


class PermissionPicker(OperationsAdmin[Any]):
    """Django makes four permissions for every table. Only those that allow something are shown."""

    change_list_template = "admin/shared/change_list.html"
    change_form_template = "admin/accounts/change_form.html"
    Media = ReadOnlyAdmin.Media

    def get_form(self, request: HttpRequest, obj: Any = None, *args: Any, **kwargs: Any) -> Any:
        form = super().get_form(request, obj, *args, **kwargs)
        return type(form.__name__, (CheckedForm, form), {"Meta": form.Meta}) if obj else form  # type: ignore[attr-defined]

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        context["snapshot"] = stale.snapshot(context["adminform"].form)
        return super().render_change_form(request, context, *args, **kwargs)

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


class UserForm(LimitForm, UserChangeForm):  # type: ignore[type-arg]
    def clean(self) -> None:
        super().clean()
        if self.cleaned_data.get("limited_to") and self.cleaned_data.get("is_superuser"):
            self.add_error("limited_to", NEVER_LIMITED)


class NewUserForm(LimitForm, UserCreationForm):  # type: ignore[type-arg]
    """Django's own makes an account that has no role and cannot log in to the admin."""

    SUPERUSER = "superuser"
    # Only a superuser is offered that role for somebody else.
    offers_superuser = False

    role = forms.ChoiceField(
        widget=forms.RadioSelect, error_messages={"required": "Choose what they may do."}
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # An operator's own group could have any name, so its value has a prefix.
        groups = Group.objects.order_by("name").values_list("name", flat=True)
        names = [
            *(name for name in ROLES if name in groups),
            *(n for n in groups if n not in ROLES),
        ]
        choices = [
            (name, f"{name}: {ABILITIES[name]}") if name in ROLES else (f"group:{name}", name)
            for name in names
        ]
        if self.offers_superuser:
            choices.append((self.SUPERUSER, "Superuser: an operator who also manages the users"))
        self.fields["role"].choices = choices  # type: ignore[attr-defined]

    def clean(self) -> None:
        super().clean()
        self.instance.is_staff = True
        self.instance.is_superuser = self.cleaned_data.get("role") == self.SUPERUSER
        if self.instance.is_superuser and self.cleaned_data.get("limited_to"):
            self.add_error("limited_to", NEVER_LIMITED)

    def save_role(self) -> None:
        if not self.instance.is_superuser:
            name = self.cleaned_data["role"].removeprefix("group:")
            self.instance.groups.set(Group.objects.filter(name=name))


class RemovalForm(forms.Form):
    keep_keys = forms.BooleanField(
        label="Keep their API keys working",
        required=False,
        help_text="Only if you are sure that they have kept no copy of one.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not _keys_of([self.initial["row"]]):
            del self.fields["keep_keys"]


def _keys_of(users: Iterable[User]) -> list[ApiKey]:
    return list(
        ApiKey.objects.filter(pk__in=added_by(users, ApiKey), revoked_at=None).order_by("pk")
    )


def _what_they_made(request: HttpRequest, users: QuerySet[User]) -> str:
    made = ", ".join(f"{key} ({key.hint}…)" for key in _keys_of(users))
    receivers = Endpoint.objects.present().filter(pk__in=added_by(users, Endpoint)).order_by("pk")
    hosts = ", ".join(endpoint.host for endpoint in receivers)
    sentences = [
        made
        and f"The API keys that they made will be revoked, and whatever uses one stops: {made}.",
        hosts and f"They added webhooks, which go on until you remove them: {hosts}.",
    ]
    return " ".join(filter(None, sentences))


class UserAdmin(PermissionPicker, auth_admin.UserAdmin):  # type: ignore[type-arg]
    """Django deletes a user's entries in every row's history along with the user."""

    list_display = [
        "username",
        "email",
        "is_active",
        "role",
        "has_factor",
        "last_login",
        "telegram",
    ]

    readonly_fields = ["last_login", "date_joined"]
    form = UserForm
    fieldsets = [*(auth_admin.UserAdmin.fieldsets or ()), ("Pools", {"fields": ["limited_to"]})]

    add_form = NewUserForm
    add_form_template = "admin/accounts/change_form.html"
    add_fieldsets = (
        (None, {"fields": ["username", "role", "password1", "password2"]}),
        ("Limit them to some pools", {"fields": ["limited_to"], "classes": ["collapse"]}),
    )

    def get_form(self, request: HttpRequest, obj: Any = None, *args: Any, **kwargs: Any) -> Any:
        form = super().get_form(request, obj, *args, **kwargs)
        # Django has made this class for this request alone.
        form.offers_superuser = request.user.is_superuser
        return form

    def response_add(self, request: HttpRequest, obj: User, *args: Any) -> HttpResponse:
        address = request.build_absolute_uri(reverse("admin:index"))
        text = f"{obj} can now log in at {address} with that password."
        if keeps_doors_only(obj):
            text += " To give them a door, choose them as a doorkeeper on a pool's page."
        messages.success(request, text)
        if "_continue" in request.POST:
            return redirect(self.url("change", obj.pk))
        return redirect(self.url("add" if "_addanother" in request.POST else "changelist"))

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        form.save_limits()
        if not change:
            form.save_role()
        # What an operator can ask of the bot is about all pools.
        elif form.cleaned_data["limited_to"] and linking.unlink(obj):
            messages.warning(request, "A limited login cannot be linked to Telegram any more.")
        if "is_active" in form.changed_data and not obj.is_active and (made := _keys_of([obj])):
            names = ", ".join(map(str, made))
            messages.warning(request, f"Their API keys still work, until you revoke them: {names}.")

    def role(self, user: User) -> str:
        if not user.is_staff:
            return "Cannot log in"
        return "Superuser" if user.is_superuser else ", ".join(map(str, user.groups.all()))

    def telegram(self, user: User) -> str | None:
        link = linking.link_of(user)
        return str(link.holder) if link else None

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        theirs = devices.authenticators().filter(user=OuterRef("pk"))
        users: QuerySet[User] = super().get_queryset(request)
        return users.annotate(has_factor=Exists(theirs)).prefetch_related("groups")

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
        form=RemovalForm,
        forecast=_what_they_made,
        permission="auth.delete_user",
        danger=True,
        bulk=True,
    )
    def remove(self, request: HttpRequest, user: User, form: RemovalForm | None = None) -> Outcome:
        if user.pk == request.user.pk:
            raise Refused("You cannot remove the account that you are logged in with.")
        account = User.objects.filter(pk=user.pk)
        with transaction.atomic():
            # The lock keeps their first entry from arriving between the check and the deletion.
            list(account.select_for_update())
            if not LogEntry.objects.filter(user=user).exists():
                account.delete()
                return Outcome(f"{user} had no history, and is deleted.", self.url("changelist"))
            user.is_active = False
            user.set_unusable_password()
            user.save(update_fields=["is_active", "password"])
            made, keep = _keys_of([user]), form and form.cleaned_data.get("keep_keys")
            for key in [] if keep else made:
                keys.revoke(key)
                self.log_change(request, key, f"Revoked, since {user} was removed.")
        text = f"The account of {user} is closed, and its history is kept."
        if made:
            fate = "still work" if keep else "are revoked"
            text += f" Their API keys {fate}: {', '.join(map(str, made))}."
        return Outcome(text, self.url("changelist"))


PAGES = {User: UserAdmin, Group: GroupAdmin}
