"""The routes of a giveaway's public page and its proof."""

from http import HTTPStatus
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.views.decorators.http import require_safe

from bot.draws.page import context_of, look_up
from bot.public import pages
from bot.words.voice import Voice
from pools.draws.downloads import proof_response
from pools.errors import Refused
from pools.models import Pool


@pages.public_view
def draw_page(request: HttpRequest, slug: str) -> HttpResponse:
    asked = (slug.lower(), pages.language_of(request))
    if not (typed := request.GET.get("ticket", "")).strip():
        return pages.shared(_page, *asked)
    language, context = pages.shared(_content, *asked)
    pool = _giveaway(slug)
    lookup = look_up(Voice(language, pool), pool, typed)
    return pages.render("draw.html", language, context | {"lookup": lookup})


@require_safe
@pages.briefly_cached
def draw_proof(request: HttpRequest, slug: str) -> HttpResponseBase:
    try:
        response = proof_response(request, _giveaway(slug))
    except Refused as reason:
        response = JsonResponse({"error": str(reason)}, status=HTTPStatus.NOT_FOUND)
    # A checker on any other site may read it.
    response["Access-Control-Allow-Origin"] = "*"
    return response


def _page(slug: str, language: str) -> HttpResponse:
    return pages.render("draw.html", *_content(slug, language))


def _content(slug: str, language: str) -> tuple[str, dict[str, Any]]:
    pool = _giveaway(slug)
    voice = Voice(language or pool.post_language, pool)
    return voice.language, context_of(voice, pool)


def _giveaway(slug: str) -> Pool:
    if pool := Pool.objects.filter(slug=slug.lower(), is_draw=True).first():
        return pool
    raise Http404
