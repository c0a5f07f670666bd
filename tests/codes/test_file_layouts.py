"""Lists as people type them: in sections, along a line, beside other things, under odd headers."""

import random
import string

import pytest

from pools.codes.files import read_codes
from pools.kit.tables.rows import FileError

pytestmark = pytest.mark.once

KEYS = ["QW3RT-Y7U8I-0P1AS", "DF4GH-J5K6L-Z9X8C", "VB2NM-1Q2W3-E4R5T", "HJKLM-NBVCX-ZASDF"]
A, B, C, D = KEYS


def read(text, **options):
    return read_codes(text.encode(), **options)


def rejected_lines(result, reason):
    assert all(reason in rejected.reason for rejected in result.rejected)
    return [rejected.line for rejected in result.rejected]


@pytest.mark.parametrize("gap", ["", "\n"])
@pytest.mark.parametrize("options", [{}, {"header": True}, {"column": "1"}])
@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Europe", "Americas"),
        ("EUROPE", "USA"),
        ("europe", "asia"),
        ("Batch 1", "Batch 2"),
        ("BATCH 1", "BATCH 2"),
        ("Tier1:", "Tier2:"),
        ("[EU]", "[US]"),
        ("--- EU ---", "# rest of the world"),
        ("Европа", "亚洲"),
        ("Europe", "Steam keys"),
    ],
)
def test_the_headings_of_sections_are_reported_and_not_taken(first, second, options, gap):
    result = read(f"{first}\n{A}\n{B}\n{gap}{second}\n{C}\n{D}\n", **options)
    assert result.codes == KEYS
    assert rejected_lines(result, "heading") == [1, 4 + len(gap)]


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        (f"code\nEurope\n{A}\n{B}\nAmericas\n{C}\n{D}", [2, 5]),
        (f"Kiln\n{A}\n\nMoss Garden\n{B}\n\nNight Ferry 2\n{C}\n\nDOOM\n{D}", [1, 4, 7, 10]),
        (f"{A}\n{B}\n{C}\n{D}\nAAAAA-BBBBB-11111 (used)\nEnjoy!", [5, 6]),
        (f"key,note\n{A},x\n{B},y\nAmericas,\n{C},z\n{D},", [4]),
    ],
)
def test_words_are_found_wherever_they_stand(text, lines):
    result = read(text)
    assert (result.codes, rejected_lines(result, "heading")) == (KEYS, lines)


@pytest.mark.parametrize("word", ["Новый год", "新年快乐", "Welcome", "Cafe\u0301 Noir", "Top ✅"])
def test_one_word_among_codes_of_no_common_form_is_taken_and_pointed_out(word):
    result = read(f"code\n{word}\n00123456\nZX9Q-7PLM")
    assert result.codes == [word, "00123456", "ZX9Q-7PLM"]
    assert "Lines that read like headings, and were taken as codes: 2." in result.notes


def test_words_below_a_header_are_codes_in_a_made_up_list_and_not_among_serials():
    made_up = ["SAVE10", "SAVE20", "Welcome", "Free Ship"]
    assert read("\n".join(["code", *made_up])).codes == made_up
    assert read("code\nMP-1\nMP-2\nAmericas\nMP-3").codes == ["MP-1", "MP-2", "MP-3"]


@pytest.mark.parametrize("header", ["", "code\n"])
@pytest.mark.parametrize(
    "lines",
    [
        "SAVE10|SAVE20|Welcome",
        "SAVE10|SAVE20|Free Ship|SAVE30",
        "SAVE10|SAVE20||WELCOME|VIP50",
        "SAVE10|SAVE20|SAVE30||FREESHIP",
        "SUMMER2026|WINTER2026|BLACKFRIDAY|SPRING2026",
        "WELCOME10|HOLIDAY25|Welcome|BIRTHDAY5",
        "ЛЕТО2026|ЗИМА2026|Скидка",
        "COUPON10|SAVE10|SAVE20",
        "WELCOME_10|SAVE10|SAVE20",
        "PROMO-0001|PROMO-0002|PROMO-0003|VIP|FRIENDS",
        "a8f3k2m9x1|b7d2j4n8z5|freeshipping|c6e1h5p7y3",
        f"{A}|{B}|WELCOME|{C}",
        f"{A}|{B}|{C}||WELCOME",
    ],
)
def test_a_list_of_promo_codes_loses_none(lines, header):
    result = read(header + lines.replace("|", "\n"))
    assert (result.codes, result.rejected) == ([code for code in lines.split("|") if code], [])


