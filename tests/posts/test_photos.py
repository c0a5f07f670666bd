import io
import itertools
import random
import struct
import subprocess
import sys

import pytest
from django.core.exceptions import ValidationError
from django.core.management import CommandError, call_command
from PIL import ExifTags, Image, ImageChops

from pools.lifecycle import change_pool, copy_pool, create_pool, find_pool
from pools.models import Pool
from pools.posts import photos
from pools.posts.designs import change_design, design_of
from pools.posts.models import Photo
from tests.support.pictures import colour_of, picture, png_that_claims, stored

pytestmark = pytest.mark.django_db


def kept(content):
    return bytes(Photo.objects.get(pk=photos.store(io.BytesIO(content))).content)


def test_a_phones_photo_is_turned_upright_and_loses_its_place():
    sideways = Image.new("RGB", (80, 40), "red")
    sideways.paste("blue", (40, 0, 80, 40))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Model] = 6, "SECRET phone"
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSMapDatum] = "SECRET place"
    sideways.save(file := io.BytesIO(), "JPEG", exif=exif, comment="SECRET", xmp=b"SECRET")
    original = file.getvalue() + b"SECRET film of a motion photo"
    assert original.count(b"SECRET") == 5

    content = kept(original)
    assert Image.open(io.BytesIO(content)).size == (40, 80)
    assert (colour_of(content, (20, 5)), colour_of(content, (20, 75))) == ("red", "blue")
    assert b"SECRET" not in content
    assert not Image.open(io.BytesIO(content)).getexif()


@pytest.mark.parametrize(
    ("made", "colour"),
    [
        ({"colour": (0, 0, 0, 0), "kind": "PNG", "mode": "RGBA"}, "white"),
        ({"colour": "blue", "kind": "PNG", "mode": "P"}, "blue"),
        ({"colour": 5000, "kind": "PNG", "mode": "I;16"}, "black"),
        ({"colour": (0, 255, 255, 0), "mode": "CMYK"}, "red"),
        ({"colour": "blue", "kind": "WEBP"}, "blue"),
    ],
)
def test_every_kind_becomes_a_jpeg_that_looks_the_same(made, colour):
    content = kept(picture(**made))
    assert (Image.open(io.BytesIO(content)).format, colour_of(content)) == ("JPEG", colour)


def test_a_photo_at_the_limits_stays_within_them():
    assert Image.open(io.BytesIO(kept(picture(size=(9520, 476))))).size == (2560, 128)


def test_48_megapixels_are_shrunk():
    content = kept(picture("white", size=(8000, 6000), mode="L"))
    assert (Image.open(io.BytesIO(content)).size, colour_of(content)) == ((2560, 1920), "white")


def test_the_bands_that_a_photo_is_shrunk_in_leave_no_seams():
    noise = Image.frombytes("L", (3001, 400), random.Random(1).randbytes(3001 * 400))
    banded = photos._shrunk(noise.copy())
    whole = noise.convert("RGB").resize(banded.size, Image.Resampling.LANCZOS)
    assert ImageChops.difference(banded, whole).getextrema()[0][1] <= 1


def press_whose_cyan_prints(lab):
    """A colour profile with a table of the 16 mixes of no ink and full ink."""
    mixes = itertools.product((0, 1), repeat=4)
    black, white = (0, 128, 128), (255, 128, 128)
    table = b"".join(bytes(black if k else lab if c else white) for c, _, _, k in mixes)
    identity = struct.pack(">9i", *(65536 * (n % 4 == 0) for n in range(9)))
    curve = bytes(range(256))
    tag = b"mft1" + bytes([0, 0, 0, 0, 4, 3, 2, 0]) + identity + curve * 4 + table + curve * 3
    header = struct.pack(
        ">I4xI4s4s4s12x4s", 144 + len(tag), 2 << 24, b"prtr", b"CMYK", b"Lab ", b"acsp"
    )
    return header.ljust(128, b"\0") + struct.pack(">I4sII", 1, b"A2B0", 144, len(tag)) + tag


