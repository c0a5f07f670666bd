"""The markers that a person types for formatting, which an app turns into entities."""

import re

from bot.sandbox.apps import LINK
from bot.sandbox.entities import utf16_length
from bot.sandbox.links import is_link
from bot.sandbox.wire import Json

STYLES = {"**": "bold", "__": "italic", "~~": "strikethrough", "||": "spoiler"}
MARKED = re.compile(
    r"```\n?(?P<pre>.+?)\n?```"
    r"|`(?P<code>[^`\n]+)`"
    r"|\[(?P<label>[^\[\]\n]+)\]\((?P<url>[^\s()]+)\)"
    r"|(?<!\w)(?P<marker>\*\*|__|~~|\|\|)(?P<styled>\S.*?)(?P=marker)(?!\w)"
    # An address is matched only so that no marker is found inside it.
    rf"|{LINK.pattern}",
    re.DOTALL,
)


def parse(typed: str) -> tuple[str, list[Json]]:
    """The text without its markers, and its entities. A marker without its pair stays text."""
    text, read = "", 0
    entities: list[Json] = []
    for match in MARKED.finditer(typed):
        inner: list[Json] = []
        entity: Json
        if match["pre"] or match["code"]:
            words, entity = match["pre"] or match["code"], {"type": match.lastgroup}
        elif match["url"] and is_link(match["url"]):
            url = match["url"] if ":" in match["url"] else f"http://{match['url']}"
            (words, inner), entity = parse(match["label"]), {"type": "text_link", "url": url}
        elif match["marker"]:
            (words, inner), entity = parse(match["styled"]), {"type": STYLES[match["marker"]]}
        else:
            continue
        text += typed[read : match.start()]
        offset = utf16_length(text)
        entities.append(entity | {"offset": offset, "length": utf16_length(words)})
        entities += [each | {"offset": offset + each["offset"]} for each in inner]
        text, read = text + words, match.end()
    return text + typed[read:], entities
