"""What the public page of a pool or a series says. It names no person."""

from typing import Any, NamedTuple
from urllib.parse import urlsplit

import segno
from django.conf import settings
from django.http import Http404
from django.urls import reverse
from django.utils import timezone
from django.utils.text import Truncator

from bot import identity
from bot.admin.bubbles import _formatted as formatted
from bot.claims.texts import parties
from bot.events.details import details
from bot.posts import texts as posts
from bot.public import texts
from bot.public.summaries import Summary, summary_of
from bot.telegram import markup
from bot.words.voice import Voice
from pools.errors import Refused
from pools.events import dates
from pools.events.models import Series
from pools.lifecycle import find_pool
from pools.models import Pool
from pools.posts.designs import design_of
from pools.posts.models import Photo, PostDesign

DATES_LISTED = 12
# Chat apps and search engines show about this much of a description.
PREVIEW_LENGTH = 200
LABELS = {"open_bot": texts.OPEN_BOT, "scan": texts.SCAN, "dates": texts.DATES}


class Topic(NamedTuple):
    """What an address names. The pool of a series is the date that stands for it."""

    pool: Pool
    series: Series | None = None

    @property
    def name(self) -> str:
        return self.series.slug if self.series else self.pool.link_name


def topic_of(name: str) -> Topic:
    """Raises Http404 unless it has a public page."""
    try:
        series = dates.series_named(name)
        topic = Topic(dates.shown_for(series), series) if series else Topic(find_pool(name))
    except Refused:
        raise Http404 from None
    if not topic.pool.has_public_page:
        raise Http404
    return topic


def context_of(voice: Voice, topic: Topic) -> dict[str, Any]:
    """For `public/pool.html`."""
    pool, design = topic.pool, design_of(topic.pool)
    has_ended = bool(topic.series and dates.has_ended(topic.series))
    summary = Summary(voice.plain(texts.NO_DATES)) if has_ended else summary_of(voice, pool)
    facts, text = "" if has_ended else _facts(voice, pool), _text(voice, pool, design)
    is_on = not (pool.called_off_at or pool.is_over(timezone.now()))
    # The pool's own link would refuse everybody who has no personal one.
    invites = is_on and not pool.personal_only
    link = identity.deep_link(identity.profile().username, topic.name) if invites else ""
    preview = " ".join(f"{facts} {_without_spoilers(text)}".split()) or summary.status
    return {
        "words": {name: voice.plain(phrase) for name, phrase in LABELS.items()},
        "title": pool.in_language("title", voice.language),
        "origin": settings.PUBLIC_URL,
        "path": reverse("public-page", args=[topic.name]),
        "is_listed": pool.listed and not pool.personal_only,
        "is_off": bool(pool.called_off_at) and not has_ended,
        "preview": Truncator(preview).chars(PREVIEW_LENGTH),
        "photo": _photo(topic, design),
        "text": formatted(text.text, text.entities),
        "details": facts,
        "summary": summary,
        "link": link,
        "qr_code": link and segno.make_qr(link).svg_data_uri(light="white", omitsize=True),
        "dates": _dates(voice, topic.series) if topic.series else [],
        "links": [*summary.links, *_calendar_links(voice, topic)],
    }


def _facts(voice: Voice, pool: Pool) -> str:
    """The time and place, the price, and who can claim."""
    lines = [details(voice, pool)]
    if pool.price_stars:
        price = parties.PRICE if pool.max_party > 1 else posts.PRICE
        lines.append(voice.line(price, price=pool.price_stars))
    if pool.personal_only:
        lines.append(voice.line(posts.PERSONAL_ONLY))
    return "\n".join(markup.parse(line.source, stored=True).text for line in lines if line.source)


def _text(voice: Voice, pool: Pool, design: PostDesign) -> markup.Text:
    """The post's own text is in one language, so a reader of another prefers a translation."""
    translated = pool.translations.get(voice.language, {}).get("description")
    if design.text.strip() and (voice.language == pool.post_language or not translated):
        return markup.parse(design.text, stored=True)
    return markup.Text(pool.in_language("description", voice.language))


def _without_spoilers(text: markup.Text) -> str:
    """A preview cannot hide anything, so it ends where the first spoiler begins."""
    starts = [entity["offset"] for entity in text.entities if entity["type"] == "spoiler"]
    return text.text.encode("utf-16-le")[: 2 * min(starts) if starts else None].decode("utf-16-le")


def _photo(topic: Topic, design: PostDesign) -> dict[str, Any] | None:
    if not (photo := Photo.objects.filter(pk=design.photo_id).defer("content").first()):
        return None
    path = f"{reverse('public-photo', args=[topic.name])}?v={photo.digest[:12]}"
    return {"path": path, "width": photo.width, "height": photo.height}


def _dates(voice: Voice, series: Series) -> list[dict[str, str]]:
    return [
        {
            "path": f"{reverse('public-page', args=[date.link_name])}?lang={voice.language}",
            "when": _facts(voice.about(date), date).partition("\n")[0],
            "status": summary_of(voice.about(date), date).status,
        }
        for date in dates.coming(series)[:DATES_LISTED]
        if date.has_public_page
    ]


def _calendar_links(voice: Voice, topic: Topic) -> list[tuple[str, str]]:
    """A phone subscribes only to a webcal: address. From any other it imports a copy."""
    if not topic.pool.starts_at:
        return []
    path = f"{reverse('public-calendar', args=[topic.name])}?lang={voice.language}"
    links = [(voice.plain(texts.DOWNLOAD), path)]
    if settings.PUBLIC_URL:
        feed = f"webcal://{urlsplit(settings.PUBLIC_URL).netloc}{path}"
        links.insert(0, (voice.plain(texts.SUBSCRIBE), feed))
    return links
