"""Subscribers from a text, CSV or xlsx file. A wrong id is a stranger, so nothing is guessed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile

from bot.subscribers import consent
from bot.subscribers.consent import text_of
from bot.subscribers.importing import MAX_ID, Imported, Subscriber
from pools.kit.tables import read_table
from pools.kit.tables.rows import (
    HEAD_ROWS,
    REJECTS_SHOWN,
    Cell,
    FileError,
    NotText,
    Rejected,
    Row,
    Wanted,
    in_ranges,
)

# Headers are compared in lower case, without spaces or punctuation. An earlier group wins, because
# a `user_id` or an `id` that stands beside a `telegram_id` is some database's own number.
ID_NAMES = (
    ("telegramid", "tgid", "telegramuserid", "tguserid", "telegramchatid", "tgchatid"),
    ("chatid",),
    ("userid", "holder"),
    ("id",),
)
OTHER_NAMES = {
    "name": ("name", "fullname", "displayname"),
    "first": ("firstname",),
    "last": ("lastname", "surname"),
    "username": ("username", "tgusername", "telegramusername", "handle"),
    "language": ("language", "languagecode", "lang", "langcode", "locale"),
}
# Hardly any account has a lower id, so under a plain `id` such a number is that of a row.
ROW_NUMBERS_BELOW = 100_000

_DETAILS = {name for names in OTHER_NAMES.values() for name in names}
_ID = re.compile(
    r"(?:tg:|'|\+)?(?P<digits>\d{1,20}|\d{1,3}(?P<gap>[ ,.'’])\d{3}(?:(?P=gap)\d{3})+)"
)
_NO_FRACTION = re.compile(r"[.,]0{1,2}$")
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?[Ee]\+?\d+")
_CONTROL = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x1f\x7f-\x9f]")
_RULE = re.compile(r"[-=+:`~_*]*")
_USERNAME = re.compile(r"(?:@|(?:https?://)?t\.me/)?([A-Za-z][A-Za-z0-9_]{1,63})")
_LANGUAGE = re.compile(r"[A-Za-z]{2,3}(?:[-_][A-Za-z]{2,4})?")


@dataclass
class SubscriberFile:
    people: list[Subscriber] = field(default_factory=list)
    rejected: list[Rejected] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def report(self, imported: Imported) -> list[str]:
        rejected = map(str, self.rejected[:REJECTS_SHOWN])
        return [imported.summary(len(self.rejected)), *self.notes, *rejected]


@dataclass(frozen=True)
class _Layout:
    id_column: int
    header: Row | None = None
    # The index of each column, by the plain form of its header.
    columns: dict[str, int] = field(default_factory=dict)

    def text(self, row: Row, meaning: str) -> str:
        found = (self.columns[name] for name in OTHER_NAMES[meaning] if name in self.columns)
        return "" if (column := next(found, None)) is None else text_of(row.cell(column))

    def other_titles(self, rows: list[Row]) -> dict[int, str]:
        """By index, the header of each column that holds neither the id nor a detail."""
        header = self.header or Row(0, [])
        filled = {index for row in (header, *rows) for index in row.filled_columns()}
        details = {index for name, index in self.columns.items() if name in _DETAILS}
        return {n: text_of(header.cell(n))[:60] for n in filled - details - {self.id_column}}


def read_subscribers(
    data: bytes,
    *,
    filename: str = "",
    column: str | None = None,
    opt_in: Sequence[str] = (),
    opt_out: Sequence[str] = (),
    ignore: Sequence[str] = (),
    **options: str | None,
) -> SubscriberFile:
    """`column` is the ids' header or number. A FileError names the option that settles a doubt."""
    asked = (column or "").strip()
    id_names = ID_NAMES if not asked or asked.isdecimal() else ((_plain(asked),),)
    wanted = Wanted("ids", lambda cell: any(_plain(cell) in names for names in id_names))
    table = read_table(data, wanted, filename=filename, **options)
    rows = [row for row in table.rows if not _is_a_rule(row)]
    if not rows:
        raise FileError("The file holds no ids.")
    layout = _find_layout(rows, id_names, asked)
    start = rows.index(layout.header) + 1 if layout.header else 0
    found = SubscriberFile(notes=table.notes)
    people = _people_in(rows[start:], layout, found.rejected, may_shift=table.delimited)
    if not people:
        first = "".join(f" {each}" for each in found.rejected[:1])
        raise FileError(f"No line holds a Telegram user's id.{first}")
    is_vague = not asked and layout.header and _plain(layout.header.cell(layout.id_column)) == "id"
    if is_vague and min(person.id for _, person in people) < ROW_NUMBERS_BELOW:
        raise FileError(
            "The numbers under “id” look like a database's own, not Telegram's. "
            "Set column to the one with Telegram's ids."
        )

    valid = [row for row, _ in people]
    titles = layout.other_titles(valid)
    columns = consent.find_consent_columns(
        titles, valid, opt_in=opt_in, opt_out=opt_out, ignore=ignore
    )
    if not columns:
        _refuse_a_list_of_opt_outs(filename, rows, layout)
    unreadable = set()
    for row, person in people:
        try:
            found.people.append(replace(person, subscribed=consent.is_subscribed(row, columns)))
        except ValueError as reason:
            found.rejected.append(Rejected(row.line, str(reason)))
            unreadable.add(person.id)
    # The line that could not be read may be the opt-out of someone who has another line too.
    found.people = [replace(p, subscribed=False) if p.id in unreadable else p for p in found.people]
    found.rejected.sort(key=lambda each: each.line)
    found.notes.append(_describe(layout, titles, [each.index for each in columns]))
    if start > 1:
        above = in_ranges(row.line for row in rows[: start - 1])
        found.notes.append(f"Skipped the lines above the header: {above}.")
    return found


