"""The routes of a giveaway's public page and its proof."""

import secrets
from dataclasses import dataclass
from http import HTTPStatus

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.template.loader import render_to_string
from django.views.decorators.http import require_safe

from bot.draws.page import context_of, look_up, ticket_in
from bot.public import pages
from bot.words.voice import Voice
from pools.draws import results
from pools.draws.downloads import encoded_head, proof_response
from pools.draws.models import Draw
from pools.errors import Refused
from pools.models import Pool

# These keep the places of a reader's ticket and of the answer to it. They are random, so that no
# title or name can contain them.
TICKET, ANSWER = secrets.token_hex(), secrets.token_hex()


@dataclass
class _Blank:
    """The page for all who look up a ticket, with the rows that it was built from."""

    response: HttpResponse
    pool: Pool
    draw: Draw | None


@pages.public_view
def draw_page(request: HttpRequest, slug: str) -> HttpResponse:
    asked = (slug.lower(), pages.language_of(request))
    if not (typed := request.GET.get("ticket", "")).strip():
        return pages.shared(_page, *asked)
    ticket = ticket_in(typed)
    blank = pages.shared(_blank, *asked, TICKET if ticket else "")
    voice = Voice(blank.response["Content-Language"], blank.pool)
    answer = render_to_string("public/ticket.html", look_up(voice, blank.pool, blank.draw, ticket))
    page = blank.response.content.replace(TICKET.encode(), str(ticket).encode())
    blank.response.content = page.replace(ANSWER.encode(), answer.encode())
    return blank.response


@require_safe
@pages.briefly_cached
def draw_proof(request: HttpRequest, slug: str) -> HttpResponseBase:
    pool, head, refusal = pages.shared(_proof, slug.lower())
    response: HttpResponseBase
    if refusal:
        response = JsonResponse({"error": refusal}, status=HTTPStatus.NOT_FOUND)
    else:
        response = proof_response(request, pool, head)
    # A checker on any other site may read it.
    response["Access-Control-Allow-Origin"] = "*"
    return response


def _page(slug: str, language: str) -> HttpResponse:
    return _blank(slug, language, ticket="", answer="").response


def _blank(slug: str, language: str, ticket: str, answer: str = ANSWER) -> _Blank:
    pool = _giveaway(slug)
    voice, draw = Voice(language or pool.post_language, pool), results.draw_of(pool)
    context = context_of(voice, pool, draw) | {"typed": ticket, "answer": answer}
    return _Blank(pages.render("draw.html", voice.language, context), pool, draw)


def _proof(slug: str) -> tuple[Pool, bytes, str]:
    """The giveaway, and the head of its proof or else why it has none."""
    pool = _giveaway(slug)
    try:
        return pool, encoded_head(pool), ""
    except Refused as reason:
        return pool, b"", str(reason)


def _giveaway(slug: str) -> Pool:
    if pool := Pool.objects.filter(slug=slug.lower(), is_draw=True).first():
        return pool
    raise Http404
