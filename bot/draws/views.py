"""The two public routes. Neither touches a session or sets a cookie, so a cache may share them."""

from http import HTTPStatus

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.template.loader import render_to_string
from django.utils.translation.trans_real import parse_accept_lang_header
from django.views.decorators.cache import cache_control
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import require_safe
from django.views.decorators.vary import vary_on_headers

from bot.draws.page import context_of
from bot.draws.texts import page
from bot.words.voice import Voice
from pools.draws.downloads import proof_response
from pools.errors import Refused
from pools.languages import spoken_language
from pools.lifecycle import find_pool
from pools.models import Pool

# A cache in front takes a crowd off the server, and a seal or an erasure still shows at once.
briefly_cached = cache_control(public=True, max_age=5)
POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'self'"


@require_safe
@briefly_cached
@gzip_page
@vary_on_headers("Accept-Language")
def draw_page(request: HttpRequest, slug: str) -> HttpResponse:
    pool = _giveaway(slug)
    language = _language(request) or pool.post_language
    context = context_of(pool, language, request.GET.get("ticket", ""))
    headers = {"Content-Language": language, "Content-Security-Policy": POLICY}
    return HttpResponse(render_to_string("public/draw.html", context), headers=headers)


@require_safe
@briefly_cached
def draw_proof(request: HttpRequest, slug: str) -> HttpResponseBase:
    try:
        response = proof_response(request, _giveaway(slug))
    except Refused as reason:
        response = JsonResponse({"error": str(reason)}, status=HTTPStatus.NOT_FOUND)
    # So that a checker on any other site can read it.
    response["Access-Control-Allow-Origin"] = "*"
    return response


def too_many_requests(request: HttpRequest) -> str:
    return Voice(_language(request) or settings.DIBS_LANGUAGE).plain(page.TOO_MANY_REQUESTS)


def _giveaway(slug: str) -> Pool:
    try:
        pool = find_pool(slug)
    except Refused:
        raise Http404 from None
    if not pool.is_draw:
        raise Http404
    return pool


def _language(request: HttpRequest) -> str:
    accepted = parse_accept_lang_header(request.headers.get("Accept-Language", ""))
    tags = [request.GET.get("lang", ""), *(tag for tag, weight in accepted if weight)]
    return next(filter(None, (spoken_language(tag[:12]) for tag in tags)), "")
