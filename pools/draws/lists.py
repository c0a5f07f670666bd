"""A draw's lists of up to millions of numbers, stored in pages so that a look-up reads one."""

import struct
from collections.abc import Iterator, Sequence
from functools import lru_cache

from django.db.models import Prefetch, prefetch_related_objects

from pools.draws.models import Draw, DrawPage

PAGE = 10_000
LAST_PAGE = 2**31 - 1
# Those of a million tickets' places and chances, in 8 MB.
PAGES_REMEMBERED = 200


def store(draw: Draw, of: str, numbers: Sequence[int]) -> None:
    """Needs no lock and no transaction: every worker that stores a page stores the same one.

    A list counts only once the draw has reached the stage that follows from it.
    """
    for start in range(0, len(numbers), PAGE):
        part = numbers[start : start + PAGE]
        packed = struct.pack(f">{len(part)}I", *part)
        page = DrawPage(draw=draw, of=of, number=start // PAGE, packed=packed)
        DrawPage.objects.bulk_create([page], ignore_conflicts=True)


def preload(draws: Sequence[Draw]) -> None:
    """One query, after which `read` and `stretch` make none for these draws."""
    pages = DrawPage.objects.exclude(of=DrawPage.Of.PLACES).order_by("number")
    prefetch_related_objects(draws, Prefetch("pages", pages, to_attr="preloaded"))


def read(draw: Draw, of: str) -> list[int]:
    return _numbers_on(draw, of, 0, LAST_PAGE)


def stretch(draw: Draw, of: str, start: int, count: int) -> list[int]:
    """As `read(...)[start : start + count]`."""
    return _numbers_on(draw, of, start // PAGE, (start + count - 1) // PAGE)[start % PAGE :][:count]


def number_at(draw: Draw, of: str, position: int) -> int:
    """For a crowd, and only of a list that counts. It is 0 where the list has none."""
    page = _remembered(draw.pk, draw.digest, draw.signature, of, position // PAGE)
    offset = 4 * (position % PAGE)
    return int.from_bytes(page[offset : offset + 4], "big")


@lru_cache(maxsize=PAGES_REMEMBERED)
def _remembered(draw_id: int, digest: str, signature: str, of: str, number: int) -> bytes:
    """The digest and the signature decide what a page holds, so it cannot go out of date."""
    pages = DrawPage.objects.filter(draw=draw_id, of=of, number=number)
    return bytes(pages.values_list("packed", flat=True).first() or b"")


def _numbers_on(draw: Draw, of: str, first: int, last: int) -> list[int]:
    if (pages := getattr(draw, "preloaded", None)) is None:
        pages = draw.pages.filter(of=of, number__range=(first, last)).order_by("number")
    wanted = (page for page in pages if page.of == of and first <= page.number <= last)
    return [number for page in wanted for number in _unpacked(page)]


def pick_out(draw: Draw, of: str, positions: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Each of these positions that the list has, with the number there."""
    pages = draw.pages.filter(of=of, number__in={position // PAGE for position in positions})
    packed = {page.number: page.packed for page in pages}
    for position in positions:
        offset = 4 * (position % PAGE)
        if found := packed.get(position // PAGE, b"")[offset : offset + 4]:
            yield position, int.from_bytes(found, "big")


def _unpacked(page: DrawPage) -> tuple[int, ...]:
    return struct.unpack(f">{len(page.packed) // 4}I", page.packed)
