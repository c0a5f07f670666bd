import csv
import datetime
import io
import zipfile

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pools.codes.files import read_codes
from pools.codes.files.cells import clean_code
from pools.kit.spreadsheets import csv_lines
from pools.kit.tables.archives import MAX_UNPACKED_BYTES
from pools.kit.tables.rows import MAX_BYTES, MAX_ITEMS, FileError

pytestmark = pytest.mark.once

CODES = ["00123", "AB-1", "ZX9-Q7"]


def workbook(*, edit=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    if edit:
        edit(book)
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


def refusal(data, **options):
    with pytest.raises(FileError) as raised:
        read_codes(data, **options)
    assert not any(code in str(raised.value) for code in CODES)
    return str(raised.value)


def test_zeros_are_kept_and_a_duplicate_is_counted():
    result = read_codes(b"\xef\xbb\xbfcode\r\n00123\r\n AB-1 \r\n\r\nAB-1\r\n")
    assert (result.codes, result.duplicates, result.rejected) == (["00123", "AB-1"], 1, [])
    assert result.notes == ["Took the codes from column 1, below the header on line 1."]


@pytest.mark.parametrize(
    "text",
    [
        "00123\nAB-1\nZX9-Q7",
        "00123\rAB-1\rZX9-Q7\r\x1a",
        "\n\n00123\r\r\n\u00a0AB\u200b-1\u200b\t\n \nZX9-Q7\n",
        '"00123" \n "AB-1"\n"ZX9-Q7"',
        '="00123"\nAB-1\nZX9-Q7',
        "00123,,\n,,\nAB-1,,\nZX9-Q7,,",
        ";00123\n;AB-1\n;ZX9-Q7",
        "Промокод\n00123\nAB-1\nZX9-Q7",
        "Game keys\n\nKey:\n00123\nAB-1\nZX9-Q7",
        "Keys, December\nExported 2026-12-01\n\ncode\n00123\nAB-1\nZX9-Q7",
        "id,Promo Code,country code\n1,00123,DE\n2,AB-1,FR\n3,ZX9-Q7,ES",
        "Keys, December\ncode;price\n00123;1,50\nAB-1;2,50\nZX9-Q7;3,00",
        "Game keys;\nid;code\n1;00123\n2;AB-1\n3;ZX9-Q7",
        "sep=;\nnote;code\na,b,c;00123\n;AB-1\n;ZX9-Q7",
        "note\tCD_KEY\nx\t00123\n\tAB-1\ny\tZX9-Q7",
        "code,\n00123,sent\nAB-1,sent\nZX9-Q7,new",
        "1,00123\n2,AB-1\n3,ZX9-Q7",
        "Serial No,Code\n1,00123\n2,AB-1\n3,ZX9-Q7",
        "Codes:\n00123,\nAB-1,\nZX9-Q7",
        "00123;\nAB-1;\nZX9-Q7;",
        "id|code\n1|00123\n2|AB-1\n3|ZX9-Q7",
        'note,code\n"two\nlines, ""quoted""",00123\n5" disk,AB-1\n,ZX9-Q7',
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(text):
    result = read_codes(text.encode())
    assert (result.codes, result.duplicates, result.rejected) == (CODES, 0, [])
    assert not any(code in note for code in CODES for note in result.notes)


@pytest.mark.parametrize(
    ("text", "option", "settled"),
    [
        ("R-71,00123\nR-72,AB-1\nR-73,ZX9-Q7", "column", {"column": "2"}),
        ("R-71,00123\nR-72,AB-1\nR-73,ZX9-Q7", "column", {"column": "b"}),
        ("key,code\n7,00123\n8,AB-1\n9,ZX9-Q7", "column", {"column": "CODE"}),
        ("key,code\n7,00123\n8,AB-1\n9,ZX9-Q7", "column", {"column": "2"}),
        ("Game keys\nid,Secret\n1,00123\n2,AB-1\n3,ZX9-Q7", "header", {"column": "secret"}),
        ("Drop\nid,Secret\n1,00123\n2,AB-1\n3,ZX9-Q7", "header", {"header": True}),
        ("00123, AB-1,\nZX9-Q7", "column", {"column": "all"}),
        ("Gutschein\n00123\nAB-1\nZX9-Q7", "header", {"header": True}),
        ("GUTSCHEIN\n00123\nAB-1\nZX9-Q7", "header", {"header": True}),
        ("Our winter drop\n\nGutschein\n00123\nAB-1\nZX9-Q7", "header", {"header": True}),
        ("B2\ncode\n00123\nAB-1\nZX9-Q7", "header", {"header": True}),
    ],
)
def test_what_is_ambiguous_names_the_option_that_settles_it(text, option, settled):
    assert f"Set {option} to" in refusal(text.encode())
    assert read_codes(text.encode(), **settled).codes == CODES


@pytest.mark.parametrize("codes", [["WELCOME", "AB-1", "X2"], ["AB-1", "KEY", "X2"], ["code"]])
def test_with_no_header_every_line_is_a_code(codes):
    data = "\n".join(codes).encode()
    assert "header to" in refusal(data)
    assert read_codes(data, header=False).codes == codes


def test_text_is_decoded_with_the_given_encoding_alone():
    for encoding in ("cp1251", "cp866", "utf-16-le", "utf-32"):
        data = "код\nЖ-1\n".encode(encoding)
        assert "set encoding" in refusal(data)
        assert read_codes(data, encoding=encoding).codes == ["Ж-1"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_names_the_encoding(encoding):
    assert read_codes("\ufeffкод\tnote\r\nЖ-1\tä\r\n".encode(encoding)).codes == ["Ж-1"]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("1.23E+15", "changed its digits"),
        ('"1,23457E+15"', "changed its digits"),
        ("4711.0", "changed its digits"),
        ("01.02.2026", "a date"),
        ("2026-02-01 00:00:00", "a date"),
        ("2-Sep", "a date"),
        ("#NAME?", "an error"),
        ("=UPPER(B2)", "formula with no value"),
        ("X" * 257, "longer than 256"),
        ("A\x07B", "control character"),
        ("A\ufffdB", "wrong encoding"),
        ("X1,used", "more cells than the header"),
        ("-----", "only punctuation"),
        ("code", "repeats the header"),
        ("Total: 1", "a total"),
    ],
)
def test_a_bad_line_is_rejected_with_its_number_and_reason(line, reason):
    result = read_codes(f"code\n\nAB-1\n{line}\n".encode())
    (rejected,) = result.rejected
    assert (result.codes, rejected.line) == (["AB-1"], 4)
    assert reason in rejected.reason


def test_codes_that_only_resemble_damage_are_kept():
    codes = ["12E34", "10-11-12", "MAR-25", "1234-56-78", "#1", "A|B", "ab-1", "AB-1", "X" * 256]
    assert read_codes("\n".join(codes).encode()).codes == codes


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (b" \n,,\n", {}, "no codes"),
        (b'code,note\nAB-1,"open\nZX9-Q7,x\n', {}, "Line 2 has a double quote"),
        (b"AB-1;1,5\nZX9-Q7;2,5", {"column": "1"}, "commas or by semicolons"),
        (b"AB-1", {"column": "secret"}, "no column 'secret'"),
        (b"AB-1", {"column": "0"}, "no column '0'"),
        (b"AB-1", {"encoding": "klingon"}, "no text encoding"),
        (b"AB-1", {"sheet": "Keys"}, "Only an xlsx"),
        (b"{\\rtf1 AB-1}", {"filename": "Keys.RTF"}, ".rtf file cannot"),
        (b"\xd0\xcf\x11\xe0", {}, "password"),
        (b"PK\x03\x04 cut short", {}, "damaged"),
    ],
)
def test_an_unusable_file_is_refused_with_the_cause(data, options, cause):
    assert cause in refusal(data, **options)