def test_a_word_above_promo_codes_is_asked_about_and_never_dropped():
    text = "WELCOME\nSAVE10\nSAVE20\n\nFREESHIP\nSAVE30"
    with pytest.raises(FileError, match="Line 1 is unlike"):
        read(text)
    assert read(text, header=False).codes == read(f"code\n{text}").codes == text.split()


@pytest.mark.parametrize(
    ("lines", "headings"),
    [
        ("Europe|SAVE10|SAVE20|Americas|SAVE30", [1, 4]),
        ("SAVE10|SAVE20||Next month|SAVE30", [4]),
        ("SAVE10|SAVE20|USA:|SAVE30", [3]),
        (f"{A}|{B}||USA|{C}", [4]),
        (f"{A}|{B}|BATCH 2|{C}", [3]),
    ],
)
def test_a_word_with_more_to_mark_it_is_a_heading(lines, headings):
    result = read(lines.replace("|", "\n"))
    assert (len(result.codes), rejected_lines(result, "heading")) == (3, headings)


@pytest.mark.parametrize("line", ["code,game,price", "CODE;GAME;NOTE", "name\tgame\tsecret"])
def test_a_header_with_nothing_below_it_is_no_list_of_codes(line):
    with pytest.raises(FileError, match=r"a header and no codes|several columns"):
        read(line)


def test_with_no_header_a_heading_is_taken_and_pointed_out():
    result = read(f"{A}\n{B}\nAmericas\n{C}", header=False)
    assert result.codes == [A, B, "Americas", C]
    assert "Lines that read like headings, and were taken as codes: 3." in result.notes


@pytest.mark.parametrize(
    "codes",
    [
        ["SAVE10", "WELCOME", "SAVE20", "SAVE30"],
        ["Summer10", "Welcome", "Winter20", "Spring30"],
        ["Maple", "Cedar", "Birch", "Aspen2"],
        ["red fox jumps", "old oak falls", "big cat naps"],
        ["ABCD EFGH 1234", "IJKL MNOP QRST", "UVWX 5678 YZAB"],
    ],
)
def test_codes_that_are_words_are_kept(codes):
    result = read("\n".join(["code", *codes]))
    assert (result.codes, result.rejected) == (codes, [])


@pytest.mark.parametrize("alphabet", [string.ascii_uppercase, string.ascii_letters + "23456789"])
@pytest.mark.parametrize("groups", [[4], [6], [12], [4, 4], [5, 5, 5]])
def test_no_random_code_passes_for_a_heading(alphabet, groups):
    pick = random.Random(1).choices
    made = ("-".join("".join(pick(alphabet, k=size)) for size in groups) for _ in range(2000))
    codes = list(dict.fromkeys(made))
    assert read("\n".join(["code", *codes])).codes == codes


@pytest.mark.parametrize("above", ["", "code\n", "Here are your keys:\n\n"])
@pytest.mark.parametrize("separator", [",", ", ", "; ", "\t", " "])
def test_codes_along_a_line_are_all_taken(separator, above):
    header = True if "Here" in above else None
    for column in (None, "1"):
        assert read(above + separator.join(KEYS), column=column, header=header).codes == KEYS


@pytest.mark.parametrize(
    ("line", "code"), [("ABCD EFGH 1234", "ABCD EFGH 1234"), (f"Kiln,{A},9.99", A)]
)
def test_one_code_is_not_taken_for_a_list(line, code):
    assert read(line).codes == [code]


@pytest.mark.parametrize("mark", ["- ", "* ", "• ", "{}. ", "{})  "])
def test_the_marks_of_a_pasted_list_are_left_out(mark):
    result = read("\n".join(mark.format(n) + key for n, key in enumerate(KEYS, 9)))
    assert result.codes == KEYS
    assert "Left out the bullets or numbers before the codes." in result.notes
    assert read("code\n1.5X\n-7Q\n*9Z").codes == ["1.5X", "-7Q", "*9Z"]


def test_a_grid_of_codes_needs_a_choice_and_what_is_left_is_said():
    grid = f"{A},{B}\n{C},{D}"
    with pytest.raises(FileError, match="or to all if every cell is a code"):
        read(grid)
    assert read(grid, column="all").codes == KEYS
    first = read(grid, column="1")
    assert first.codes == [A, C]
    assert "Other columns that look like codes, and were not taken: 2." in first.notes


