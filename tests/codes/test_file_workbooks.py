"""What a workbook holds beside its values. LibreOffice 7.4 wrote the files in `workbooks/`."""

import io
import tracemalloc
import zipfile
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command
from openpyxl.styles import Font

from pools.codes.files import read_codes
from pools.kit.tables.archives import STRICT
from tests.codes.test_files import refusal, workbook
from tests.pools.rig import make_pool

pytestmark = pytest.mark.once

FILTERED = Path(__file__).parent / "workbooks" / "filtered.xlsx"
CELLS = FILTERED.with_name("cells.xlsx")
CODES = ["AB-1", "AB-2", "AB-3"]
PLAIN = [["code"], *([code] for code in CODES)]


def repacked(data, *, rename=str, rewrite=bytes):
    packed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(packed, "w") as new:
        for name in old.namelist():
            new.writestr(rename(name), rewrite(old.read(name)))
    return packed.getvalue()


def replaced(data, old, new):
    changed = repacked(data, rewrite=lambda part: part.replace(old, new))
    assert changed != repacked(data)
    return changed


def test_hidden_rows_are_refused_until_an_option_settles_them(db):
    pool = make_pool(0)

    def imported(*flags):
        call_command("importcodes", pool.slug, FILTERED, *flags, stdout=(out := io.StringIO()))
        return out.getvalue(), sorted(code.value[-1] for code in pool.codes.all())

    with pytest.raises(CommandError, match="hidden, by a filter or by hand: 3-4, 6"):
        imported()
    report, codes = imported("--hidden=skip")
    assert ("Hidden rows skipped: 3 (3-4, 6)" in report, codes) == (True, list("146"))
    report, codes = imported("--hidden=take")
    assert ("Hidden rows taken: 3" in report, codes) == (True, list("123456"))


def test_a_row_of_no_height_is_hidden_and_an_empty_one_does_not_matter():
    def edit(book):
        book.active.row_dimensions[9].hidden = True

    data = replaced(workbook(Keys=PLAIN, edit=edit), b'<row r="3"', b'<row r="3" ht="0"')
    assert "by hand: 3. " in refusal(data)


def test_a_hidden_column_is_pointed_out():
    def edit(book):
        book.active.column_dimensions["A"].hidden = True

    assert (
        "Hidden columns, read like the others: 1."
        in read_codes(workbook(Keys=PLAIN, edit=edit)).notes
    )


def test_cells_are_read_as_libreoffice_shows_them():
    result = read_codes(CELLS.read_bytes())
    assert result.codes == ["LO-2001", "00123", "LO-2002", "2004", "LO_x0041_5"]
    reasons = {7: "an error", 8: "struck through", 9: "a date", 10: "changed its digits"}
    assert [rejected.line for rejected in result.rejected] == list(reasons)
    assert all(reasons[rejected.line] in rejected.reason for rejected in result.rejected)
    assert "Sheets left out, which hold only words: 'Read me'." in result.notes


@pytest.mark.parametrize("stored", [b"", b"<v></v>", b"<v>0</v>"])
def test_a_formula_that_was_never_calculated_is_rejected(stored):
    data = workbook(Keys=[["code"], ["AB-1"], ["=A2"], ["AB-3"]])
    result = read_codes(replaced(data, b"</f><v />", b"</f>" + stored))
    (rejected,) = result.rejected
    assert (result.codes, rejected.line) == (["AB-1", "AB-3"], 3)
    assert "formula with no value" in rejected.reason


def test_a_line_through_another_cell_leaves_the_code_alone():
    def edit(book):
        book.active["B2"].font = Font(strike=True)

    assert read_codes(workbook(Keys=[["code", "price"], ["AB-1", 5]], edit=edit)).codes == ["AB-1"]


def to_strict(part):
    for strict, usual in STRICT.items():
        part = part.replace(usual, strict)
    return part


@pytest.mark.parametrize(
    "change",
    [
        {"rewrite": to_strict},
        {"rename": lambda name: name.replace("/", "\\")},
        {"rename": lambda name: name.replace("sharedStrings", "SharedStrings")},
        {"rewrite": lambda part: part.replace(b' s="0"', b' s=""')},
        {"rewrite": lambda part: part.replace(b' s="0"', b' s="99"')},
        {"rewrite": lambda part: part.replace(b'<dimension ref="A1:B7"', b'<dimension ref="A1"')},
    ],
    ids=["strict", "backslashes", "case", "empty style", "missing style", "wrong size"],
)
def test_a_workbook_from_another_program_reads_the_same(change):
    data = FILTERED.read_bytes()
    changed = repacked(data, **change)
    assert changed != repacked(data)
    assert read_codes(changed, hidden="skip").codes == ["LO-1001", "LO-1004", "LO-1006"]


@pytest.mark.parametrize(
    ("part", "cause"),
    [
        ("xl/workbook.bin", "binary workbook (xlsb). Save it as"),
        ("content.xml", "OpenDocument"),
        ("word/document.xml", "Word document"),
        ("keys.txt", "Unpack it first"),
    ],
)
def test_another_kind_of_archive_is_named(part, cause):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr(part, "AB-1")
    assert cause in refusal(packed.getvalue(), filename="keys.xlsx")


@pytest.mark.parametrize(
    ("before", "element", "times", "limit"),
    [
        (b"</row>", b"<c/>", 1_000_000, "200,000 cells in one row"),
        (b"</cellXfs>", b"<xf/>", 1_000_000, "as many styles"),
        (b"</sheetData>", b"<row/>", 3_100_000, "3,000,000 lines"),
    ],
)
def test_a_small_file_that_unpacks_to_too_much_is_refused_unparsed(before, element, times, limit):
    packed = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(workbook(Keys=PLAIN))) as old,
        zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(before, element * times + before, 1))
    tracemalloc.start()
    try:
        assert limit in refusal(packed.getvalue())
        assert tracemalloc.get_traced_memory()[1] < 5 * 2**20
    finally:
        tracemalloc.stop()
