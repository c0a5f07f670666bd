"""xlsx workbooks: which sheet to read, and what to do about the rows that it hides."""

import warnings
from itertools import islice
from typing import Any

from pools.kit.tables.archives import open_archive
from pools.kit.tables.rows import (
    SAMPLE_ROWS,
    FileError,
    Row,
    Table,
    Wanted,
    in_ranges,
    is_words,
    tidy,
)

# What can be done with hidden rows.
HIDDEN = ("skip", "take")


def read_sheet(data: bytes, wanted: Wanted, name: str | None, hidden: str | None) -> Table:
    # openpyxl is slow to load and seldom needed.
    from openpyxl.reader.excel import ExcelReader

    from pools.kit.tables.sheets import Sheet

    notes: list[str]
    try:
        # openpyxl warns of styles that it drops, and quotes the cells that it cannot read.
        with warnings.catch_warnings(action="ignore"), open_archive(data, wanted) as archive:
            reader: Any = ExcelReader(archive.source, read_only=True, keep_links=False)
            # `load_workbook` would read from an archive of its own, which has no limits.
            reader.archive = archive
            reader.read()
            workbook = reader.wb
            if name:
                chosen, notes = _named(workbook.worksheets, name), []
            else:
                visible = (each for each in workbook.worksheets if each.sheet_state == "visible")
                tops = {s: list(islice(Sheet(s, wanted).rows(), SAMPLE_ROWS)) for s in visible}
                chosen, notes = _the_one_with_data(tops, wanted)
            sheet = Sheet(chosen, wanted)
            rows = list(sheet.rows())
    except FileError:
        raise
    except Exception:  # openpyxl lets out whatever its zip, XML and number parsers raise.
        raise FileError(
            "The file is damaged, or is not an xlsx workbook. Save it again as xlsx or CSV."
        ) from None

    notes.insert(0, f"Read the sheet {chosen.title!r}.")
    if sheet.hidden_lines:
        notes.append(_about_hidden(sheet.hidden_lines, hidden))
        if hidden == "skip":
            rows = [row for row in rows if row.line not in sheet.hidden_lines]
    filled = {index for row in rows[:SAMPLE_ROWS] for index in row.filled_columns()}
    if unseen := [i + 1 for i in filled if any(i in span for span in sheet.hidden_columns)]:
        notes.append(f"Hidden columns, read like the others: {in_ranges(unseen)}.")
    return Table(rows, notes, delimited=False)


def _about_hidden(lines: set[int], hidden: str | None) -> str:
    if hidden not in HIDDEN:
        raise FileError(
            f"The sheet has rows that are hidden, by a filter or by hand: {in_ranges(lines)}. "
            "Set hidden to skip to leave them out, or to take to read them too."
        )
    done = "skipped" if hidden == "skip" else "taken"
    return f"Hidden rows {done}: {len(lines):,} ({in_ranges(lines)})."


def _named(sheets: list[Any], name: str) -> Any:
    found = [each for each in sheets if tidy(each.title).casefold() == tidy(name).casefold()]
    if len(found) != 1:
        raise FileError(
            f"The workbook has no sheet named {name!r}. Set sheet to one of: {_titles(sheets)}."
        )
    return found[0]


def _the_one_with_data(tops: dict[Any, list[Row]], wanted: Wanted) -> tuple[Any, list[str]]:
    filled = [sheet for sheet, rows in tops.items() if rows]
    if not filled:
        raise FileError(
            f"No visible sheet holds any {wanted.noun}. To read a hidden one, set sheet."
        )
    prose = [sheet for sheet in filled if _is_prose(tops[sheet], wanted)]
    chosen, *rivals = [sheet for sheet in filled if sheet not in prose] or filled
    if rivals:
        raise FileError(f"Several sheets hold data. Set sheet to one of: {_titles(filled)}.")
    others = [sheet for sheet in filled if sheet is not chosen]
    return chosen, [f"Sheets left out, which hold only words: {_titles(others)}."] if others else []


def _is_prose(rows: list[Row], wanted: Wanted) -> bool:
    cells = [cell for row in rows for cell in row.cells if cell]
    return all(isinstance(c, str) and is_words(c) and not wanted.names(c) for c in cells)


def _titles(sheets: list[Any]) -> str:
    return ", ".join(repr(each.title) for each in sheets)
