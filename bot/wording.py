"""Rendering what the bot says. Every word of it is in `templates/bot/`."""

import re
from functools import cache, lru_cache
from typing import Any

from django.conf import settings
from django.template import Context, Engine, Origin
from django.template.loaders.filesystem import Loader
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from bot.telegram import markup
from pools.admission import refusal_to_cancel
from pools.models import Claim
from pools.validators import PLACEHOLDER

ANSWER_LENGTH = 200  # Telegram's limit for the answer to a press.


class LineLoader(Loader):
    """In a message a line break is content, so a line that holds only a tag leaves none."""

    def get_contents(self, origin: Origin) -> str:
        source = super().get_contents(origin)
        source = re.sub(r"(?m)^ +", "", source)
        return re.sub(r"(?m)^(\{%[^%]*%\}|\{#.*#\})\n", r"\1", source)


def render(name: str, /, **context: Any) -> markup.Text:
    """Values are escaped, so whatever a name, title or code holds stays text."""
    return _parse(_engine().get_template(f"{name}.html").render(Context(context, use_l10n=False)))


def render_line(name: str, limit: int = ANSWER_LENGTH, /, **context: Any) -> str:
    """Plain text, cut to a limit. The cut counts UTF-16 units, the stricter reading."""
    units = render(name, **context).text.encode("utf-16-le")
    if len(units) > 2 * limit:
        return units[: 2 * limit - 2].decode("utf-16-le", errors="ignore") + "…"
    return units.decode("utf-16-le")


def render_claim(claim: Claim, **context: Any) -> markup.Text:
    """A live claim with its code and buttons, for its holder's private chat alone."""
    about = {
        # A variable that is missing costs a template more than one that is false.
        **dict.fromkeys(("news", "first_look", "replaced", "reason"), False),
        "claim": claim,
        "pool": claim.pool,
        "code": claim.code.value if claim.code and claim.state == Claim.State.GRANTED else "",
        "may_cancel": not claim.code and not refusal_to_cancel(claim),
        "own_words": claim.pool.win_message and _own_words(claim),
    }
    return render("claim", **(about | context))


def _own_words(claim: Claim) -> SafeString:
    """The operator's winning message. One substitution pass: nothing in it is ever run."""
    values = {
        "name": escape(claim.holder.name),
        "title": escape(claim.pool.title),
        "code": format_html("<code>{}</code>", claim.code.value) if claim.code else "",
    }
    words = escape(claim.pool.win_message)
    return mark_safe(PLACEHOLDER.sub(lambda match: values[match[1]], words).strip())


@cache
def _engine() -> Engine:
    return Engine(
        dirs=[str(settings.BASE_DIR / "templates" / "bot")],
        loaders=[("django.template.loaders.cached.Loader", ["bot.wording.LineLoader"])],
        builtins=["bot.filters"],
    )


# A crowd is mostly told the same few things.
@lru_cache(maxsize=64)
def _parse(source: str) -> markup.Text:
    return markup.parse(source, buttons=True)