@pytest.mark.parametrize(
    ("line", "column"),
    [
        ("{key},https://shop.example.com/redeem?code={key}", 1),
        ("{key};https://shop.example.com/redeem", 1),
        ("{game}\t{key}", 2),
        ("{n},{game},{key},STEAM,9.99,2026-02-0{n}", 3),
        ("buyer{n}@example.com,{key}", 2),
    ],
)
def test_the_only_column_that_looks_like_codes_is_taken_and_named(line, column):
    games = ["Moss Garden", "Night Ferry 2", "Kiln", "DOOM"]
    lines = [line.format(n=n + 1, key=key, game=games[n]) for n, key in enumerate(KEYS)]
    result = read("\n".join(lines))
    assert (result.codes, result.rejected) == (KEYS, [])
    assert f"Took the codes from column {column}, with no header." in result.notes


def test_a_title_may_stand_beside_only_the_first_of_its_codes():
    assert read(f"Moss Garden\t{A}\n\t{B}\n\t{C}\nKiln\t{D}").codes == KEYS


@pytest.mark.parametrize(
    "text",
    [
        f"{A},4711\n{B},4712",
        "SKU-1,https://example.com/gift/a81x\nSKU-2,https://example.com/gift/b92y",
        "ORD-1,1.23E+15\nORD-2,1.24E+15",
        "1001,red fox jumps\n1002,old oak falls",
        f"{A}\n{B},used\n{C}",
    ],
)
def test_a_column_is_not_guessed_where_another_could_be_meant(text):
    with pytest.raises(FileError, match="Set column to"):
        read(text)


@pytest.mark.parametrize("codes", [["AB12CD34E", "FG56HI78J"], ["QWERTYUIO", "ASDFGHJKL"], KEYS])
def test_a_header_in_capitals_is_no_code(codes):
    for name in ("SERIAL_NO", "SERIAL-NUMBER", "SerialNo.", "VOUCHER_NR", "LICENSE_KEY"):
        assert read("\n".join([name, *codes])).codes == codes
    for name in ("PIN_VALUE", "ACT_STR_1", "KEYSTRING_", "COLUMN1", "TOKEN", "CODE2026"):
        text = "\n".join([name, *codes])
        with pytest.raises(FileError, match="Line 1 is unlike"):
            read(text)
        assert read(text, header=True).codes == codes


def test_codes_may_all_have_the_word_of_a_header():
    codes = ["KEY_001", "KEY_002", "KEY_003"]
    assert read("\n".join(codes)).codes == codes


@pytest.mark.parametrize("header", ["", "code\n"])
@pytest.mark.parametrize("code", ["x7$Kq;", "x7$Kq,", ";x7$Kq", "x7$Kq;;"])
def test_a_separator_at_the_end_of_one_code_is_part_of_it(code, header):
    result = read(f"{header}a9!Zt\n{code}\nb2#Yu\n")
    assert (result.codes, result.rejected) == (["a9!Zt", code, "b2#Yu"], [])
    assert result.notes[0].endswith(f"as part of the codes: {3 if header else 2}.")


@pytest.mark.parametrize("text", [f"code\n{A};\n{B};\n", f"{A};\n{B}\n{C};\n{D};\n"])
def test_a_semicolon_at_the_end_of_most_codes_is_asked_about(text):
    with pytest.raises(FileError, match="begin or end with semicolons"):
        read(text)
    assert read(f"sep=;\n{text}").codes[0] == A
    assert read("\n".join(f'"{line}"' for line in text.split())).codes[0] == f"{A};"


@pytest.mark.parametrize("options", [{}, {"column": "3"}, {"column": "3", "header": True}])
@pytest.mark.parametrize("place", range(4))
def test_a_headers_word_in_a_row_of_data_makes_no_header(place, options):
    lines = [f"Kiln,{'key' if n == place else 'gift'},{key}" for n, key in enumerate(KEYS)]
    assert read("\n".join(["Title,Kind,Store", *lines]), **options).codes == KEYS
    assert read("\n".join(lines)).codes == KEYS


@pytest.mark.parametrize("header", ["CD key,Epic key", "Код,Ключ Epic", "Backup codes,code"])
def test_two_columns_that_are_both_headed_as_codes_need_a_choice(header):
    text = f"{header}\n{A},{B}\n{C},{D}"
    with pytest.raises(FileError, match="could be in column 1 or 2"):
        read(text)
    assert read(text, column="2").codes == [B, D]


def test_a_column_of_other_codes_is_only_pointed_out():
    result = read(f"Product code,Key\nSKU-1001,{A}\nSKU-1002,{B}")
    assert result.codes == [A, B]
    assert "Other columns that look like codes, and were not taken: 1." in result.notes


def test_a_joiner_is_no_part_of_a_code():
    assert read("code\nAB\u200d-1\nЖ\u200c-2").codes == ["AB-1", "Ж-2"]