def test_a_file_past_a_limit_is_refused():
    assert "50 MB" in refusal(bytes(MAX_BYTES + 1))
    assert "1,000,000 codes" in refusal(b"A\n" * 2 * MAX_ITEMS)
    assert "3,000,000 lines" in refusal(b"\n" * 4 * MAX_ITEMS)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(MAX_UNPACKED_BYTES + 1))
    assert "unpacks" in refusal(packed.getvalue())


def test_a_workbook_with_a_title_and_extra_columns():
    rows = [
        ["Game keys"],
        [],
        ["No.", " Code "],
        [1, "00123"],
        [],
        [2, "AB-1 "],
        [3, "ZX9-Q7", "x"],
    ]
    result = read_codes(workbook(Empty=[], Keys=rows))
    assert (result.codes, result.rejected) == (CODES, [])
    assert result.notes[0] == "Read the sheet 'Keys'."


def test_several_sheets_need_a_choice():
    data = workbook(Old=[["X1"]], New=[[code] for code in CODES])
    assert "Set sheet to one of: 'Old', 'New'" in refusal(data)
    assert "no sheet named 'Newer'" in refusal(data, sheet="Newer")
    assert read_codes(data, sheet="new").codes == CODES


@pytest.mark.parametrize(
    ("number_format", "code"),
    [
        ("General", "123"),
        ("0.00", "123"),
        ("00000", "00123"),
        ("00", "123"),
        (r'"A0"000\-00', "A0001-23"),
    ],
)
def test_a_number_is_read_with_the_zeros_of_its_format(number_format, code):
    def edit(book):
        book["Keys"]["A1"].number_format = number_format

    assert read_codes(workbook(Keys=[[123]], edit=edit)).codes == [code]


