"""A draw's lists of up to millions of numbers, stored in pages so that a look-up reads one."""

import struct
from collections.abc import Iterator, Sequence

from pools.draws.models import Draw, DrawPage

PAGE = 10_000


def store(draw: Draw, of: str, numbers: Sequence[int]) -> None:
    """Needs no lock and no transaction: every worker that stores a page stores the same one.

    A list counts only once the draw has reached the stage that follows from it.
    """
    for start in range(0, len(numbers), PAGE):
        part = numbers[start : start + PAGE]
        packed = struct.pack(f">{len(part)}I", *part)
        page = DrawPage(draw=draw, of=of, number=start // PAGE, packed=packed)
        DrawPage.objects.bulk_create([page], ignore_conflicts=True)


def read(draw: Draw, of: str) -> list[int]:
    pages = draw.pages.filter(of=of).order_by("number")
    return [number for page in pages for number in _unpacked(page)]


def stretch(draw: Draw, of: str, start: int, count: int) -> list[int]:
    """As `read(...)[start : start + count]`."""
    first, last = start // PAGE, (start + count - 1) // PAGE
    pages = draw.pages.filter(of=of, number__range=(first, last)).order_by("number")
    numbers = [number for page in pages for number in _unpacked(page)]
    return numbers[start % PAGE :][:count]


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