def _people_in(
    rows: list[Row], layout: _Layout, rejected: list[Rejected], *, may_shift: bool
) -> list[tuple[Row, Subscriber]]:
    people = []
    for row in rows:
        try:
            people.append((row, _person_in(row, layout, may_shift=may_shift)))
        except ValueError as reason:
            rejected.append(Rejected(row.line, str(reason)))
    return people


def _refuse_a_list_of_opt_outs(filename: str, rows: list[Row], layout: _Layout) -> None:
    """With no column for it, a file may still mark opt-outs by its name or by a heading."""
    what_to_do = "Leave those people out, or mark them with a yes in a column named unsubscribed."
    if consent.suggests_opt_out(filename):
        raise FileError(
            f"By its name, the file may list people who want no broadcasts. {what_to_do} "
            "If it lists none, rename it."
        )
    for row in rows:
        is_heading = len(row.filled_columns()) == 1 and not _ID.match(
            str(row.cell(layout.id_column))
        )
        if is_heading and consent.suggests_opt_out(
            text_of(row.cells[row.filled_columns()[0]]).partition("@")[0]
        ):
            raise FileError(
                f"Line {row.line} may be the heading of people who want no broadcasts. {what_to_do}"
            )


def _find_layout(rows: list[Row], id_names: tuple[tuple[str, ...], ...], asked: str) -> _Layout:
    number = int(asked[:9]) if asked.isdecimal() else None
    if number == 0:
        raise FileError("Columns are counted from 1.")
    for row in _possible_headers(rows[:HEAD_ROWS], _DETAILS.union(*id_names)):
        columns = {_plain(row.cell(n)): n for n in reversed(row.filled_columns())}
        if number:
            return _Layout(number - 1, row, columns)
        for names in id_names:
            named = [n for n in row.filled_columns() if _plain(row.cell(n)) in names]
            if len(named) > 1:
                numbers = " and ".join(str(n + 1) for n in named)
                raise FileError(f"Columns {numbers} could hold the ids. Set column to one.")
            if named:
                return _Layout(named[0], row, columns)
    if number:
        # A header with no known name is still needed, since it may name a column of opt-outs.
        above = list(takewhile(lambda row: not _has_a_number(row), rows[:HEAD_ROWS]))
        has_header = bool(above) and len(above[-1].filled_columns()) > 1
        return _Layout(number - 1, above[-1] if has_header else None)
    if asked:
        raise FileError(f"No header has a column named {asked[:40]}.")
    filled = {n for row in rows if _has_a_number(row) for n in row.filled_columns()}
    if len(filled) > 1:
        raise FileError(
            "No header says which column has the ids. Name it user_id, or set column to its name "
            "or number. A plain list has one id on each line."
        )
    return _Layout(min(filled, default=0))


