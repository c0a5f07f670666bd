"""The zip archive of a workbook: the limits on its parts, and the forms that it comes in."""

import io
import re
import zipfile
from pathlib import PurePosixPath
from typing import IO, Any

from pools.kit.tables.rows import MAX_BYTES, MAX_CELLS, MAX_LINES, FileError, Wanted

# A million codes unpack to about 120 MB of XML.
MAX_UNPACKED_BYTES = 4 * MAX_BYTES
# openpyxl holds a whole row in memory, and all of a part such as the styles. Excel itself allows
# 16,384 cells in a row and about 65,000 styles, each of up to three XML elements.
MAX_ELEMENTS = 200_000
SCAN_BYTES = 2**16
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
# Other kinds of zip archive, each by the name of a part that only it has.
OTHER_ARCHIVES = {
    "workbook.bin": "a binary workbook (xlsb)",
    "content.xml": "an OpenDocument file",
    "document.xml": "a Word document",
    "document.iwa": "a Numbers file",
}


# The tag of a sheet's row or of a shared text, and the tag of a cell.
_RECORD = re.compile(rb"[<:](?:row|si)[\s/>]")
_CELL_TAGS = (b"<c ", b"<c>", b"<c/", b":c ", b":c/")


class Archive(zipfile.ZipFile):
    """Refuses an oversized part before it is parsed. A tiny file can unpack to a huge part."""

    def __init__(self, source: io.BytesIO, wanted: Wanted) -> None:
        super().__init__(source)
        self.source, self.wanted = source, wanted
        self._checked: set[str] = set()

    def read(self, name: Any, pwd: bytes | None = None) -> bytes:
        self._check_size(name, is_streamed=False)
        return super().read(name, pwd)

    def open(self, name: Any, *args: Any, **kwargs: Any) -> IO[bytes]:
        self._check_size(name, is_streamed=True)
        return super().open(name, *args, **kwargs)

    def _check_size(self, name: str, *, is_streamed: bool) -> None:
        """Counts tags in the bytes, which is far quicker than parsing them.

        A streamed part is parsed a record at a time, so only one record is in memory at once.
        """
        if name in self._checked:
            return
        in_memory = records = cells = 0
        with super().open(name) as part:
            while chunk := part.read(SCAN_BYTES):
                begun = len(_RECORD.findall(chunk)) if is_streamed else 0
                in_memory = 0 if begun else in_memory + chunk.count(b"<") - chunk.count(b"</")
                records, cells = records + begun, cells + sum(map(chunk.count, _CELL_TAGS))
                if in_memory > MAX_ELEMENTS:
                    raise FileError(
                        f"The workbook is over the limit of {MAX_ELEMENTS:,} cells in one row, "
                        "or of as many styles, names or links. Save it as CSV."
                    )
                if records > MAX_LINES or cells > MAX_CELLS:
                    raise self.wanted.too_large()
        self._checked.add(name)


def open_archive(data: bytes, wanted: Wanted) -> Archive:
    """Repacks the workbook if it is not in the one form that openpyxl reads."""
    archive = Archive(io.BytesIO(data), wanted)
    _check(archive)
    names = _usual_names(archive)
    relations = (archive.read(name) for name in names if name.endswith(".rels"))
    is_strict = any(old in part for part in relations for old in STRICT)
    if not is_strict and all(name == usual for name, usual in names.items()):
        return archive
    repacked = io.BytesIO()
    with archive, zipfile.ZipFile(repacked, "w") as copy:
        for name, usual in names.items():
            with archive.open(name) as file:
                part = file.read()
            for old, new in STRICT.items():
                part = part.replace(old, new)
            copy.writestr(usual, part)
    return Archive(repacked, wanted)


def _check(archive: zipfile.ZipFile) -> None:
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise FileError(
            f"The workbook unpacks to over the limit of {MAX_UNPACKED_BYTES >> 20} MB. "
            "Save it as CSV."
        )
    parts = {_last_part(name) for name in archive.namelist()}
    for part, kind in OTHER_ARCHIVES.items():
        if part in parts:
            raise FileError(f"The file is {kind}. Save it as xlsx, CSV or plain text.")
    if MANIFEST.lower() not in parts:
        raise FileError("The file is a zip archive, not a workbook. Unpack it first.")


def _usual_names(archive: zipfile.ZipFile) -> dict[str, str]:
    """Maps each part's name to the one under which openpyxl looks for it.

    Excel accepts a name in any case and with either slash, and finds the styles in any folder.
    """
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
