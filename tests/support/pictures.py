"""Photo files, made on the spot."""

import io
import struct
import zlib

from PIL import Image

from pools.posts import photos


def picture(colour="red", size=(64, 48), kind="JPEG", mode="RGB", **options):
    Image.new(mode, size, colour).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def stored(colour="red"):
    return photos.store(io.BytesIO(picture(colour)))


def png_that_claims(width, height):
    """A few bytes whose header promises that many pixels."""
    small = picture(kind="PNG")
    header = b"IHDR" + struct.pack(">II", width, height) + small[24:29]
    return small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:]


def colour_of(content, at=(0, 0)):
    """As near as JPEG keeps it."""
    pixel = Image.open(io.BytesIO(content)).convert("RGB").getpixel(at)
    names = {(1, 0, 0): "red", (0, 0, 1): "blue", (1, 1, 1): "white", (0, 0, 0): "black"}
    return names[tuple(round(part / 255) for part in pixel)]
