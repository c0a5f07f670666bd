"""Subscribers from a text, CSV or xlsx file. A wrong id is a stranger, so nothing is guessed."""

import re
from dataclasses import dataclass, field

from bot.subscribers.importing import MAX_ID, Subscriber
from pools.codes.files import CodeFileError, Rejected
from pools.codes.files.delimited import UNNAMED_ENCODING
from pools.codes.files.reading import read_table
from pools.codes.files.table import HEAD_ROWS, Cell, Row, Wanted, in_ranges
from pools.kit.spreadsheets import constant_text

# Headers, in lower case and without what parts their words. The first list that a file has a
# name from decides: beside `telegram_id`, a `user_id` or an `id` is some database's own.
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
OPTS_IN = ("subscribed", "issubscribed", "active", "isactive")
OPTS_OUT = ("unsubscribed", "isunsubscribed", "blocked", "isblocked", "banned", "isbanned")
YES, NO = ("1", "1.0", "t", "true", "y", "yes"), ("0", "0.0", "f", "false", "n", "no")
# How databases export an empty value.
NOTHING = ("", "\\N", "NULL", "null", "None", "nan", "NaN", "#N/A")
# Hardly any account is so old, so a lower number under a mere `id` is a row's.
ROW_NUMBERS_BELOW = 100_000

_DETAILS = {*OPTS_IN, *OPTS_OUT}.union(*OTHER_NAMES.values())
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


@dataclass(frozen=True)
class _Layout:
    id_column: int
    header: Row | None = None
    # By the plain form of their header.
    columns: dict[str, int] = field(default_factory=dict)

    def text(self, row: Row, meaning: str) -> str:
        found = (self.columns[name] for name in OTHER_NAMES[meaning] if name in self.columns)
        return "" if (column := next(found, None)) is None else _text(row.cell(column))


def read_subscribers(
    data: bytes,
    *,
    filename: str = "",
    column: str | None = None,
    sheet: str | None = None,
    encoding: str = UNNAMED_ENCODING,
    hidden: str | None = None,
) -> SubscriberFile:
    """`column` is the ids' header or number. CodeFileError asks for it if the file leaves doubt."""
    asked = (column or "").strip()
    id_names = ID_NAMES if not asked or asked.isdecimal() else ((_plain(asked),),)
    wanted = Wanted("ids", lambda cell: any(_plain(cell) in names for names in id_names))
    options = {"filename": filename, "encoding": encoding}
    table = read_table(data, wanted, sheet=sheet, hidden=hidden, **options)
    rows = [row for row in table.rows if not _is_a_rule(row)]
    if not rows:
        raise CodeFileError("The file holds no ids.")
    layout = _find_layout(rows, id_names, asked)
    found = SubscriberFile(notes=[*table.notes, _describe(layout)])
    start = rows.index(layout.header) + 1 if layout.header else 0
    if start > 1:
        above = in_ranges(row.line for row in rows[: start - 1])
        found.notes.append(f"Skipped the lines above the header: {above}.")
    for row in rows[start:]:
        try:
            found.people.append(_person_in(row, layout, may_shift=table.delimited))
        except ValueError as reason:
            found.rejected.append(Rejected(row.line, str(reason)))
    if not found.people:
        first = "".join(f" Line {each.line}: {each.reason}" for each in found.rejected[:1])
        raise CodeFileError(f"No line holds a Telegram user's id.{first}")
    is_vague = not asked and layout.header and _plain(layout.header.cell(layout.id_column)) == "id"
    if is_vague and min(person.id for person in found.people) < ROW_NUMBERS_BELOW:
        raise CodeFileError(
            "The numbers under “id” look like a database's own, not Telegram's. "
            "Set column to the one with Telegram's ids."
        )
    return found


def _find_layout(rows: list[Row], id_names: tuple[tuple[str, ...], ...], asked: str) -> _Layout:
    number = int(asked[:9]) if asked.isdecimal() else None
    if number == 0:
        raise CodeFileError("Columns are counted from 1.")
    for row in _possible_headers(rows[:HEAD_ROWS], _DETAILS.union(*id_names)):
        columns = {_plain(row.cell(n)): n for n in reversed(row.filled_columns())}
        if number:
            return _Layout(number - 1, row, columns)
        for names in id_names:
            named = [n for n in row.filled_columns() if _plain(row.cell(n)) in names]
            if len(named) > 1:
                numbers = " and ".join(str(n + 1) for n in named)
                raise CodeFileError(f"Columns {numbers} could hold the ids. Set column to one.")
            if named:
                return _Layout(named[0], row, columns)
    if number:
        return _Layout(number - 1)
    if asked:
        raise CodeFileError(f"No header has a column named {asked[:40]}.")
    filled = {n for row in rows if _has_a_number(row) for n in row.filled_columns()}
    if len(filled) > 1:
        raise CodeFileError(
            "No header says which column has the ids. Name it user_id, or set column to its name "
            "or number. A plain list has one id on each line."
        )
    return _Layout(min(filled, default=0))


def _possible_headers(head: list[Row], known: set[str]) -> list[Row]:
    """The lowest first: a title above the header can hold such a name too, or a number."""
    found: list[Row] = []
    for row in head:
        if not _has_a_number(row) and any(_plain(cell) in known for cell in row.cells):
            found.insert(0, row)
        elif found and _has_a_number(row):
            break
    return found


def _is_a_rule(row: Row) -> bool:
    """As under the header of a table that was copied from a terminal or a chat."""
    return all(isinstance(cell, str) and _RULE.fullmatch(cell) for cell in row.cells)


def _has_a_number(row: Row) -> bool:
    return any(_ID.fullmatch(_NO_FRACTION.sub("", _text(cell))) for cell in row.cells)


def _describe(layout: _Layout) -> str:
    if not layout.header:
        return f"Read the ids from column {layout.id_column + 1}."
    used = [n for name, n in layout.columns.items() if name in _DETAILS]
    others = [n for n in layout.header.filled_columns() if n not in (layout.id_column, *used)]
    titles = [str(cell)[:40] for cell in layout.header.cells]
    ids = "".join(titles[layout.id_column : layout.id_column + 1]) or layout.id_column + 1
    left_out = f" Left out: {', '.join(titles[n] for n in others[:20])}." if others else ""
    return f"Read the ids from column {ids}.{left_out}"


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
        _is_subscribed(row, layout),
    )


def _id_in(cell: Cell) -> int:
    text = _NO_FRACTION.sub("", _text(cell))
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


def _is_subscribed(row: Row, layout: _Layout) -> bool:
    """An empty cell says no: under `subscribed` it is no consent, and under `blocked` no block."""
    is_subscribed = True
    for name in sorted(layout.columns.keys() & {*OPTS_IN, *OPTS_OUT}):
        cell = row.cell(layout.columns[name])
        word = (_text(cell) if isinstance(cell, str) else str(cell.truth)).lower()
        if word not in (*YES, *NO, ""):
            raise ValueError(f"Column {layout.columns[name] + 1} must say yes or no, or 1 or 0.")
        is_subscribed &= (word in YES) == (name in OPTS_IN)
    return is_subscribed


def _text(cell: Cell) -> str:
    text = cell if isinstance(cell, str) else ""
    return "" if text in NOTHING else constant_text(text) or text


def _plain(cell: Cell) -> str:
    return re.sub(r"[\W_]", "", cell.casefold()) if isinstance(cell, str) else ""
