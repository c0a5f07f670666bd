"""The box for a message's text. `dibs/editor/editor.js` makes an editor of it."""

from typing import Any

from django import forms
from django.urls import reverse_lazy
from django.utils.html import format_html
from django.utils.safestring import SafeString

from bot.telegram.markup import TAG_LIST


class Editor(forms.Textarea):
    class Media:
        css = {"all": ["dibs/prosemirror/prosemirror.css", "dibs/editor/editor.css"]}
        js = [forms.Script("dibs/editor/editor.js", type="module")]

    def __init__(self, rows: int) -> None:
        super().__init__({"rows": rows, "dir": "auto", "data-reader": reverse_lazy("admin:markup")})

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        box = super().render(name, value, attrs, renderer)
        tags = format_html('<p class="tags">You can use {}.</p>', TAG_LIST)
        return format_html('<div class="editor">{}{}</div>', box, tags)
