from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.text import Truncator

from bot.admin.bubbles import bubble
from bot.admin.masking import visible_text
from bot.admin.sendqueue import EXCERPT_CHARACTERS
from bot.broadcasts import running
from bot.broadcasts.forms import DraftForm, StartForm, TestSendForm, audience, fresh_key
from bot.broadcasts.models import Broadcast
from bot.models import Message
from pools.errors import Refused
from pools.kit.admin import ReadOnlyAdmin, actor_of, badge
from pools.kit.operations import operation
from pools.languages import english_name
from pools.posts.models import Photo

State = Broadcast.State
VERSIONS = {
    "fields": list(DraftForm.translating),
    "classes": ["collapse"],
    "description": "Each person gets the version in their language, or else the main text.",
}


def is_draft(broadcast: Broadcast) -> bool:
    return broadcast.state == State.DRAFT


def is_unfinished(broadcast: Broadcast) -> bool:
    return broadcast.state not in (State.DONE, State.FAILED, State.CANCELLED)


def is_scheduled(broadcast: Broadcast) -> bool:
    return broadcast.state == State.RUNNING and broadcast.is_early


def has_failed_copies(broadcast: Broadcast) -> bool:
    ended = broadcast.state in (State.DONE, State.FAILED)
    return ended and broadcast.messages.filter(state=Message.State.FAILED).exists()


def bubbles_of(broadcast: Broadcast, request: HttpRequest) -> SafeString:
    """The main text, and each version under its language."""
    shown = bubble(Message(params=broadcast.params), request)
    for language, params in broadcast.versions.items():
        version = bubble(Message(params=params), request)
        shown += format_html('<p class="quiet">In {}</p>{}', english_name(language), version)
    return shown