def test_cells_that_a_spreadsheet_has_changed_are_rejected():
    values = ["code", 10**15 - 1, 10**15, 1.5, datetime.date(2026, 9, 2), True, "#N/A"]
    result = read_codes(workbook(Keys=[[value] for value in values]))
    assert result.codes == ["999999999999999"]
    assert [rejected.line for rejected in result.rejected] == [3, 4, 5, 6, 7]


def test_a_single_code_is_cleaned_or_refused():
    assert clean_code("\ufeff 1.23E+15\u00a0\n") == "1.23E+15"
    for bad in ("\u200b ", "A\0B", "A\nB", "A\u202eB", "\ud800", "X" * 257):
        with pytest.raises(ValueError, match="The code"):
            clean_code(bad)


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        ("Жанна", "Жанна"),
        ('Ann "Q", Jr', 'Ann "Q", Jr'),
        ("=1+1", '="=1+1"'),
        ("@ann", '="@ann"'),
        (" -1", '=" -1"'),
        ('="x"', '="=""x"""'),
        ("a;=1+1", '="a"&CHAR(59)&"=1+1"'),
        ("00123", '="00123"'),
        ("true", '="true"'),
        ("SEPT2", '="SEPT2"'),
        ("1" * 130, f'="{"1" * 127}"&"111"'),
        (-5, "-5"),
        (2**53 + 1, '="9007199254740993"'),
        (None, ""),
    ],
)
def test_an_export_shows_each_value_as_typed(value, cell):
    first, second = csv_lines(["id", "name"], [[1, value]])
    assert first == "\ufeffid,name\r\n"
    assert list(csv.reader([second])) == [["1", cell]]


def test_an_export_is_streamed():
    rows = iter([[1], [2]])
    lines = csv_lines(["id"], rows)
    assert (next(lines), next(lines), next(rows)) == ("\ufeffid\r\n", "1\r\n", [2])


awkward_codes = st.one_of(
    st.text("=+-@\"',;|&#./E01 Жa", min_size=1, max_size=256).map(str.strip).filter(bool),
    st.sampled_from(["1.23E+15", "2026-02-01", "Mar-25", "#N/A", '="1"', "sep=;", "key"]),
)


@settings(derandomize=True, deadline=None, max_examples=50, database=None)
@given(st.lists(awkward_codes, min_size=1, unique=True), st.text(), st.booleans())
def test_an_export_reads_back_unchanged(codes, name, alone):
    name = name.replace("\0", "")
    lines = (
        csv_lines(["code"], [[code] for code in codes])
        if alone
        else csv_lines(["name", "code"], [[name, code] for code in codes])
    )
    assert read_codes("".join(lines).encode()).codes == codes
