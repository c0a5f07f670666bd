"""The routes of a pool's or a series' public page."""

from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from bot.public import pages
from bot.public.content import context_of, topic_of
from bot.words.voice import Voice
from pools.events import calendars
from pools.posts.designs import design_of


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
    return pages.shared(_photo, slug.lower())


def _page(slug: str, language: str) -> HttpResponse:
    topic = topic_of(slug)
    voice = Voice(language or topic.pool.post_language, topic.pool)
    return pages.render("pool.html", voice.language, context_of(voice, topic))


def _calendar(slug: str, language: str) -> HttpResponse:
    pool, series = topic_of(slug)
    if not pool.starts_at:
        raise Http404
    content = calendars.feed(series or pool, language or pool.post_language)
    return HttpResponse(content, calendars.MEDIA_TYPE)


def _photo(slug: str) -> HttpResponse:
    if not (found := design_of(topic_of(slug).pool).photo):
        raise Http404
    return HttpResponse(bytes(found.content), "image/jpeg")