@admin.register(Broadcast)
class BroadcastAdmin(ReadOnlyAdmin[Broadcast]):
    """A draft can be edited. Once started, a broadcast changes only through its buttons."""

    form = DraftForm
    change_form_template = "admin/bot/broadcast/change_form.html"
    list_filter = ["state"]
    list_select_related = ["pool", "lineup"]
    search_fields = ["key"]
    search_help_text = "Part of a name."

    class Media:
        css = {"all": ["dibs/bot.css"]}

    def has_add_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("bot.add_broadcast")

    def has_change_permission(self, request: HttpRequest, obj: Broadcast | None = None) -> bool:
        return self.has_operate_permission(request) and (not obj or is_draft(obj))

    def get_list_display(self, request: HttpRequest) -> Any:
        def text(broadcast: Broadcast) -> str:
            whole = visible_text(Message(broadcast=broadcast), request)
            return Truncator(whole).chars(EXCERPT_CHARACTERS)

        return ["name", "state_badge", text, "to", "start_at", "created_at"]

    def name(self, broadcast: Broadcast) -> str:
        return broadcast.key

    def to(self, broadcast: Broadcast) -> str:
        subject = broadcast.subject
        return (
            f"{subject}: {broadcast.get_audience_display().lower()}"
            if subject
            else "All subscribers"
        )

    @admin.display(description="state")
    def state_badge(self, obj: Broadcast) -> Any:
        if obj.state == State.DONE and not obj.totals.get(Message.State.SENT):
            return badge("unknown", "None sent")
        return badge("waiting", "Scheduled") if is_scheduled(obj) else super().state_badge(obj)

    def get_fields(self, request: HttpRequest, obj: Broadcast | None = None) -> Any:
        if not obj:
            return DraftForm.Meta.fields
        if self.has_change_permission(request, obj):
            return [name for name in DraftForm.Meta.fields if name != "key"]
        chosen = [name for name in ("about_slot", "paid") if getattr(obj, name)]
        return ["to", *chosen, "created_by", "created_at"]

    def get_fieldsets(self, request: HttpRequest, obj: Broadcast | None = None) -> Any:
        is_editable = not obj or self.has_change_permission(request, obj)
        versions = [("Other languages", VERSIONS)] if is_editable else []
        return [*super().get_fieldsets(request, obj), *versions]

    def get_form(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        form = super().get_form(request, *args, **kwargs)
        for name in form.base_fields.keys() & {"pool", "lineup"}:
            widget: Any = form.base_fields[name].widget
            widget.can_add_related = widget.can_change_related = widget.can_view_related = False
        return form

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        # The name is chosen with the page, so that a double click on Save makes one draft.
        return {"key": fresh_key(), **super().get_changeform_initial_data(request)}

    def change_view(
        self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        if request.method != "POST" or not self.has_change_permission(request):
            return super().change_view(request, object_id, *args, **kwargs)
        with transaction.atomic():
            # The lock keeps a second save, or a start, from coming between the check and the save.
            if found := self.get_object(request, object_id):
                row = Broadcast.objects.select_for_update(no_key=True).get(pk=found.pk)
                # Django would call this a lack of permission, but the form is only out of date.
                if not is_draft(row):
                    return self.response_change(request, row)
            return super().change_view(request, object_id, *args, **kwargs)

    def save_model(self, request: HttpRequest, obj: Broadcast, form: Any, change: bool) -> None:
        saved = running.save_draft(obj.key, obj.text, actor_of(request), **form.settings)
        obj.pk, obj.state = saved.pk, saved.state

    def response_add(
        self, request: HttpRequest, obj: Broadcast, post_url_continue: str | None = None
    ) -> HttpResponse:
        return self.response_change(request, obj)

    def response_change(self, request: HttpRequest, obj: Broadcast) -> HttpResponse:
        if is_draft(obj):
            messages.success(request, "The draft is saved. Nothing is sent until you start it.")
            # A button that was pressed on an edited draft saves it first.
            if (then := request.POST.get("then")) in ("start", "send_test"):
                return redirect(self.url("operate", obj.pk, then))
        else:
            messages.error(request, "It is no longer a draft, so your changes were not saved.")
        return redirect(self.url("change", obj.pk))

    def title_of(self, row: Broadcast) -> str:
        return f"Broadcast {row.key}"

    def page_context(self, request: HttpRequest, row: Broadcast) -> dict[str, Any]:
        # After a refused save, `row` holds what was typed.
        saved = Broadcast.objects.get(pk=row.pk)
        counts = running.progress(saved)
        unstarted = is_unfinished(saved) and running.is_unstarted(saved)
        return {
            **super().page_context(request, saved),
            **(audience(saved) if unstarted else {"broadcast": saved, "skipped": saved.skipped}),
            "unstarted": unstarted,
            "unfinished": is_unfinished(saved),
            "state": self.state_badge(saved),
            "bubble": bubbles_of(saved, request),
            "counts": [(state, count, badge(state)) for state, count in counts.items() if count],
            "total": sum(counts.values()),
            "sent": counts[Message.State.SENT],
            "causes": running.commonest_errors(saved) if counts[Message.State.FAILED] else [],
            "texts": [saved.params, *saved.versions.values()],
            "test": saved.last_test if is_unfinished(saved) else None,
        }

    def render(self, request: HttpRequest, template: str, **context: Any) -> HttpResponse:
        if isinstance(form := context.get("form"), StartForm):
            form.initial["bubble"] = bubbles_of(form.draft, request)
        return super().render(request, template, **context)

    def get_urls(self) -> list[URLPattern]:
        return [self.route("preview/", self.preview_view, "preview"), *super().get_urls()]

    def preview_view(self, request: HttpRequest) -> HttpResponse:
        if not (self.has_add_permission(request) or self.has_change_permission(request)):
            raise PermissionDenied
        if not (text := request.POST.get(request.POST.get("focus", "text"), "")).strip():
            return HttpResponse()
        try:
            typed = {name: request.POST.get(name, "") for name in ("button", "button_to")}
            photo = Photo.objects.filter(pk=request.POST.get("photo_id", "")).only("pk").first()
            shown = None if request.POST.get("no_photo") else photo
            params = running.contents_of(Broadcast(text=text, photo=shown, **typed))[""]
        except ValidationError as error:
            return HttpResponse(format_html('<p class="notice">{}</p>', error.messages[0]))
        return HttpResponse(bubble(Message(params=params), request))

    @operation("Start", form=StartForm, when=is_draft)
    def start(self, request: HttpRequest, broadcast: Broadcast, form: StartForm) -> str:
        if not running.start(broadcast):
            _require(broadcast.state != State.CANCELLED, broadcast)
            return "It had already been started."
        return "It is scheduled." if is_scheduled(broadcast) else "It is going out."

    @operation("Send a test", form=TestSendForm, when=is_unfinished)
    def send_test(self, request: HttpRequest, broadcast: Broadcast, form: TestSendForm) -> str:
        running.parse_text(broadcast.text)
        test = running.send_test(broadcast, form.cleaned_data["to"], form.cleaned_data["version"])
        return f"The test is queued, as message {test.pk}. How it ends is shown below."

    @operation("Pause", when=lambda broadcast: broadcast.state == State.RUNNING)
    def pause(self, request: HttpRequest, broadcast: Broadcast) -> str:
        _require(running.pause(broadcast), broadcast)
        return "It is paused."

    @operation("Resume", when=lambda broadcast: broadcast.state == State.PAUSED)
    def resume(self, request: HttpRequest, broadcast: Broadcast) -> str:
        _require(running.resume(broadcast), broadcast)
        return "It is scheduled." if is_scheduled(broadcast) else "It has resumed."

    @operation(
        "Retry",
        warning="The copies that failed are sent again. None of them arrived.",
        when=has_failed_copies,
    )
    def retry(self, request: HttpRequest, broadcast: Broadcast) -> str:
        _require(running.retry(broadcast), broadcast)
        return "The failed copies are going out again."

    @operation(
        "Cancel broadcast",
        warning="Those who have not had it yet never will. This cannot be undone.",
        when=lambda broadcast: broadcast.state not in (State.DONE, State.CANCELLED),
        danger=True,
    )
    def cancel(self, request: HttpRequest, broadcast: Broadcast) -> str:
        _require(running.cancel(broadcast), broadcast)
        return "It is cancelled."


def _require(changed: bool, broadcast: Broadcast) -> None:
    if not changed:
        raise Refused(f"Nothing was changed: the broadcast's state is now “{broadcast.state}”.")
