"""What a public page can be about: a pool, a series or a lineup. None of them names a person."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from django.conf import settings
from django.http import Http404
from django.utils import timezone

from bot.claims import prices
from bot.events.details import details
from bot.gates import terms as gates
from bot.lineups import cards as lineups
from bot.posts import texts as posts
from bot.public import texts
from bot.public.summaries import Summary, summary_of
from bot.telegram import markup
from bot.words.values import Html
from bot.words.voice import Voice
from pools.errors import Refused
from pools.events import calendars, dates
from pools.events.models import Series
from pools.lifecycle import find_pool
from pools.lineups.options import on_offer
from pools.models import Lineup, Pool
from pools.posts.designs import design_of
from pools.public.addresses import lineup_url

# The bot has the rest of the dates or options, and so does the calendar.
DATES_LISTED, OPTIONS_LISTED = 12, 40
OPTIONS_IN_A_FEED = 500


class Item(NamedTuple):
    """A date of a series, or an option of a lineup."""

    label: str
    facts: str
    # The name of its own page, if it has one.
    name: str


@dataclass
class Content:
    title: str
    text: markup.Text
    # The time and place, the price, and who can claim.
    facts: str
    summary: Summary
    # Whether its link can still lead to a slot.
    invites: bool
    is_listed: bool
    is_off: bool = False
    heading: str = ""
    items: Sequence[Item] = field(default_factory=list)


class PoolTopic:
    def __init__(self, pool: Pool) -> None:
        self.pool, self.name, self.language = pool, pool.link_name, pool.post_language
        self.has_page, self.has_calendar = pool.has_public_page, bool(pool.starts_at)

    def photo_id(self) -> str | None:
        return design_of(self.pool).photo_id

    def calendar(self, language: str) -> bytes:
        return calendars.feed(self.pool, language)

    def content(self, language: str) -> Content:
        pool, voice = self.pool, Voice(language, self.pool)
        is_on = not (pool.called_off_at or pool.is_over(timezone.now()))
        is_open = pool.is_unclosed(timezone.now())
        return Content(
            title=pool.in_language("title", language),
            text=_text_of(pool, language),
            facts=_plain([*_facts_of(voice, pool), *(_gates_of(voice, pool) if is_open else ())]),
            summary=summary_of(voice, pool),
            # The pool's own link would refuse everybody who has no personal one.
            invites=is_on and not pool.personal_only,
            is_listed=pool.listed and not pool.personal_only,
            is_off=bool(pool.called_off_at),
        )


class SeriesTopic(PoolTopic):
    """It looks like its next date, and lists the others."""

    def __init__(self, series: Series) -> None:
        super().__init__(dates.shown_for(series))
        self.series, self.name = series, series.slug

    def calendar(self, language: str) -> bytes:
        return calendars.feed(self.series, language)

    def content(self, language: str) -> Content:
        content, voice = super().content(language), Voice(language, self.pool)
        if not self.has_calendar:
            # Only one round of a giveaway takes entries at a time.
            return content
        if dates.has_ended(self.series):
            content.summary = Summary(voice.plain(texts.NO_DATES))
            content.facts, content.invites, content.is_off = "", False, False
        coming = dates.coming(self.series)[:DATES_LISTED]
        content.heading = voice.plain(texts.DATES)
        content.items = [_date(voice.about(date), date) for date in coming if date.has_public_page]
        return content


class LineupTopic:
    # Its words are those of the whole bot, and of no one pool.
    pool = None

    def __init__(self, lineup: Lineup) -> None:
        self.lineup, self.name, self.language = lineup, lineup.slug, settings.DIBS_LANGUAGE
        options = Pool.objects.filter(lineup=lineup, personal_only=False)
        self.has_page = bool(lineup_url(lineup))
        self.events = options.exclude(starts_at=None).order_by("-starts_at", "-pk")
        self.has_calendar = self.events.exists()

    def photo_id(self) -> str | None:
        return None

    def calendar(self, language: str) -> bytes:
        events = list(self.events[:OPTIONS_IN_A_FEED])[::-1]
        return calendars.feed_of(events, self.lineup.in_language("title", language), language)

    def content(self, language: str) -> Content:
        lineup, voice, options = self.lineup, Voice(language), on_offer(self.lineup)
        return Content(
            title=lineup.in_language("title", language),
            text=markup.Text(lineup.in_language("description", language)),
            facts="",
            summary=Summary(
                _plain(lineups.terms(voice, lineup)) if options else voice.plain(posts.CLOSED)
            ),
            invites=bool(options),
            is_listed=lineup.listed,
            heading=voice.plain(texts.OPTIONS),
            items=[_option(voice.about(each), each) for each in options[:OPTIONS_LISTED]],
        )


Topic = PoolTopic | LineupTopic


def topic_of(name: str) -> Topic:
    """Raises Http404 unless the name is that of something with a public page."""
    topic: Topic
    if lineup := Lineup.objects.filter(slug=name).first():
        topic = LineupTopic(lineup)
    elif series := dates.series_named(name):
        topic = SeriesTopic(series)
    else:
        try:
            topic = PoolTopic(find_pool(name))
        except Refused:
            raise Http404 from None
    if not topic.has_page:
        raise Http404
    return topic


def _date(voice: Voice, date: Pool) -> Item:
    when = _plain([details(voice, date)]).partition("\n")[0]
    return Item(when, summary_of(voice, date).status, date.link_name)


def _option(voice: Voice, option: Pool) -> Item:
    facts = f"{_plain(_facts_of(voice, option))}\n{summary_of(voice, option).status}".strip()
    name = option.link_name if option.has_public_page else ""
    return Item(lineups.label_of(voice, option), facts, name)


def _facts_of(voice: Voice, pool: Pool) -> list[Html]:
    lines = [details(voice, pool)]
    if price := prices.price_line(voice, pool):
        lines.append(price)
    if pool.personal_only:
        lines.append(voice.line(posts.PERSONAL_ONLY))
    return lines


def _gates_of(voice: Voice, pool: Pool) -> list[Html]:
    return [*gates.chat_lines(voice, pool), *gates.rule_lines(voice, pool)]


def _text_of(pool: Pool, language: str) -> markup.Text:
    """The post's own text is in one language, so a reader of another prefers a translation."""
    translated, own = pool.translations.get(language, {}).get("description"), design_of(pool).text
    if own.strip() and (language == pool.post_language or not translated):
        return markup.parse(own, stored=True)
    return markup.Text(pool.in_language("description", language))


def _plain(lines: Sequence[Html]) -> str:
    return "\n".join(markup.parse(line.source, stored=True).text for line in lines if line.source)
