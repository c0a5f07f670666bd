"""From an operator's file to a photo that Telegram takes, and that holds only its picture."""

import hashlib
import io
import math
import warnings
from collections.abc import Callable
from contextlib import suppress
from tempfile import TemporaryFile
from typing import IO

from django.core.exceptions import ValidationError
from django.utils import timezone
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from pools.posts.models import Photo

MAX_BYTES = 40 * 2**20
ACCEPTED = f"JPEG, PNG or WebP, up to {MAX_BYTES >> 20} MB"
# These limits keep the memory small. Only an ordinary JPEG, as cameras save it, can be unpacked
# at a reduced size. The others are unpacked whole, and a WebP is held several times over.
MAX_MEGAPIXELS = {"JPEG": 120, "progressive JPEG": 25, "PNG": 25, "WebP": 13}
# Telegram takes no photo that is narrower than this, and keeps no copy with a longer side.
MAX_RATIO = 20
LONGEST_SIDE = 2560
# It is high because Telegram compresses the photo once more.
QUALITY = 92
# How many rows of the result are made at a time.
BAND = 32
# How far the Lanczos filter reads to each side, in pixels of the result.
FILTER_REACH = 3
# What the first box of a HEIF or AVIF file calls it.
HEIF_BRANDS = {b"heic", b"heix", b"heim", b"heis", b"hevc", b"mif1", b"msf1", b"avif"}

TOO_HEAVY = f"The photo is over the limit of {MAX_BYTES >> 20} MB. Save a smaller copy."
TOO_LARGE = f"The photo is over the limit of {MAX_MEGAPIXELS['JPEG']} megapixels."
HEIF = (
    "This is a HEIC or AVIF picture, as iPhones and some other phones save them. Telegram does not "
    "take those from a bot. Export it as JPEG, or take a screenshot of it."
)

# Pillow warns of sizes that `_check_shape` judges by itself.
warnings.simplefilter("ignore", Image.DecompressionBombWarning)


def store(file: IO[bytes]) -> str:
    """Return the photo's digest. One that no post comes to use is pruned.

    Raises ValidationError. It reads no more of the file than a photo can have.
    """
    with TemporaryFile() as original:
        while piece := file.read(2**20):
            original.write(piece)
            if original.tell() > MAX_BYTES:
                raise ValidationError(TOO_HEAVY)
        original.seek(0)
        picture, profile = _decode(original)
    picture.save(jpeg := io.BytesIO(), "JPEG", quality=QUALITY, icc_profile=profile)
    content = jpeg.getvalue()
    digest = hashlib.sha256(content).hexdigest()
    if not Photo.objects.filter(pk=digest).update(stored_at=timezone.now()):
        photo = Photo(digest=digest, content=content, width=picture.width, height=picture.height)
        Photo.objects.bulk_create([photo], ignore_conflicts=True)
    return digest


def _decode(original: IO[bytes]) -> tuple[Image.Image, bytes | None]:
    """The pixels alone, upright, and their colour profile. Place, time and camera stay behind."""
    head = original.read(12)
    try:
        # Opening reads only the header, so a small file that unpacks to gigabytes costs nothing.
        image = Image.open(original, formats=("JPEG", "PNG", "WEBP"))
        _check_shape(image)
        orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
        profile = image.info.get("icc_profile") if image.mode in ("RGB", "RGBA", "P") else None
        picture = _shrunk(image)
    except UnidentifiedImageError:
        is_heif = head[4:8] == b"ftyp" and head[8:] in HEIF_BRANDS
        raise ValidationError(HEIF if is_heif else "This is no JPEG, PNG or WebP photo.") from None
    except Image.DecompressionBombError:
        raise ValidationError(f"{TOO_LARGE} Save a smaller copy.") from None
    except (OSError, SyntaxError, ValueError):
        raise ValidationError("The photo's file is damaged or cut short. Save it again.") from None
    picture.getexif()[ExifTags.Base.Orientation] = orientation
    ImageOps.exif_transpose(picture, in_place=True)
    return picture, profile


def _check_shape(image: Image.Image) -> None:
    width, height = image.size
    shape = f"The photo is {width:,} by {height:,} pixels."
    jpeg = "progressive JPEG" if image.info.get("progressive") else "JPEG"
    kind = {"PNG": "PNG", "WEBP": "WebP"}.get(image.format or "", jpeg)
    if width * height > MAX_MEGAPIXELS[kind] * 10**6:
        raise ValidationError(
            f"{shape} The limit for a {kind} is {MAX_MEGAPIXELS[kind]} megapixels. "
            "Save a smaller copy."
        )
    if max(width, height) > MAX_RATIO * min(width, height):
        raise ValidationError(
            f"{shape} Telegram takes none whose one side is over {MAX_RATIO} times the other."
        )


def _shrunk(image: Image.Image) -> Image.Image:
    """Return the image in RGB and no larger than Telegram keeps it, and close the original.

    Each conversion copies what it converts, so this works on a band of rows at a time. The bands
    wait on disk, so that the original and the result are never in memory together.
    """
    longest = max(*image.size, LONGEST_SIDE)
    # Rounding the short side down could make the photo too narrow for Telegram.
    width, height = (math.ceil(side * LONGEST_SIDE / longest) for side in image.size)
    image.draft(None, (width, height))
    to_rgb, step = _converter(image), image.height / height
    with TemporaryFile() as bands:
        for top in range(0, height, BAND):
            bottom = min(top + BAND, height)
            # The filter needs the rows around the band too, or its edges would show.
            first = max(math.floor((top - FILTER_REACH) * step), 0)
            last = min(math.ceil((bottom + FILTER_REACH) * step), image.height)
            rows = to_rgb(image.crop((0, first, image.width, last)))
            box = (0, top * step - first, rows.width, min(bottom * step - first, rows.height))
            bands.write(rows.resize((width, bottom - top), Image.Resampling.LANCZOS, box).tobytes())
        image.close()
        bands.seek(0)
        return Image.frombytes("RGB", (width, height), bands.read())


def _converter(image: Image.Image) -> Callable[[Image.Image], Image.Image]:
    """Inks mean nothing without their profile, which says what colours they print."""
    if image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        # A viewer that cannot read a profile ignores it, and so does Dibs.
        with suppress(ImageCms.PyCMSError):
            inks, screen = io.BytesIO(profile), ImageCms.createProfile("sRGB")
            return ImageCms.buildTransform(inks, screen, "CMYK", "RGB").apply
    return _on_white


def _on_white(image: Image.Image) -> Image.Image:
    if image.mode == "I;16":
        # A conversion would clip its shades, and leave it white.
        image = image.point(lambda shade: shade / 256)
    if not image.has_transparency_data:
        return image.convert("RGB")
    paper, image = Image.new("RGB", image.size, "white"), image.convert("RGBA")
    paper.paste(image, mask=image)
    return paper
