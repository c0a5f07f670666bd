"""Which columns of a file say that a person wants no broadcasts, and what their cells mean.

Writing to someone who opted out cannot be undone. So a column that may hold an opt-out, and that
Dibs cannot read, stops the import until the operator says what it means.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from pools.kit.spreadsheets import constant_text
from pools.kit.tables.rows import Cell, FileError, NotText, Row

# Databases export an empty value as one of these.
NOTHING = ("", "\\N", "NULL", "null", "None", "nan", "NaN", "NaT")
# What people and spreadsheets write in each of the bot's languages.
YES = [
    "t",
    "true",
    "y",
    "yes",
    "on",
    "x",
    "+",
    "✓",
    "✔",
    "✅",
    "ja",
    "j",
    "wahr",
    "sí",
    "si",
    "verdadero",
    "بله",
    "آری",
    "درست",
    "ya",
    "benar",
    "sim",
    "verdadeiro",
    "да",
    "истина",
    "так",
    "істина",
]
NO = [
    "f",
    "false",
    "n",
    "no",
    "off",
    "-",
    "✗",
    "❌",
    "nein",
    "falsch",
    "falso",
    "خیر",
    "نه",
    "نادرست",
    "tidak",
    "salah",
    "não",
    "nao",
    "нет",
    "ложь",
    "ні",
    "хибність",
    "хиба",
]
# These words are understood both as a header and as a value under `status`.
OPTED_IN = [
    "subscribed",
    "subscribe",
    "active",
    "enabled",
    "optin",
    "optedin",
    "consent",
    "consented",
]
OPTED_OUT = [
    "unsubscribed",
    "unsubscribe",
    "unsub",
    "optout",
    "optedout",
    "blocked",
    "banned",
    "stopped",
    "kicked",
    "left",
    "inactive",
    "disabled",
    "deactivated",
    "deleted",
]
STATUS_HEADERS = ("status", "state", "subscription", "subscriptionstatus", "chatmemberstatus")
# A header means the same without these words, as `is_blocked` and `bot_blocked_at` do.
FILLERS = ("is", "has", "was", "the", "bot", "user", "at", "on", "date", "time", "flag")
VALUES_SHOWN = 8

# Parts of words that suggest an opt-out, in the bot's languages.
_OPT_OUT = (
    r"unsub|opt(?:ed)?\W?out|block|\bban(?:ned)?\b|\bstop(?:ped)?\b|kicked|inactive|deactivat"
    r"|disabled|do\W?n[o']?t|\bdn[cd]\b|blacklist|suppress|\bmuted?\b"
    r"|отпис|блок|\b(?:за)?бан(?:ен)?\b|неактив|відпис|abgemeldet|abmeld|gesperrt|inaktiv"
    r"|\bbaja\b|bloque|desuscri|descadastr|desinscri|inac?tiv[oa]|berhenti|blokir|nonaktif"
    r"|لغو|مسدود|بلاک|غیرفعال"
)
_SUGGESTS_OPT_OUT = re.compile(_OPT_OUT)
_SUGGESTS_CONSENT = re.compile(
    rf"{_OPT_OUT}|subscri|\bopt|consent|newsletter|mailing|marketing|broadcast|notif|status"
    r"|\bactive?\b|delet|cancel|remov|\bleft\b|подпис|підпис|рассыл|розсил|соглас|згод|статус"
    r"|актив(?:ен|ный|ний)|abonn|einwillig|suscri|inscri|estado|langganan|اشتراک|وضعیت"
)
# Columns with these words often hold a yes or a date that has nothing to do with broadcasts.
_HARMLESS = re.compile(
    r"\b(?:id|premium|admin|is bot|verified|vip|paid|count|balance|points|score|referrals"
    r"|created|updated|joined|registered|last|seen|birth\w*|expires)\b"
)
_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?(?:e[-+]?\d+)?")
# A date in digits, or the seconds or milliseconds since 1970.
_TIME = re.compile(r"\d{1,4}[-./]\d\d?[-./]\d{1,4}(?:[ t].*)?|1\d{9}(?:\d{3})?(?:\.\d+)?")
_WORD = re.compile(r"[^\W_]+")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_NOT_TEXT = {NotText.TRUE: "true", NotText.FALSE: "false", NotText.DATE: "a date"}


@dataclass
class ConsentColumn:
    index: int
    title: str
    # Whether a yes or a date in it means subscribed. None if it holds words such as `active`.
    yes_subscribes: bool | None = None
    # The values that the operator has explained, and whether each means subscribed.
    explained: dict[str, bool] = field(default_factory=dict)

    def subscribes(self, value: str) -> bool | None:
        """None if the value cannot be read."""
        if value in self.explained:
            return self.explained[value]
        if any(self.explained.values()):
            return False  # The operator has listed all the values that mean subscribed.
        if self.yes_subscribes is not None and (is_yes := _is_yes(value)) is not None:
            return is_yes == self.yes_subscribes
        if (word := "".join(_words(value))) in OPTED_OUT:
            return False
        if word in (*OPTED_IN, "member"):
            return True
        # The operator has named the values that are opt-outs, but may have overlooked one.
        return True if self.explained and not suggests_opt_out(value) else None


def find_consent_columns(
    titles: dict[int, str],
    rows: list[Row],
    *,
    opt_in: Sequence[str] = (),
    opt_out: Sequence[str] = (),
    ignore: Sequence[str] = (),
) -> list[ConsentColumn]:
    """`titles` has the header of each column that is not an id or a name, by its index.

    An item of the options is a column's name or number, or `column=value`.
    """
    ignored = {index for item in _items(ignore) for index in _indexes(item, titles)}
    told: dict[int, ConsentColumn] = {}
    for items, subscribes in ((opt_in, True), (opt_out, False)):
        for item in _items(items):
            name, has_value, value = item.partition("=")
            for index in _indexes(name, titles):
                column = told.setdefault(index, ConsentColumn(index, titles[index]))
                if has_value:
                    column.explained[value_of(value.strip())] = subscribes
                else:
                    column.yes_subscribes = subscribes
    found, doubts = [], []
    for index in sorted(titles.keys() - ignored):
        values = list(dict.fromkeys(value_of(row.cell(index)) for row in rows))
        if index in told:
            _check_explained(told[index], values)
            found.append(told[index])
        elif understood := _understood(index, titles[index], values):
            found.append(understood)
        elif _may_hold_opt_outs(titles[index], values):
            doubts.append(f"{titles[index] or index + 1} ({_examples(values)})")
    if doubts:
        raise FileError(
            f"These columns may say who wants no broadcasts: {'; '.join(doubts)}. Name each under "
            "opt-out if a yes or a date in it means no broadcasts, under opt-in if only those with "
            "a yes get them, or under ignore. To name one value, write it as in status=gone."
        )
    return found


def is_subscribed(row: Row, columns: list[ConsentColumn]) -> bool:
    answers = [column.subscribes(value_of(row.cell(column.index))) for column in columns]
    if None in answers and False not in answers:
        raise ValueError(
            f"Column {columns[answers.index(None)].index + 1} must say yes or no, or 1 or 0."
        )
    return all(answers)


def suggests_opt_out(text: str) -> bool:
    return bool(_SUGGESTS_OPT_OUT.search(" ".join(_words(text))))


def text_of(cell: Cell) -> str:
    text = cell if isinstance(cell, str) else ""
    return "" if text in NOTHING else constant_text(text) or text


def value_of(cell: Cell) -> str:
    if isinstance(cell, NotText):
        return _NOT_TEXT.get(cell, "unreadable")
    return unicodedata.normalize("NFKC", text_of(cell)).casefold().rstrip("\ufe0f")


def _is_yes(value: str) -> bool | None:
    """An empty cell is a no: it gives no consent, and it records no block."""
    if value.startswith(("0000-00-00", "0001-01-01")):
        return False  # Databases write these for "never".
    if value in YES or value == _NOT_TEXT[NotText.DATE] or _TIME.fullmatch(value):
        return True
    if _NUMBER.fullmatch(value):
        return {0.0: False, 1.0: True}.get(float(value.replace(",", ".")))
    return False if not value or value in NO else None


def _understood(index: int, title: str, values: list[str]) -> ConsentColumn | None:
    name = "".join(word for word in _words(title) if word not in FILLERS)
    if name in (*OPTED_IN, *OPTED_OUT):
        return ConsentColumn(index, title, yes_subscribes=name in OPTED_IN)
    column = ConsentColumn(index, title)
    is_status = name in STATUS_HEADERS and None not in map(column.subscribes, values)
    return column if is_status else None


def _may_hold_opt_outs(title: str, values: list[str]) -> bool:
    header = " ".join(_words(title))
    if not any(values):
        return False
    if _SUGGESTS_OPT_OUT.search(header) or any(map(suggests_opt_out, values)):
        return True
    if {*values} & {*OPTED_OUT, "cancelled", "canceled"}:
        return True
    if _SUGGESTS_CONSENT.search(header) and not header.startswith("last"):
        return True
    if _HARMLESS.search(header):
        return False
    # A date in every row is when the person joined, or the like.
    answers = [_is_yes(value) for value in values]
    is_all_dates = all(value == "a date" or _TIME.fullmatch(value) for value in values)
    return 2 * answers.count(None) < len(answers) and not is_all_dates


def _check_explained(column: ConsentColumn, values: list[str]) -> None:
    """A mistyped value would match nobody, and leave everyone subscribed."""
    for value in column.explained.keys() - set(values):
        raise FileError(
            f"Column {column.index + 1} has no value “{value[:40]}”. It has: {_examples(values)}."
        )


def _examples(values: list[str]) -> str:
    shown = sorted(values, key=lambda value: not suggests_opt_out(value))[:VALUES_SHOWN]
    more = ["…"] if len(values) > VALUES_SHOWN else []
    return ", ".join([*(value[:30] or "empty" for value in shown), *more])


def _items(given: Iterable[str]) -> list[str]:
    return [item.strip() for text in given for item in text.split(",") if item.strip()]


def _indexes(name: str, titles: dict[int, str]) -> list[int]:
    name = name.strip()
    found = [n for n, title in titles.items() if name == str(n + 1) or _same_name(name, title)]
    if not found:
        raise FileError(f"The file has no column {name[:40]} besides those of ids and names.")
    return found


def _same_name(name: str, title: str) -> bool:
    return bool(title) and "".join(_words(name)) == "".join(_words(title))


def _words(text: str) -> list[str]:
    return _WORD.findall(_CAMEL_HUMP.sub(" ", text).casefold())