def _possible_headers(head: list[Row], known: set[str]) -> list[Row]:
    """Returns the lowest row first, because a title above the header can hold a known name too."""
    found: list[Row] = []
    for row in head:
        if not _has_a_number(row) and any(_plain(cell) in known for cell in row.cells):
            found.insert(0, row)
        elif found and _has_a_number(row):
            break
    return found


def _is_a_rule(row: Row) -> bool:
    """A table that was copied from a terminal or a chat has a line of dashes under its header."""
    return all(isinstance(cell, str) and _RULE.fullmatch(cell) for cell in row.cells)


def _has_a_number(row: Row) -> bool:
    return any(_ID.fullmatch(_NO_FRACTION.sub("", text_of(cell))) for cell in row.cells)


def _describe(layout: _Layout, titles: dict[int, str], consent_columns: list[int]) -> str:
    def named(indexes: list[int]) -> str:
        return ", ".join(titles[index] or f"column {index + 1}" for index in indexes[:20])

    ids = layout.header and text_of(layout.header.cell(layout.id_column))[:40]
    parts = [f"Read the ids from column {ids or layout.id_column + 1}."]
    if consent_columns:
        parts.append(f"Read who gets broadcasts from: {named(consent_columns)}.")
    if others := sorted(titles.keys() - set(consent_columns)):
        parts.append(f"Left out: {named(others)}.")
    return " ".join(parts)


def _person_in(row: Row, layout: _Layout, *, may_shift: bool) -> Subscriber:
    user_id = _id_in(row.cell(layout.id_column))
    if may_shift and layout.header and max(row.filled_columns()) >= len(layout.header.cells):
        raise ValueError("The line has more cells than the header. Put quotes round a name.")
    parts = f"{layout.text(row, 'first')} {layout.text(row, 'last')}"
    username = _USERNAME.fullmatch(layout.text(row, "username"))
    language = _LANGUAGE.fullmatch(layout.text(row, "language"))
    return Subscriber(
        user_id,
        " ".join(_CONTROL.sub(" ", layout.text(row, "name") or parts).split()),
        username[1] if username else "",
        language[0].lower().replace("_", "-") if language else "",
    )


def _id_in(cell: Cell) -> int:
    if cell is NotText.STRUCK_THROUGH:
        raise ValueError("The id is struck through.")
    text = _NO_FRACTION.sub("", text_of(cell))
    if found := _ID.fullmatch(text):
        if 0 < (number := int(re.sub(r"\D", "", found["digits"]))) <= MAX_ID:
            if text.startswith("+"):
                raise ValueError("That is a phone number. A bot can write only to an id.")
            return number
    elif _ROUNDED.fullmatch(text):
        raise ValueError("A spreadsheet has rounded the id. Export the column as whole numbers.")
    elif text.startswith("-") and _ID.fullmatch(text[1:]):
        raise ValueError("That is the id of a group or a channel, not of a person.")
    elif text.startswith("@"):
        raise ValueError("That is a username. A bot can write only to an id.")
    raise ValueError("That is not a Telegram user's id." if cell else "The id is missing.")


def _plain(cell: Cell) -> str:
    return re.sub(r"[\W_]", "", cell.casefold()) if isinstance(cell, str) else ""
