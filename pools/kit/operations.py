"""Operations: the buttons on a row's page, and the same as confirmed actions on many rows.

    @operation("Release", warning="The person loses the slot.", when=is_live, bulk=True)
    def release(self, request, claim) -> str: ...

The method returns what to tell the operator, as text or an Outcome, or raises Refused. It runs only
on a POST by someone with the permission, outside any transaction, and goes into the row's history.
"""

import inspect
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar
from urllib.parse import urlencode

from django import forms
from django.contrib import messages
from django.contrib.admin.models import CHANGE, LogEntry
from django.contrib.auth import get_permission_codename
from django.core.exceptions import BadRequest, PermissionDenied, ValidationError
from django.db.models import Model, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.text import capfirst

from pools.kit import stale
from pools.kit.errors import Refused
from pools.kit.searching import PrivateSearchAdmin

M = TypeVar("M", bound=Model)
F = TypeVar("F", bound=Callable[..., Any])

# As many rows as a list counts, and as one request can work through in reasonable time.
MAX_ROWS = 10_000
# Enough for an operator to recognise their selection.
ROWS_NAMED = 10


@dataclass(frozen=True)
class Operation:
    label: str
    # With a warning or a form, the button leads to a page that asks first.
    warning: str = ""
    # Made with `initial={"row": row}`, and passed to the method once it is valid.
    form: type[forms.Form] | None = None
    # Whether the button is shown. It guards nothing: the method must refuse a stale request.
    when: Callable[[Any], object] = lambda row: True
    # In place of the model's change permission, such as `pools.add_pool`.
    permission: str = ""
    # An integer field that is set back to the value the operator saw, before the method runs.
    shown: str = ""
    danger: bool = False
    bulk: bool = False
    # The name of a method that takes a bulk action's whole selection, as a list in order of id.
    # Without one, the rows go through the operation's own method one by one.
    together: str = ""
    # The page that asks, and what it gets besides the usual, from the row.
    template: str = "admin/shared/confirm.html"
    context: Callable[[Any], dict[str, Any]] = lambda row: {}
    # A sentence for that page on what it would do to the chosen rows, be they one or many.
    forecast: Callable[[HttpRequest, QuerySet[Any]], str] = lambda request, rows: ""

    # Being a decorator makes it callable, and a template would call it.
    do_not_call_in_templates = True

    def __call__(self, method: F) -> F:
        method.operation = self  # type: ignore[attr-defined]
        return method

    @property
    def asks(self) -> bool:
        return bool(self.warning or self.form)


operation = Operation


@dataclass(frozen=True)
class Outcome:
    text: str
    # The page to show next, in place of the one that the operator came from.
    leads_to: str = ""
    # Whose history it goes into, if that is not the whole of a selection.
    rows: Sequence[Model] | None = None


@dataclass(frozen=True)
class Button:
    """Drawn by `admin/shared/buttons.html`."""

    operation: Operation
    url: str
    values: dict[str, Any]

    @property
    def link(self) -> str:
        return f"{self.url}?{urlencode(self.values)}" if self.values else self.url


