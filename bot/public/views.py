"""The public page of a pool, a series or a lineup, with its photo and its calendar."""

from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

import segno
from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.text import Truncator
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from bot import identity
from bot.admin.bubbles import formatted
from bot.public import pages, texts
from bot.public.topics import Content, Topic, topic_of
from bot.words.voice import Voice
from pools.events.calendars import MEDIA_TYPE
from pools.posts.models import Photo

# Chat apps and search engines show about this much of a description.
PREVIEW_LENGTH = 200


@pages.public_view
def page(request: HttpRequest, slug: str) -> HttpResponse:
    return pages.shared(_page, slug.lower(), pages.language_of(request))


@pages.public_view
def calendar(request: HttpRequest, slug: str) -> HttpResponse:
    return pages.shared(_calendar, slug.lower(), pages.language_of(request))


@require_safe
@cache_control(public=True, max_age=3600)
def photo(request: HttpRequest, slug: str) -> HttpResponse:
    """The page adds the photo's digest to this address, so a new photo shows at once."""
    return pages.delivered(request, pages.shared(_photo, slug.lower()))


def _page(slug: str, language: str) -> HttpResponse:
    topic = topic_of(slug)
    voice = Voice(language or topic.language, topic.pool)
    content = topic.content(voice.language)
    link = identity.deep_link(identity.profile().username, topic.name) if content.invites else ""
    context = {
        **vars(content),
        "open_bot": voice.plain(texts.OPEN_BOT),
        "scan": voice.plain(texts.SCAN),
        "origin": settings.PUBLIC_URL,
        "path": reverse("public-page", args=[topic.name]),
        "preview": _preview(content),
        "photo": _photo_of(topic),
        "text": formatted(content.text.text, content.text.entities),
        "link": link,
        "qr_code": link and _qr_code(link),
        "links": [*content.summary.links, *_calendar_links(voice, topic)],
    }
    return pages.render("pool.html", voice.language, context)


@lru_cache
def _qr_code(link: str) -> str:
    """Drawing it takes longer than all the rest of the page."""
    return segno.make_qr(link).svg_data_uri(light="white", omitsize=True)


def _calendar(slug: str, language: str) -> HttpResponse:
    if not (topic := topic_of(slug)).has_calendar:
        raise Http404
    return HttpResponse(topic.calendar(language or topic.language), MEDIA_TYPE)


def _photo(slug: str) -> HttpResponse:
    if not (found := Photo.objects.filter(pk=topic_of(slug).photo_id()).first()):
        raise Http404
    return HttpResponse(bytes(found.content), "image/jpeg")


def _preview(content: Content) -> str:
    """A preview cannot hide anything, so it ends where the first spoiler begins."""
    starts = [2 * each["offset"] for each in content.text.entities if each["type"] == "spoiler"]
    text = content.text.text.encode("utf-16-le")[: min(starts, default=None)].decode("utf-16-le")
    words = " ".join(f"{content.facts} {text}".split())
    return Truncator(words or content.summary.status).chars(PREVIEW_LENGTH)


def _photo_of(topic: Topic) -> dict[str, Any] | None:
    if not (found := Photo.objects.filter(pk=topic.photo_id()).defer("content").first()):
        return None
    path = f"{reverse('public-photo', args=[topic.name])}?v={found.digest[:12]}"
    return {"path": path, "width": found.width, "height": found.height}


def _calendar_links(voice: Voice, topic: Topic) -> list[tuple[str, str]]:
    """A phone subscribes only to a webcal: address. From any other it imports a copy."""
    if not topic.has_calendar:
        return []
    path = f"{reverse('public-calendar', args=[topic.name])}?lang={voice.language}"
    links = [(voice.plain(texts.DOWNLOAD), path)]
    if settings.PUBLIC_URL:
        feed = f"webcal://{urlsplit(settings.PUBLIC_URL).netloc}{path}"
        links.insert(0, (voice.plain(texts.SUBSCRIBE), feed))
    return links
