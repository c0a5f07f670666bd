"""Every text of the bot, and the page on which an operator replaces one."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.contrib.admin.models import LogEntry
from django.core.exceptions import BadRequest, PermissionDenied, ValidationError
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern
from django.utils.html import format_html
from django.utils.safestring import SafeString

from bot.admin.bubbles import draw
from bot.models import Wording
from bot.telegram import markup
from bot.words import overrides, rewording
from bot.words.phrases import Form, Phrase, rewordable_phrases
from bot.words.placeholders import PLACEHOLDERS
from bot.words.values import Value
from bot.words.voice import Voice, built_in, fill
from pools import scope as dates
from pools.kit.admin import ReadOnlyAdmin, actor_of
from pools.languages import english_name, language_choices
from pools.models import Pool

CHANGES_SHOWN = 20
OVERTAKEN = (
    "Someone else changed this text while you had the page open, as the history below shows. "
    "Save again to replace their words with yours."
)


class ScopeForm(forms.Form):
    language = forms.ChoiceField(
        choices=[(code, english_name(code)) for code, _ in language_choices()]
    )
    pool = forms.ModelChoiceField(
        Pool.objects.order_by("-pk"), required=False, label="For", empty_label="The whole bot"
    )


@dataclass(frozen=True)
class Scope:
    language: str
    pool: Pool | None

    @property
    def query(self) -> str:
        return urlencode({"language": self.language, "pool": self.pool.pk if self.pool else ""})

    def preview(self, phrase: Phrase, source: str, count: int = 12) -> SafeString:
        """With usual values, and the pool's own title and description."""
        values: dict[str, Value] = {name: PLACEHOLDERS[name].usual for name in phrase.placeholders}
        if self.pool:
            texts = {"title", "description"} & set(values)
            values |= {name: self.pool.in_language(name, self.language) for name in texts}
        try:
            html = fill(source, values | {"count": count}, self.language, markup.MAX_TEXT)
            text = markup.parse(html)
        except markup.MarkupError as error:
            notice = '<p class="notice">For this pool the built-in text is sent instead. {}</p>'
            return format_html(notice, error)
        return draw(markup.Text(), [text.text]) if phrase.form is Form.BUTTON else draw(text)


class WordingForm(forms.Form):
    """A field for each plural form of the language."""

    def __init__(self, phrase: Phrase, scope: Scope, data: Any = None) -> None:
        super().__init__(data)
        self.phrase, self.scope = phrase, scope
        self.examples = rewording.plural_examples(phrase, scope.language)
        rows = 8 if phrase.form is Form.MESSAGE else 3
        for category, counts in self.examples.items():
            such = ", ".join(f"{count:,}" for count in counts) + ("…" if counts[1:] else "")
            self.fields[category] = forms.CharField(
                label=f"For {such}" if phrase.plural else "Text",
                initial=next(Voice(scope.language, scope.pool).sources(phrase, counts[0])),
                widget=forms.Textarea({"rows": rows, "dir": "auto", "lang": scope.language}),
            )
        if not (later := dates.later_field(scope.pool)).widget.is_hidden:
            self.fields["later"] = later

    @property
    def texts(self) -> dict[str, str]:
        """By plural form."""
        return {name: text for name, text in self.cleaned_data.items() if name in self.examples}

    def clean(self) -> None:
        for category, text in self.texts.items():
            try:
                rewording.check(self.phrase, text.replace("\r\n", "\n"), self.scope.language)
            except ValidationError as error:
                self.add_error(category, error)

    def preview(self) -> SafeString:
        if flaws := [flaw for field in self for flaw in field.errors]:
            return format_html('<p class="notice notice-bad">{}</p>', flaws[0])
        shown = SafeString()
        for category, counts in self.examples.items():
            source = self[category].value().replace("\r\n", "\n")
            shown += _preview_or_flaw(self.scope, self.phrase, source, counts[0])
        return shown