class OperationsAdmin(PrivateSearchAdmin[M]):
    # The heading in the console's menu, for a page that `config.console.site` does not list.
    section = ""

    @property
    def parts(self) -> Sequence[object]:
        """The objects whose methods are this page's operations."""
        return [self]

    @cached_property
    def _methods(self) -> dict[str, Any]:
        return {
            name: getattr(part, name)
            for part in self.parts
            for cls in reversed(type(part).__mro__)
            for name, member in vars(cls).items()
            if inspect.isfunction(member) and hasattr(member, "operation")
        }

    @property
    def operations(self) -> dict[str, Operation]:
        """By method name, in the order in which they are written."""
        return {name: method.operation for name, method in self._methods.items()}

    def url(self, view: str, *args: object) -> str:
        return reverse(f"admin:{self.url_name(view)}", args=args)

    def url_name(self, view: str) -> str:
        return f"{self.opts.app_label}_{self.opts.model_name}_{view}"

    def route(self, pattern: str, view: Callable[..., Any], name: str) -> URLPattern:
        return path(pattern, self.admin_site.admin_view(view), name=self.url_name(name))

    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("<int:pk>/do/<slug:name>/", self.operate_view, "operate"),
            self.route("do/<slug:name>/", self.operate_many_view, "operate_many"),
            *super().get_urls(),
        ]

    def has_operate_permission(self, request: HttpRequest) -> bool:
        """For `@admin.action(permissions=["operate"])` too."""
        codename = get_permission_codename("change", self.opts)
        return request.user.has_perm(f"{self.opts.app_label}.{codename}")

    def may_run(self, request: HttpRequest, spec: Operation) -> bool:
        if spec.permission:
            return self.has_view_permission(request) and request.user.has_perm(spec.permission)
        return self.has_operate_permission(request)

    def buttons(self, request: HttpRequest, row: M, back_to: str = "") -> list[Button]:
        """`back_to` is where to go afterwards, for a button on another row's page."""
        back = {"next": back_to} if back_to else {}
        return [
            Button(
                spec,
                self.url("operate", row.pk, name),
                {spec.shown: getattr(row, spec.shown), **back} if spec.shown else back,
            )
            for name, spec in sorted(self.operations.items(), key=lambda item: item[1].danger)
            if self.may_run(request, spec) and spec.when(row)
        ]

    def page_context(self, request: HttpRequest, row: M) -> dict[str, Any]:
        """What the template of a row's page gets besides Django's own context."""
        return {
            "buttons": self.buttons(request, row),
            "title": self.title_of(row),
            "subtitle": None,
        }

    def title_of(self, row: M) -> str:
        return str(row)

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        if row := kwargs.get("obj"):
            context.update(self.page_context(request, row))
        return super().render_change_form(request, context, *args, **kwargs)

    def row_or_404(self, request: HttpRequest, pk: int) -> M:
        if not self.has_view_permission(request):
            raise PermissionDenied
        if row := self.get_object(request, str(pk)):
            return row
        raise Http404

    def render(self, request: HttpRequest, template: str, **context: Any) -> HttpResponse:
        site = self.admin_site.each_context(request)
        context = {**site, "opts": self.opts, "media": self.media, **context}
        return TemplateResponse(request, template, context)

    def operate_view(self, request: HttpRequest, pk: int, name: str) -> HttpResponse:
        spec = self._permitted(request, name)
        row = self.row_or_404(request, pk)
        posted = request.method == "POST"
        if not posted and not spec.asks:
            return HttpResponseNotAllowed(["POST"])
        given = request.POST if posted else request.GET
        back_to = _back_to(given.get("next", ""), self.url("change", pk))
        values: dict[str, object] = {"next": back_to}
        if spec.shown:
            (values[spec.shown],) = _integers([given.get(spec.shown, "")])
            setattr(row, spec.shown, values[spec.shown])
        form = spec.form(given if posted else None, initial={"row": row}) if spec.form else None
        if form:
            values[stale.SNAPSHOT] = stale.snapshot(form)
            if posted:
                stale.report_changes(form)

        if posted and (not form or form.is_valid()):
            try:
                outcome = self._run(request, name, row, *([form] if form else []))
                messages.success(request, outcome.text)
                return redirect(outcome.leads_to or getattr(form, "leads_to", back_to))
            except (Refused, ValidationError) as error:
                if not form:
                    messages.error(request, _reason(error))
                    return redirect(back_to)
                form.add_error(None, _reason(error))
        title = f"{spec.label}: {self.title_of(row)}"
        forecast = spec.forecast(request, self.get_queryset(request).filter(pk=pk))
        page = {"title": title, "form": form, "original": row, "forecast": forecast}
        return self._ask(request, spec, values, **page, **spec.context(row))

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        bulk = {
            name: (type(self)._ask_about_many, name, spec.label)
            for name, spec in self.operations.items()
            if spec.bulk and self.may_run(request, spec)
        }
        return {**super().get_actions(request), **bulk}

    def _ask_about_many(self, request: HttpRequest, rows: QuerySet[M]) -> HttpResponse | None:
        """The page lists the rows, so those that match its filter later on are left alone."""
        name = request.POST["action"]
        spec = self._permitted(request, name)
        chosen = list(rows.values_list("pk", spec.shown or "pk")[: MAX_ROWS + 1])
        if len(chosen) > MAX_ROWS:
            messages.error(request, f"Choose at most {MAX_ROWS:,} rows at a time.")
            return None
        noun = self.opts.verbose_name if len(chosen) == 1 else self.opts.verbose_name_plural
        values = {
            "rows": " ".join(f"{pk}:{shown or 0}" for pk, shown in chosen),
            "next": request.get_full_path(),
        }
        return self._ask(
            request,
            spec,
            values,
            title=f"{spec.label}: {len(chosen):,} {noun}",
            action=self.url("operate_many", name),
            forecast=spec.forecast(request, rows),
            named=[self.title_of(row) for row in rows[:ROWS_NAMED]],
            unnamed=max(0, len(chosen) - ROWS_NAMED),
        )

    def operate_many_view(self, request: HttpRequest, name: str) -> HttpResponse:
        spec = self._permitted(request, name)
        if request.method != "POST":
            return HttpResponseNotAllowed(["POST"])
        numbers = _integers(request.POST.get("rows", "").replace(":", " ").split())
        shown = dict(zip(numbers[::2], numbers[1::2], strict=False))
        if not spec.bulk or len(shown) > MAX_ROWS:
            raise BadRequest
        rows = list(self.get_queryset(request).filter(pk__in=shown).order_by("pk"))
        for row in rows if spec.shown else ():
            setattr(row, spec.shown, shown[row.pk])
        back_to = _back_to(request.POST.get("next", ""), self.url("changelist"))
        if spec.together:
            return redirect(self._run_together(request, spec, rows) or back_to)
        done, refusals = 0, Counter[str]()
        for row in rows:
            try:
                self._run(request, name, row)
                done += 1
            except (Refused, ValidationError) as error:
                refusals[_reason(error)] += 1
        if done:
            messages.success(request, f"{spec.label}: done for {done:,} of {len(shown):,}.")
        for reason, count in refusals.items():
            messages.error(request, f"{count:,} left unchanged. {reason}")
        return redirect(back_to)

    def _permitted(self, request: HttpRequest, name: str) -> Operation:
        if not (spec := self.operations.get(name)):
            raise Http404
        if not self.may_run(request, spec):
            raise PermissionDenied
        return spec

    def _run(self, request: HttpRequest, name: str, row: M, *form: forms.Form) -> Outcome:
        outcome = _as_outcome(self._methods[name](request, row, *form))
        self.log_change(request, row, f"{capfirst(self.operations[name].label)}. {outcome.text}")
        return outcome

    def _run_together(self, request: HttpRequest, spec: Operation, rows: list[M]) -> str:
        """Returns where the outcome leads."""
        try:
            outcome = _as_outcome(getattr(self, spec.together)(request, rows))
        except (Refused, ValidationError) as error:
            messages.error(request, _reason(error))
            return ""
        changed: Any = rows if outcome.rows is None else outcome.rows
        entry = f"{capfirst(spec.label)}. {outcome.text}"
        LogEntry.objects.log_actions(request.user.pk or 0, changed, CHANGE, entry)
        messages.success(request, outcome.text)
        return outcome.leads_to

    def _ask(
        self, request: HttpRequest, spec: Operation, values: dict[str, Any], **context: Any
    ) -> HttpResponse:
        return self.render(request, spec.template, operation=spec, values=values, **context)


def _as_outcome(result: Outcome | str) -> Outcome:
    return Outcome(result) if isinstance(result, str) else result


def _reason(error: Refused | ValidationError) -> str:
    return " ".join(error.messages) if isinstance(error, ValidationError) else str(error)


def _back_to(wanted: str, otherwise: str) -> str:
    local = wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, None)
    return wanted if local else otherwise


def _integers(texts: list[str]) -> list[int]:
    field = forms.IntegerField(min_value=0, max_value=2**63 - 1)
    try:
        return [field.clean(text) for text in texts]
    except ValidationError:
        raise BadRequest from None
