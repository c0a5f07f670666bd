"""The photos that the bot and people have sent, with Telegram's limits on them."""

import io
import re
from typing import NamedTuple

from PIL import Image

from bot.sandbox.files import Files
from bot.sandbox.wire import Attached, Json, Refusal, bad_request

MAX_BYTES = 10 * 1024 * 1024
MAX_WIDTH_PLUS_HEIGHT = 10_000
MAX_RATIO = 20
# The longer side of each smaller copy, under the letter that ends its id. The photo itself has "x".
SIDES = {"s": 90, "m": 320, "l": 800}


class Size(NamedTuple):
    content: bytes
    width: int
    height: int


class Photos(Files):
    def __init__(self, bot_id: int) -> None:
        super().__init__()
        # Telegram may stop honouring an id. Those that were given under a lower number are void.
        self.generation = 0
        self._bot_id = bot_id
        self._sizes: dict[bytes, dict[str, Size]] = {}

    def sizes(self, photo: str) -> list[Json]:
        """A message's `photo`, for an upload or for the `file_id` of any size of an earlier one."""
        return self.add(photo.content if isinstance(photo, Attached) else self._known(photo))

    def file(self, file_id: str) -> Json:
        """The result of getFile."""
        try:
            content = self._known(file_id)
            size = self._sizes_of(content)[file_id[-1]]
        except (Refusal, KeyError):
            raise bad_request("invalid file_id") from None
        return {
            "file_id": file_id,
            "file_unique_id": f"{self.keep(content)}-{file_id[-1]}",
            "file_size": len(size.content),
            "file_path": f"photos/{self.keep(size.content)}.jpg",
        }

    def add(self, content: bytes) -> list[Json]:
        sizes = self._sizes_of(content)
        name = self.keep(content)
        return [
            {
                "file_id": f"{self._bot_id}-{self.generation}-{name}-{letter}",
                "file_unique_id": f"{name}-{letter}",
                "file_size": len(size.content),
                "width": size.width,
                "height": size.height,
            }
            for letter, size in sizes.items()
        ]

    def _sizes_of(self, content: bytes) -> dict[str, Size]:
        if content not in self._sizes:
            whole = Size(content, *_measure(content))
            self._sizes[content] = _smaller(whole) | {"x": whole}
        return self._sizes[content]

    def _known(self, file_id: str) -> bytes:
        if not file_id:
            raise bad_request("there is no photo in the request")
        ours = re.fullmatch(rf"{self._bot_id}-{self.generation}-([0-9a-f]{{32}})-[smlx]", file_id)
        if ours and (content := self.content(ours[1])):
            return content
        # The sandbox fetches no URL.
        raise bad_request("wrong file identifier/HTTP URL specified")


def _smaller(whole: Size) -> dict[str, Size]:
    """Smallest first. Even the least of photos has a thumbnail."""
    sizes = {}
    try:
        image: Image.Image = Image.open(io.BytesIO(whole.content))
        image.thumbnail((SIDES["l"], SIDES["l"]))
        image = image.convert("RGB")
    except (OSError, ValueError):
        raise bad_request("IMAGE_PROCESS_FAILED") from None
    for letter, side in reversed(SIDES.items()):
        if letter == "s" or side < max(whole.width, whole.height):
            image.thumbnail((side, side))
            image.save(file := io.BytesIO(), "JPEG")
            sizes[letter] = Size(file.getvalue(), *image.size)
    return dict(reversed(sizes.items()))


def _measure(content: bytes) -> tuple[int, int]:
    if not content:
        raise bad_request("file must be non-empty")
    if len(content) > MAX_BYTES:
        raise bad_request(
            f"file of size {len(content)} bytes is too big for a photo; "
            f"the maximum size is {MAX_BYTES} bytes"
        )
    try:
        width, height = Image.open(io.BytesIO(content), formats=("JPEG", "PNG", "WEBP", "GIF")).size
    except Image.DecompressionBombError:
        raise bad_request("PHOTO_INVALID_DIMENSIONS") from None
    except (OSError, ValueError):
        raise bad_request("IMAGE_PROCESS_FAILED") from None
    too_narrow = max(width, height) > MAX_RATIO * min(width, height)
    if too_narrow or width + height > MAX_WIDTH_PLUS_HEIGHT:
        raise bad_request("PHOTO_INVALID_DIMENSIONS")
    return width, height
