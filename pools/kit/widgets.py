"""Form fields and widgets that several subjects use. `pools/fields.js` is their browser's side."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from django import forms
from django.conf import settings
from django.forms.utils import flatatt
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from pools.kit import durations
from pools.kit.localtime import zone_names


class LongSelect(forms.Select):
    """Django renders two templates for each option, which is slow for 600 time zones."""

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        chosen = self.format_value(value) or []
        options = format_html_join(
            "\n",
            '<option value="{}"{}>{}</option>',
            ((key, " selected" if key in chosen else "", label) for key, label in self.choices),
        )
        attributes = flatatt(self.build_attrs(self.attrs, attrs))
        return format_html('<select name="{}"{}>{}</select>', name, attributes, options)


class _BoundZone(forms.BoundField):
    def build_widget_attrs(self, attrs: Any, widget: Any = None) -> Any:
        """UTC is what an install has until somebody sets a zone, so the browser's is likelier."""
        is_saved = getattr(getattr(self.form, "instance", None), "pk", None)
        is_unchosen = not (self.form.is_bound or is_saved) and self.value() == "UTC"
        return {**super().build_widget_attrs(attrs, widget), "data-unchosen": is_unchosen}


class ZoneField(forms.ChoiceField):
    """The browser offers its own zone beside the list."""

    bound_field_class = _BoundZone

    def __init__(self, **options: Any) -> None:
        super().__init__(
            choices=lambda: [(name, name) for name in sorted(zone_names())],
            initial=lambda: settings.TIME_ZONE,
            widget=LongSelect({"data-zones": True}),
            **options,
        )


class DurationField(forms.IntegerField):
    """A whole number of `unit`, typed and shown in words. The page says how a bare one is read."""

    def __init__(self, *, unit: str = "second", **options: Any) -> None:
        self.unit = unit
        options["widget"] = forms.TextInput({"data-unit": unit, "autocapitalize": "none"})
        options["error_messages"] = {
            name: f"Give {bound} {durations.in_words(options[name], unit)}."
            for name, bound in (("min_value", "at least"), ("max_value", "at most"))
            if options.get(name) is not None
        }
        super().__init__(**options)

    def prepare_value(self, value: Any) -> Any:
        is_number = durations.is_bare_number(str(value))
        return durations.in_words(int(value), self.unit) if is_number else value

    def to_python(self, value: Any) -> int | None:
        text = "" if value is None else str(value).strip()
        return durations.read(text, self.unit) if text else None


class Offer(NamedTuple):
    """A chat that can be picked."""

    name: str
    # What picking it sends, in place of something typed.
    reference: str
    username: str


class ChatPicker(forms.Widget):
    """A button for each chat that is known, above a box to type any other into."""

    def __init__(self, offers: Callable[[], Sequence[Offer]], attrs: Any = None) -> None:
        super().__init__({"autocapitalize": "none", "spellcheck": "false", **(attrs or {})})
        self.offers = offers

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        buttons = format_html_join(
            "",
            '<button type="button" class="btn" value="{1}" data-username="{2}">'
            "<bdi>{0}</bdi></button>",
            self.offers(),
        )
        # Without a script the buttons could do nothing, so it is the script that shows them.
        offered = buttons and format_html('<div class="offers" hidden>{}</div>', buttons)
        box = super().render(name, value, attrs, renderer)
        return format_html('<div class="picker">{}{}</div>', offered, box)


class OneChat(ChatPicker, forms.TextInput):
    pass


class ManyChats(ChatPicker, forms.Textarea):
    """One on each line."""


def withhold_chats(form: forms.BaseForm) -> None:
    """Their names would tell a limited login about the others' pools. It can still type a chat."""
    for field in form.fields.values():
        if isinstance(field.widget, ChatPicker):
            field.widget.offers = list
