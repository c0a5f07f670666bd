"""Django templates in `templates/bot/`, for commands that an operator adds in one language."""

import re
from functools import cache
from pkgutil import resolve_name
from typing import Any

from django.conf import settings
from django.template import Context, Engine, Origin
from django.template.loaders.filesystem import Loader

from bot.telegram import markup
from bot.words.phrases import Form
from bot.words.voice import cut

ANSWER_LENGTH = Form.POPUP.limit


class LineLoader(Loader):
    """In a message a line break is content, so a line that holds only a tag leaves none."""

    def get_contents(self, origin: Origin) -> str:
        source = super().get_contents(origin)
        source = re.sub(r"(?m)^ +", "", source)
        return re.sub(r"(?m)^(\{%[^%]*%\}|\{#.*#\})\n", r"\1", source)


def render(name: str, /, **context: Any) -> markup.Text:
    """The names of the templates that Dibs used to ship give today's texts."""
    released = resolve_name("bot.released_templates:TEMPLATES").get(name)
    return released(**context) if released else render_template(name, **context)


def render_line(name: str, limit: int = ANSWER_LENGTH, /, **context: Any) -> str:
    """Plain text, cut to a limit."""
    return cut(render(name, **context).text, limit)


def render_template(name: str, /, **context: Any) -> markup.Text:
    """Values are escaped, so whatever a name, title or code holds stays text."""
    template = _engine().get_template(f"{name}.html")
    return markup.parse(template.render(Context(context, use_l10n=False)), buttons=True)


@cache
def _engine() -> Engine:
    return Engine(
        dirs=[str(settings.BASE_DIR / "templates" / "bot")],
        loaders=[("django.template.loaders.cached.Loader", ["bot.wording.LineLoader"])],
        builtins=["bot.filters"],
    )
