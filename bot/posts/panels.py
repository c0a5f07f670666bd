"""The page on which an operator designs a pool's post, and sees it as it will be posted."""

from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.shortcuts import redirect, render
from django.urls import URLPattern

from bot.admin.bubbles import draw
from bot.admin.editor import Editor
from bot.identity import profile
from bot.posts import layouts
from bot.posts.captions import MAX_CAPTION, longest_caption, post_as_sent
from bot.telegram.markup import Text
from pools import scope
from pools.admin.forms import LinesField
from pools.admin.panels import Panel
from pools.kit.admin import actor_of
from pools.locks import lock_pools
from pools.models import Lineup, Pool
from pools.posts import designs
from pools.posts.forms import PhotoForm
from pools.posts.models import PostDesign


class DesignForm(PhotoForm):
    class Meta:
        model = PostDesign
        fields = ["text", "button", "no_buttons", "lists_guests"]
        field_classes = {"text": LinesField}
        help_texts = {
            "text": "It goes under the title, in place of the pool's description.",
            "lists_guests": "In groups, the post names those who have a slot, including anyone who "
            "signed up before you ticked this. In a channel it never does.",
        }
        widgets = {"text": Editor(rows=6)}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["later"] = scope.later_field(Pool.objects.filter(pk=self.instance.pk).first())

    def compare_with(self, design: PostDesign) -> None:
        """Report conflicts with the design as it is now. Reading a photo can take seconds."""
        self.instance = design
        self.report_conflicts()

    def typed(self) -> PostDesign:
        parts = {name: self.cleaned_data.get(name) or "" for name in ("text", "button")}
        parts |= {
            name: bool(self.cleaned_data.get(name)) for name in ("no_buttons", "lists_guests")
        }
        photo_id = self.cleaned_data.get("photo_id") or None
        return PostDesign(pool_id=self.instance.pk, photo_id=photo_id, **parts)

    @property
    def changes(self) -> dict[str, Any]:
        typed = self.typed()
        return {name: getattr(typed, name) for name in designs.PARTS if name in self.edited}

    def refuse(self, error: ValidationError) -> None:
        for name, reasons in error.message_dict.items():
            self.add_error("file" if name == "photo" else name, ValidationError(reasons))


def preview_of(pool: Pool, design: PostDesign) -> dict[str, Any]:
    """For `admin/pools/pool/post_preview.html`."""
    post = post_as_sent(pool, design, under_photo=bool(design.photo_id), in_group=True)
    return {
        "bubble": draw(post, _labels(post), design.photo_id),
        "longest": design.photo_id and longest_caption(pool, design),
        "has_buttons": bool(post.buttons),
        "personal_only": pool.personal_only and not post.buttons,
        "lacks_link": not (profile().username or pool.personal_only),
        "max_caption": MAX_CAPTION,
    }


def preview_of_lineup(lineup: Lineup) -> dict[str, Any]:
    post = layouts.lineup_post(lineup)
    return {"bubble": draw(post, _labels(post)), "is_lineup": True}


def _labels(post: Text) -> list[str]:
    return [" | ".join(button["text"] for button in row) for row in post.rows()]


class DesignPanel(Panel):
    def routes(self) -> list[URLPattern]:
        return [
            self.admin.route("<int:pk>/post/", self.design_view, "post"),
            self.admin.route("<int:pk>/post/preview/", self.post_preview_view, "post_preview"),
        ]

    def design_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        pool = self.admin.row_or_404(request, pk)
        form = DesignForm(instance=designs.design_of(pool))
        if request.method == "POST":
            form = self._sent_form(request, pool)
            if self._save_design(request, pool, form):
                return redirect(self.admin.url("post", pk))
        return self.admin.render(
            request,
            "admin/pools/pool/post.html",
            title=f"Post: {pool}",
            original=pool,
            form=form,
            may_change=self.admin.has_operate_permission(request),
            notes=designs.notes_on(pool),
            **preview_of(pool, designs.design_of(pool)),
        )

    def post_preview_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        pool = self.admin.row_or_404(request, pk)
        if request.method != "POST":
            return HttpResponseNotAllowed(["POST"])
        form = self._sent_form(request, pool)
        form.full_clean()
        design = form.typed()
        faults = [str(reason) for reason in form.errors.get("file", [])]
        try:
            designs.check(pool, design)
            shown = preview_of(pool, design)
        except ValidationError as error:
            shown, faults = {}, [*faults, *error.messages]
        context = {**shown, "faults": faults, "photo_id": design.photo_id}
        return render(request, "admin/pools/pool/post_preview.html", context)

    def _sent_form(self, request: HttpRequest, pool: Pool) -> DesignForm:
        if not self.admin.has_operate_permission(request):
            raise PermissionDenied
        return DesignForm(request.POST, request.FILES, instance=designs.design_of(pool))

    def _save_design(self, request: HttpRequest, pool: Pool, form: DesignForm) -> bool:
        form.full_clean()
        try:
            with transaction.atomic():
                lock_pools([pool.pk])
                form.compare_with(designs.design_of(pool))
                if form.errors:
                    return False
                designs.change_design(pool, actor_of(request), **form.changes)
        except ValidationError as error:
            form.refuse(error)
            return False
        if parts := [designs.PARTS[name] for name in form.changes]:
            self.admin.log_change(request, pool, f"Changed {', '.join(parts)}.")
        dates = scope.apply(pool, "post", actor_of(request), later=form.cleaned_data["later"])
        messages.success(request, " ".join(["The post is saved.", *dates]))
        return True
