"""The page that a sponsor's secret link leads to. It names no person."""

from babel.dates import format_skeleton
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from bot.public import pages
from bot.sponsors import texts
from bot.sponsors.figures import sponsor_named, taking_part
from bot.sponsors.models import SponsorLink
from bot.words.values import locale_of
from bot.words.voice import Voice


@pages.public_view
def sponsor_page(request: HttpRequest, token: str) -> HttpResponse:
    return pages.shared(_page, token, pages.language_of(request))


def _page(token: str, language: str) -> HttpResponse:
    link = get_object_or_404(SponsorLink.objects.select_related("pool"), token=token)
    pool, sponsor = link.pool, sponsor_named(link.pool, str(link.chat_id))
    voice = Voice(language or pool.post_language, pool)
    totals = {texts.ALL: taking_part(pool), texts.BROUGHT: sponsor.brought}
    if sponsor.is_required:
        totals |= {texts.REFUSED: sponsor.refused, texts.JOINED: sponsor.joined}
    days, locale = sponsor.by_day(), locale_of(voice.language)
    words = {"by_day": texts.BY_DAY, "brought": texts.BROUGHT, "joined": texts.JOINED}
    context = {
        "title": pool.in_language("title", voice.language),
        "about": voice.plain(texts.ABOUT, chat=sponsor.name),
        "note": voice.plain(texts.NOTE) if sponsor.is_required else "",
        "words": {name: voice.plain(phrase) for name, phrase in words.items()},
        "totals": [
            (voice.plain(label), voice.show("count", {"count": rows.count()}))
            for label, rows in totals.items()
        ],
        "days": [(format_skeleton("MMMd", day, locale=locale), *counts) for day, *counts in days],
        "most": max((max(counts) for _, *counts in days), default=0),
        "is_required": sponsor.is_required,
    }
    return pages.render("sponsor.html", voice.language, context)
