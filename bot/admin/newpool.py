"""The page that makes a pool, designs its post and announces it. It does all of that or nothing."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.admin.helpers import AdminForm
from django.contrib.admin.utils import flatten_fieldsets
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.shortcuts import redirect, render
from django.urls import URLPattern
from django.utils import timezone

from bot.channels.known import known_chats
from bot.channels.lookup import Chat
from bot.gates.models import Gate
from bot.gates.watching import note_chat
from bot.lineups.forms import show_refusal
from bot.posts import announcing
from bot.posts.panels import DesignForm, preview_of
from bot.posts.sharing import ChatsField
from pools.admin import sections
from pools.admin.forms import ASKED, NewPoolForm
from pools.admin.pools import PoolAdmin, warn_if_closed
from pools.errors import Refused
from pools.kit.admin import actor_of
from pools.models import Pool
from pools.posts import designs

NOTHING_TO_GIVE = "Say how many there are. Otherwise the post would offer nothing."
POSTED_WITH_CODES = "Import its codes now. It is not posted before it has them."


class WhereForm(forms.Form):
    chat = ChatsField(
        label="Announce in",
        required=False,
        help_text="Channels or groups, one on each line. It is posted there when the pool opens. "
        "Leave this empty to announce it later.",
    )
    early = forms.BooleanField(label="Post it at once, even if it opens later", required=False)


class Draft:
    """The page's three forms. Each method that can fail leaves the reason on one of them."""

    def __init__(self, pool: NewPoolForm, request: HttpRequest, *, may_post: bool) -> None:
        self.pool, self.actor = pool, actor_of(request)
        sent: Any = (request.POST, request.FILES) if may_post else ({}, {})
        self.design = DesignForm(*sent) if pool.is_bound else DesignForm()
        self.where = WhereForm(*sent) if pool.is_bound else WhereForm()

    @property
    def faults(self) -> list[tuple[forms.BoundField | None, str]]:
        return [
            (form[name] if name in form.fields else None, str(reason))
            for form in (self.pool, self.design, self.where)
            for name, reasons in form.errors.items()
            for reason in reasons
        ]

    def save(self) -> tuple[Pool, list[str]] | None:
        """The pool, and the reports on its posts."""
        # Telegram is asked first, since a transaction must not wait for it.
        if self.faults or (places := self._places()) is None:
            return None
        with transaction.atomic():
            if not (pool := self._make()):
                transaction.set_rollback(True)
                return None
            if pool.uses_codes and not self.where.cleaned_data["early"]:
                made = announcing.post_once_stocked(pool, places, self.actor)
            else:
                made = announcing.post_in(pool, places, self.actor, at_opening=self._waits())
        return pool, announcing.reports_on(pool, made) if made else []

    def preview(self) -> dict[str, Any]:
        """The pool is really made and then taken back, so that the preview cannot differ."""
        if self.pool.errors or self.design.errors:
            return {}
        with transaction.atomic():
            pool = self._make()
            shown = preview_of(pool, designs.design_of(pool)) if pool else {}
            transaction.set_rollback(True)
        return shown

    def _waits(self) -> bool:
        given = self.pool.cleaned_data
        is_later = given["uses_codes"] or (given["opens_at"] and given["opens_at"] > timezone.now())
        return bool(is_later) and not self.where.cleaned_data["early"]

    def _places(self) -> list[announcing.Place] | None:
        if not (named := self.where.cleaned_data["chat"]):
            return []
        if not any(self.pool.cleaned_data[name] for name in ("capacity", "prizes", "uses_codes")):
            self.pool.add_error("capacity", NOTHING_TO_GIVE)
            return None
        has_photo = bool(self.design.typed().photo_id)
        try:
            return announcing.find_places(
                named, has_photo=has_photo, must_be_open=not self._waits()
            )
        except Refused as refusal:
            self.where.add_error("chat", str(refusal))
            return None

    def _make(self) -> Pool | None:
        """If it returns None, the caller must roll back."""
        try:
            pool = self.pool.create(self.actor)
            _name_required_chats(pool)
            if not self._design(pool):
                return None
            self.pool.start_series(pool, self.actor)
        except (Refused, ValidationError) as refusal:
            show_refusal(self.pool, refusal)
            return None
        return Pool.objects.get(pk=pool.pk)

    def _design(self, pool: Pool) -> bool:
        try:
            designs.change_design(pool, self.actor, **self.design.changes)
        except ValidationError as error:
            self.design.refuse(error)
        return not self.design.errors


def _name_required_chats(pool: Pool) -> None:
    """A chat is picked as its id, and the post is worded before Telegram is asked about that."""
    unasked = set(pool.required_chats) - Gate.objects.in_bulk(pool.required_chats).keys()
    for chat in known_chats() if unasked else ():
        if chat.reference in unasked:
            note_chat(chat.reference, Chat(chat.chat_id, title=chat.title, username=chat.username))


class PoolPages(PoolAdmin):
    def get_urls(self) -> list[URLPattern]:
        preview = self.route("add/preview/", self.add_preview_view, "add_preview")
        return [preview, *super().get_urls()]

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        draft = self._draft(request, request.POST if request.method == "POST" else None)
        if draft.pool.is_bound and (saved := draft.save()):
            return self._after_saving(request, *saved)
        fieldsets: Any = sections.of_a_new_pool(draft.pool.chosen_kind)
        form = AdminForm(draft.pool, fieldsets, {"latin_title": ["title"]}, model_admin=self)
        return self.render(
            request,
            "admin/pools/pool/new.html",
            title="New pool",
            adminform=form,
            draft=draft,
            plan=sections.plan_for_a_new_pool(),
            may_post=self.has_operate_permission(request),
            media=self.media + draft.design.media,
        )

    def add_preview_view(self, request: HttpRequest) -> HttpResponse:
        if request.method != "POST":
            return HttpResponseNotAllowed(["POST"])
        typed = request.POST.copy()
        # Whether a close in the past is meant is a question for saving.
        typed.pop(ASKED, None)
        draft = self._draft(request, typed)
        draft.design.full_clean()
        photo_id = draft.design.typed().photo_id
        context = {
            **draft.preview(),
            "photo_id": photo_id,
            "faults": [reason for reasons in draft.design.errors.values() for reason in reasons],
            "needs": [
                fault for fault in draft.faults if not fault[0] or fault[0].form is draft.pool
            ],
            "awaits_codes": draft.pool.cleaned_data.get("uses_codes"),
        }
        return render(request, "admin/pools/pool/post_preview.html", context)

    def _draft(self, request: HttpRequest, typed: Any) -> Draft:
        if not self.has_add_permission(request):
            raise PermissionDenied
        fields = flatten_fieldsets(self.get_fieldsets(request))
        form = self.get_form(request, form=NewPoolForm, fields=fields)
        pool = form(typed, initial=self.get_changeform_initial_data(request))
        return Draft(pool, request, may_post=self.has_operate_permission(request))

    def _after_saving(self, request: HttpRequest, pool: Pool, reports: list[str]) -> HttpResponse:
        self.log_addition(request, pool, " ".join(["Added.", *reports]))
        needs_codes = pool.uses_codes and self.has_operate_permission(request)
        if needs_codes and pool.posts.filter(waits_for_opening=True).exists():
            reports.append(POSTED_WITH_CODES)
        messages.success(request, " ".join([f"{pool} is made.", *reports]))
        warn_if_closed(request, pool)
        if not self.has_view_permission(request):
            return redirect("admin:index")
        return redirect(self.url("import" if needs_codes else "change", pool.pk))
