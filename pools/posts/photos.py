"""From an operator's file to a photo that Telegram takes, and that holds only its picture."""

import hashlib
import io
import warnings
from typing import IO

from django.core.exceptions import ValidationError
from django.utils import timezone
from PIL import Image, ImageOps, UnidentifiedImageError

from pools.posts.models import Photo

# Telegram's limits.
MAX_BYTES = 10 * 1024 * 1024
MAX_WIDTH_PLUS_HEIGHT = 10_000
MAX_RATIO = 20
# Telegram keeps no larger copy.
LONGEST_SIDE = 2560
# Telegram compresses it once more.
QUALITY = 92
FORMATS = ("JPEG", "PNG", "WEBP")
# What the first box of a HEIF or AVIF file calls it.
HEIF_BRANDS = {b"heic", b"heix", b"heim", b"heis", b"hevc", b"mif1", b"msf1", b"avif"}

TOO_HEAVY = "The photo is over 10 MB, which is Telegram's limit. Save a smaller copy."
TOO_LARGE = (
    f"Telegram takes a photo whose width and height add up to {MAX_WIDTH_PLUS_HEIGHT:,} pixels at "
    "most. Save a smaller copy."
)
HEIF = (
    "This is a HEIC or AVIF picture, as iPhones and some other phones save them. Telegram does not "
    "take those from a bot. Export it as JPEG, or take a screenshot of it."
)

# The limit on width and height is far stricter than Pillow's own.
warnings.simplefilter("ignore", Image.DecompressionBombWarning)


def store(file: IO[bytes]) -> str:
    """Return the photo's digest. One that no post comes to use is pruned.

    Raises ValidationError. It reads no more of the file than a photo can have.
    """
    original = file.read(MAX_BYTES + 1)
    if len(original) > MAX_BYTES:
        raise ValidationError(TOO_HEAVY)
    picture, profile = _decode(original)
    picture.save(jpeg := io.BytesIO(), "JPEG", quality=QUALITY, icc_profile=profile)
    content = jpeg.getvalue()
    digest = hashlib.sha256(content).hexdigest()
    if not Photo.objects.filter(pk=digest).update(stored_at=timezone.now()):
        photo = Photo(digest=digest, content=content, width=picture.width, height=picture.height)
        Photo.objects.bulk_create([photo], ignore_conflicts=True)
    return digest


def _decode(original: bytes) -> tuple[Image.Image, bytes | None]:
    """The pixels alone, upright, and their colour profile. Place, time and camera stay behind."""
    try:
        # Opening reads only the header, so a small file that unpacks to gigabytes costs nothing.
        with Image.open(io.BytesIO(original), formats=FORMATS) as image:
            _check_shape(*image.size)
            profile = image.info.get("icc_profile") if image.mode in ("RGB", "RGBA") else None
            return _flattened(image), profile
    except UnidentifiedImageError:
        is_heif = original[4:8] == b"ftyp" and original[8:12] in HEIF_BRANDS
        raise ValidationError(HEIF if is_heif else "This is no JPEG, PNG or WebP photo.") from None
    except Image.DecompressionBombError:
        raise ValidationError(TOO_LARGE) from None
    except (OSError, SyntaxError, ValueError):
        raise ValidationError("The photo's file is damaged or cut short. Save it again.") from None


def _check_shape(width: int, height: int) -> None:
    shape = f"The photo is {width:,} by {height:,} pixels."
    if width + height > MAX_WIDTH_PLUS_HEIGHT:
        raise ValidationError(f"{shape} {TOO_LARGE}")
    if max(width, height) > MAX_RATIO * min(width, height):
        raise ValidationError(
            f"{shape} Telegram takes none whose one side is over {MAX_RATIO} times the other."
        )


def _flattened(image: Image.Image) -> Image.Image:
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode == "I;16":
        # A conversion would clip its shades, and leave it white.
        image = image.point(lambda shade: shade / 256)
    image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE), Image.Resampling.LANCZOS)
    paper = Image.new("RGB", image.size, "white")
    paper.paste(image, mask=image if image.mode == "RGBA" else None)
    return paper
