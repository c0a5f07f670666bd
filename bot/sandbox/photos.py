"""The photos that the bot and people have sent, with Telegram's limits on them."""

import io
import re

from PIL import Image

from bot.sandbox.files import Files
from bot.sandbox.wire import Attached, Json, Refusal, bad_request

MAX_BYTES = 10 * 1024 * 1024
MAX_WIDTH_PLUS_HEIGHT = 10_000
MAX_RATIO = 20
THUMBNAIL_SIDE = 90


class Photos(Files):
    def __init__(self, bot_id: int) -> None:
        super().__init__()
        # Telegram may stop honouring an id. Those that were given under a lower number are void.
        self.generation = 0
        self._bot_id = bot_id

    def sizes(self, photo: str) -> list[Json]:
        """A message's `photo`, for an upload or for the `file_id` of any size of an earlier one."""
        return self.add(photo.content if isinstance(photo, Attached) else self._known(photo))

    def file(self, file_id: str) -> Json:
        """The result of getFile. The sandbox keeps one size, and serves it for every id."""
        try:
            content = self._known(file_id)
        except Refusal:
            raise bad_request("invalid file_id") from None
        name = self.keep(content)
        return {
            "file_id": file_id,
            "file_unique_id": f"{name}-{file_id[-1]}",
            "file_size": len(content),
            "file_path": f"photos/{name}.jpg",
        }

    def add(self, content: bytes) -> list[Json]:
        width, height = _measure(content)
        name = self.keep(content)
        shrink = min(THUMBNAIL_SIDE / max(width, height), 1)
        return [
            {
                "file_id": f"{self._bot_id}-{self.generation}-{name}-{size}",
                "file_unique_id": f"{name}-{size}",
                "width": max(round(width * scale), 1),
                "height": max(round(height * scale), 1),
            }
            for size, scale in (("s", shrink), ("x", 1))
        ]

    def _known(self, file_id: str) -> bytes:
        if not file_id:
            raise bad_request("there is no photo in the request")
        ours = re.fullmatch(rf"{self._bot_id}-{self.generation}-([0-9a-f]{{32}})-[sx]", file_id)
        if ours and (content := self.content(ours[1])):
            return content
        # The sandbox fetches no URL.
        raise bad_request("wrong file identifier/HTTP URL specified")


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