@admin.register(Wording)
class WordingAdmin(ReadOnlyAdmin[Wording]):
    """The list is of the texts, not of the rows: most texts have none."""

    section = "Messages"

    class Media:
        css = {"all": ["dibs/bot.css", "dibs/wordings.css"]}
        js = ["dibs/wordings.js"]

    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("text/<str:name>/", self.text_view, "text"),
            self.route("text/<str:name>/preview/", self.preview_view, "preview"),
            *super().get_urls(),
        ]

    def changelist_view(
        self, request: HttpRequest, extra_context: dict[str, Any] | None = None
    ) -> HttpResponse:
        scope = self._scope(request)
        voice = Voice(scope.language, scope.pool)
        rows = Wording.objects.filter(language=scope.language)
        own = set(rows.filter(pool=scope.pool).values_list("name", flat=True))
        inherited = set(rows.filter(pool=None).values_list("name", flat=True)) - own
        subjects: dict[str, list[dict[str, Any]]] = {}
        for name, phrase in rewordable_phrases().items():
            if phrase.is_about_a_pool or not scope.pool:
                subjects.setdefault(name.partition(".")[0], []).append(
                    {
                        "phrase": phrase,
                        "url": f"{self.url('text', name)}?{scope.query}",
                        "preview": _preview_or_flaw(scope, phrase, next(voice.sources(phrase, 12))),
                        "is_own": name in own,
                        "is_inherited": name in inherited,
                    }
                )
        chooser = ScopeForm(initial={"language": scope.language, "pool": scope.pool})
        context = {"title": "The bot's texts", "chooser": chooser, "changed": len(own)}
        return self.render(request, "admin/bot/wording/list.html", subjects=subjects, **context)

    def change_view(
        self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        """The admin's history links here."""
        if not self.has_view_permission(request):
            raise PermissionDenied
        if not (row := self.get_object(request, object_id)):
            return redirect(self.url("changelist"))
        scope = Scope(row.language, row.pool)
        if row.name not in rewordable_phrases():
            messages.info(request, f"The text {row.name} is gone, or can no longer be changed.")
            return redirect(f"{self.url('changelist')}?{scope.query}")
        overrides.refresh()
        return self._text_page(request, row.name, scope)

    def text_view(self, request: HttpRequest, name: str) -> HttpResponse:
        return self._text_page(request, name, self._scope(request))

    def _text_page(self, request: HttpRequest, name: str, scope: Scope) -> HttpResponse:
        phrase, posted = _phrase(name, scope), request.method == "POST"
        if posted and not self.has_operate_permission(request):
            raise PermissionDenied
        row = Wording.objects.filter(name=name, language=scope.language, pool=scope.pool).first()
        form = WordingForm(phrase, scope, request.POST if posted else None)
        stamp = row.changed_at.isoformat() if row else ""
        back = f"{self.url('changelist')}?{scope.query}"
        # A script may send the text alone, with no stamp.
        if posted and request.POST.get("stamp", stamp) != stamp:
            form.add_error(None, OVERTAKEN)
        elif "reset" in request.POST:
            if rewording.reset(phrase, scope.language, scope.pool) and row:
                self.log_change(request, row, "Reset.")
            messages.success(request, f"{name} is reset.")
            _carry_to_later_dates(request, scope)
            return redirect(back)
        if form.is_valid():
            actor = actor_of(request)
            row = rewording.reword(phrase, scope.language, scope.pool, form.texts, actor)
            self.log_change(request, row, "\n".join(["Reworded:", *row.forms.values()]))
            messages.success(request, f"{name} is saved. Messages already queued keep their words.")
            _carry_to_later_dates(request, scope)
            return redirect(back)
        return self.render(
            request,
            "admin/bot/wording/text.html",
            title=name,
            phrase=phrase,
            scope=scope,
            language=english_name(scope.language),
            placeholders={each: PLACEHOLDERS[each] for each in phrase.placeholders},
            built_in=built_in(phrase, scope.language, 12),
            form=form,
            row=row,
            stamp=stamp,
            history=_history(Wording(name=name, language=scope.language, pool=scope.pool)),
            back=back,
            may_change=self.has_operate_permission(request),
        )

    def preview_view(self, request: HttpRequest, name: str) -> HttpResponse:
        scope = self._scope(request)
        return HttpResponse(WordingForm(_phrase(name, scope), scope, request.POST).preview())

    def _scope(self, request: HttpRequest) -> Scope:
        if not self.has_view_permission(request):
            raise PermissionDenied
        form = ScopeForm({"language": settings.DIBS_LANGUAGE, **request.GET.dict()})
        if not form.is_valid():
            raise BadRequest
        overrides.refresh()
        return Scope(**form.cleaned_data)


def _carry_to_later_dates(request: HttpRequest, scope: Scope) -> None:
    later = forms.BooleanField().to_python(request.POST.get("later"))
    for line in dates.apply(scope.pool, "words", actor_of(request), later=bool(later)):
        messages.info(request, line)


def _phrase(name: str, scope: Scope) -> Phrase:
    phrase = rewordable_phrases().get(name)
    if not phrase or (scope.pool and not phrase.is_about_a_pool):
        raise Http404
    return phrase


def _history(row: Wording) -> list[LogEntry]:
    entries = LogEntry.objects.filter(content_type__model="wording", object_repr=str(row))
    return list(entries.select_related("user").order_by("-pk")[:CHANGES_SHOWN])


def _preview_or_flaw(scope: Scope, phrase: Phrase, source: str, count: int = 12) -> SafeString:
    """A stored text can be broken by an upgrade that retires one of its placeholders."""
    if flaw := rewording.flaw_in(phrase, source, scope.language):
        notice = '<p class="notice notice-bad">Broken, so the built-in text may be sent. {}</p>'
        return format_html(notice, flaw)
    return scope.preview(phrase, source, count)
