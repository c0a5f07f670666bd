"""The zip archive of a workbook, put in the one form that openpyxl reads."""

import io
import re
import zipfile
from pathlib import PurePosixPath

from pools.codes.files.table import MAX_BYTES, CodeFileError

# A million codes unpack to about 120 MB of XML.
MAX_UNPACKED_BYTES = 4 * MAX_BYTES
MANIFEST = "[Content_Types].xml"
# Excel's "Strict Open XML" has the same cells under other namespaces.
STRICT = {
    b"http://purl.oclc.org/ooxml/spreadsheetml/main": (
        b"http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    ),
    b"http://purl.oclc.org/ooxml/officeDocument/relationships": (
        b"http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    ),
}
# By a part that only they have.
OTHER_ARCHIVES = {
    "workbook.bin": "a binary workbook (xlsb)",
    "content.xml": "an OpenDocument file",
    "document.xml": "a Word document",
    "document.iwa": "a Numbers file",
}


def in_usual_form(data: bytes) -> io.BytesIO:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        _check(archive)
        names = _usual_names(archive)
        strict = any(
            old in archive.read(name) for name in names if name.endswith(".rels") for old in STRICT
        )
        if not strict and all(name == usual for name, usual in names.items()):
            return io.BytesIO(data)
        repacked = io.BytesIO()
        with zipfile.ZipFile(repacked, "w") as copy:
            for name, usual in names.items():
                part = archive.read(name)
                for old, new in STRICT.items():
                    part = part.replace(old, new)
                copy.writestr(usual, part)
    return repacked


def _check(archive: zipfile.ZipFile) -> None:
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise CodeFileError(
            f"The workbook unpacks to over the limit of {MAX_UNPACKED_BYTES >> 20} MB. "
            "Save it as CSV."
        )
    parts = {_last_part(name) for name in archive.namelist()}
    for part, kind in OTHER_ARCHIVES.items():
        if part in parts:
            raise CodeFileError(f"The file is {kind}. Save it as xlsx, CSV or plain text.")
    if MANIFEST.lower() not in parts:
        raise CodeFileError("The file is a zip archive, not a workbook. Unpack it first.")


def _usual_names(archive: zipfile.ZipFile) -> dict[str, str]:
    """Excel takes a part's name in any case and with either slash, and its styles from anywhere."""
    manifest = next(name for name in archive.namelist() if _last_part(name) == MANIFEST.lower())
    declared = re.findall(rb"""PartName=["']/([^"']+)""", archive.read(manifest))
    spelling = {name.lower(): name for name in (MANIFEST, *map(bytes.decode, declared))}
    names = {}
    for name in archive.namelist():
        path = name.replace("\\", "/")
        is_styles = _last_part(name) == "styles.xml"
        names[name] = "xl/styles.xml" if is_styles else spelling.get(path.lower(), path)
    return names


def _last_part(name: str) -> str:
    return PurePosixPath(name.replace("\\", "/")).name.lower()
