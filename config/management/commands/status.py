import json
from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from django.core.management.base import CommandError
from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import Q
from django.utils.timezone import localtime

from config.monitoring.figures import Figures, messages_by_state, read_figures
from config.monitoring.warnings import Concern, find_warnings
from pools.draws.progress import giveaway_in_numbers, stage_label
from pools.kit import commands
from pools.kit.counts import counted
from pools.lineups.figures import fills_among
from pools.models import Pool

# About a screenful.
MOST_LINES = 20


class Command(commands.Command):
    help = "Show the pools, the updates, the send queue and what needs attention."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--json", action="store_true", help="print JSON")
        parser.add_argument("--all", action="store_true", help="list old pools too, however many")
        parser.add_argument("--check", action="store_true", help="exit 1 on any warning")

    def handle(self, *args: Any, **options: Any) -> None:
        figures = read_figures()
        warnings = find_warnings(figures)
        if options["json"]:
            self.stdout.write(json.dumps(_document(figures, warnings), cls=DjangoJSONEncoder))
        else:
            lines = [*_pool_lines(figures, everything=options["all"]), *_lines(figures, warnings)]
            self.stdout.write("\n".join(lines))
        if options["check"] and warnings:
            raise CommandError("; ".join(warning.title for warning in warnings))


def _document(figures: Figures, warnings: list[Concern]) -> dict[str, Any]:
    return {
        "pools": [
            {"slug": pool.slug, "capacity": pool.capacity, "remaining": pool.remaining}
            for pool in figures.pools
        ],
        "lineups": [
            {"slug": fill.lineup.slug, "capacity": fill.capacity, "taken": fill.taken}
            for fill in fills_among(figures.pools)
        ],
        "draws": [
            {
                "slug": pool.slug,
                "stage": stage.value,
                "entries": pool.entries,
                "winners": pool.taken,
            }
            for pool, stage in figures.giveaways.items()
        ],
        "updates": figures.updates,
        "redeliveries": figures.redeliveries,
        "messages": messages_by_state(figures),
        "queue": vars(figures.queue),
        "heartbeat_at": figures.heartbeat_at,
        "webhook": {
            "pending": figures.webhook.pending,
            "last_error": figures.webhook.last_error,
            "last_error_at": figures.webhook.last_error_at,
            "checked_at": figures.profile.checked_at,
        },
        "warnings": [{"key": w.key, "title": w.title, "advice": w.plain_advice} for w in warnings],
    }


def _pool_lines(figures: Figures, *, everything: bool) -> Iterator[str]:
    pools = figures.pools if everything else figures.pools_of_interest
    lone = [pool for pool in pools if not pool.lineup_id]
    lone, fills = lone if everything else lone[-MOST_LINES:], fills_among(pools)
    fills = fills if everything else fills[:MOST_LINES]
    for pool in lone:
        if pool.is_draw:
            stage = stage_label(pool, figures.draws.get(pool.pk)).lower()
            yield f"Giveaway {pool.slug}: {giveaway_in_numbers(pool)}; {stage}"
        else:
            yield f"Pool {pool.slug}: {pool.taken:,} of {pool.capacity:,} taken"
    for fill in fills:
        yield f"Lineup {fill.lineup.slug}: {fill}"
    shown = Q(pk__in=[pool.pk for pool in lone]) | Q(lineup__in=[fill.lineup for fill in fills])
    if not everything and (left_out := Pool.objects.exclude(shown).count()):
        yield f"Not shown: {counted(left_out, 'other pool')}. Add --all to list them."


def _lines(figures: Figures, warnings: list[Concern]) -> Iterator[str]:
    duplicates = counted(figures.redeliveries, "duplicate")
    yield f"Updates: {_by_state(figures.updates)}; {duplicates} absorbed"
    yield f"Messages: {_by_state(messages_by_state(figures))}"
    if figures.queue.seconds_to_finish:
        seconds = figures.queue.seconds_to_finish
        yield f"Queue: {figures.queue.depth:,} due, about {seconds:,.0f} s to send"
    beat = figures.heartbeat_at
    yield (
        f"Worker: last seen {localtime(beat):%Y-%m-%d %H:%M:%S %Z}" if beat else "Worker: not seen"
    )
    if figures.profile.checked_at:
        yield f"Waiting at Telegram: {figures.webhook.pending:,}"
    for warning in warnings:
        yield f"\nWarning: {warning.title}.\n  {warning.plain_advice}"
    if not warnings:
        yield "\nNo warnings."


def _by_state(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {state}" for state, count in counts.items())