@pytest.mark.parametrize(
    ("profile", "expected"),
    # Offset cyan is L 55, a -37, b -50, which a screen shows far darker than pure cyan.
    [(press_whose_cyan_prints((140, 91, 78)), (0, 150, 216)), (b"damaged", (0, 255, 255))],
    ids=["sound", "damaged"],
)
def test_inks_get_the_colours_that_their_profile_gives_them(profile, expected):
    content = kept(picture((255, 0, 0, 0), mode="CMYK", icc_profile=profile))
    photo = Image.open(io.BytesIO(content))
    assert photo.getpixel((9, 9)) == pytest.approx(expected, abs=8)
    assert "icc_profile" not in photo.info


MEASURE = """
import sys, django
django.setup()
from pools.posts import photos
photos._decode(open(sys.argv[1], "rb"))
print(*(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


@pytest.mark.long
@pytest.mark.skipif(sys.platform != "linux", reason="It reads the peak memory from /proc.")
def test_the_largest_png_takes_under_200_mb_with_all_of_dibs_loaded(tmp_path):
    file = tmp_path / "a.png"
    file.write_bytes(picture((0, 0, 255, 200), (5000, 5000), "PNG", "RGBA", compress_level=1))
    run = subprocess.run([sys.executable, "-c", MEASURE, file], capture_output=True, check=True)
    assert int(run.stdout) < 200 * 1024


REFUSED = {
    "no JPEG, PNG or WebP": b"<svg></svg>",
    "HEIC": b"\0\0\0\x18ftypheic\0\0\0\0mif1heic",
    "limit of 40 MB": picture().ljust(photos.MAX_BYTES + 1),
    "5,001 by 5,000 pixels. The limit for a PNG is 25 megapixels": png_that_claims(5001, 5000),
    "12,000 by 12,000 pixels": png_that_claims(12_000, 12_000),
    "limit of 120 megapixels": png_that_claims(60_000, 60_000),
    "over 20 times": picture(size=(10, 201)),
    "damaged or cut short": picture(size=(400, 400))[:-400],
}


@pytest.mark.parametrize("reason", REFUSED)
def test_a_file_that_telegram_would_not_take_is_refused(reason):
    with pytest.raises(ValidationError, match=reason):
        kept(REFUSED[reason])
    assert not Photo.objects.exists()


@pytest.mark.both
def test_createpool_takes_a_design_and_a_copy_shares_its_photo(tmp_path):
    (file := tmp_path / "a.png").write_bytes(picture("blue", kind="PNG"))
    flags = "--capacity=3", f"--photo={file}", "--button=Mine!", "--post-text=<b>Hi</b>"
    call_command("createpool", "keys", *flags)
    design = design_of(copy_pool(find_pool("keys"), "again", "test"))
    assert (design.text, design.button) == ("<b>Hi</b>", "Mine!")
    assert colour_of(bytes(design.photo.content)) == "blue"

    call_command("setpost", "again", "--no-photo", "--button=")
    design = design_of(find_pool("again"))
    assert (design.photo, design.text, design.button) == (None, "<b>Hi</b>", "")
    assert design_of(find_pool("keys")).photo == Photo.objects.get()


@pytest.mark.parametrize(
    ("flag", "reason"),
    [
        ("--photo=/nowhere.jpg", "Cannot read /nowhere.jpg"),
        (f"--photo={__file__}", "no JPEG"),
        ("--post-text=<b>open", "never closed"),
        ("--post-text=" + "x" * 2501, "room for 2,500"),
        ("--post-text=" + "<b>x</b> " * 81, "80 formatted"),
        ("--button=" + "😀" * 33, "an emoji is two"),
        ("--button=a\nb", "one line"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_design_makes_no_pool(flag, reason):
    with pytest.raises(CommandError, match=reason):
        call_command("createpool", "keys", "--capacity=3", flag)
    assert not Pool.objects.exists()


def test_a_description_must_fit_under_the_photo_whichever_comes_first():
    pool = create_pool("keys", "test", capacity=3, description="d" * 1000)
    with pytest.raises(ValidationError, match="Shorten the pool's description by"):
        change_design(pool, "test", photo_id=stored())
    change_pool(pool, "test", description="short")
    change_design(pool, "test", photo_id=stored())
    with pytest.raises(ValidationError) as refusal:
        change_pool(pool, "test", description="d" * 1000)
    assert "1,024" in refusal.value.message_dict["description"][0]
    assert find_pool("keys").description == "short"
