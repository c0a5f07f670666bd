"""Nobody who opted out is read as a subscriber, however the file says so."""

import datetime

import pytest

from bot.subscribers.reading import read_subscribers
from pools.kit.tables.rows import FileError
from tests.codes.test_files import workbook

pytestmark = pytest.mark.once

ANN, BOB = 123456789, 7012345678


def table(header, ann, bob):
    return f"user_id;{header}\n{ANN};{ann}\n{BOB};{bob}\n".encode()


def subscribed(data, **options):
    found = read_subscribers(data, **options)
    assert not found.rejected
    return [person.subscribed for person in found.people]


@pytest.mark.parametrize(
    "columns",
    [
        ("Status", "Active", "unsubscribed"),
        ("state", "member", "kicked"),
        ("unsubscribed_at", "", "2026-05-02 10:00:00+00"),
        ("blockedAt", "0000-00-00", "1777000000"),
        ("Bot blocked", "0.0", "1.0"),
        ("opted-out", "NULL", "x"),
        ("subscribed_on", "02.05.2026", ""),
        ("blocked;blocked", "0;0", "0;1"),
        ("subscribed;blocked", "yes;no", "perhaps;yes"),
        *(
            ("subscribed", *pair.split())
            for pair in [
                "WAHR FALSCH",
                "Ja Nein",
                "VERDADERO FALSO",
                "Sí No",
                "Sim Não",
                "ya tidak",
                "بله خیر",
                "۱ ۰",
                "ИСТИНА ЛОЖЬ",
                "Да Нет",
                "ІСТИНА ХИБНІСТЬ",
                "так ні",
                "１ ０",
                "1E+00 0E+00",
            ]
        ),
    ],
)
def test_an_opt_out_is_understood(columns):
    assert subscribed(table(*columns)) == [True, False]


def test_a_workbooks_date_is_an_opt_out():
    rows = [["user_id", "unsubscribed at"], [ANN], [BOB, datetime.date(2026, 5, 2)]]
    assert subscribed(workbook(Users=rows)) == [True, False]


@pytest.mark.parametrize(
    ("columns", "option", "item"),
    [
        (("status", "paying", "gone"), "opt_out", "status=Gone"),
        (("status", "paying", "gone"), "opt_in", "status=paying"),
        (("status", "1", "0"), "opt_in", "status"),
        (("not_blocked", "1", "0"), "opt_in", "Not blocked"),
        (("Отписался", "нет", "да"), "opt_out", "отписался"),
        (("quiet", "false", "true"), "opt_out", "2"),
        (("churned", "", "2026-05-02"), "opt_out", "churned"),
        (("note", "a friend", "blocked us"), "opt_out", "note=blocked us"),
        (("stage", "new", "left"), "opt_out", "stage=left"),
        (("a;b", "0;0", "1;1"), "opt_out", "a, b=1"),
    ],
)
def test_a_column_that_may_hold_an_opt_out_is_asked_about(columns, option, item):
    data = table(*columns)
    with pytest.raises(FileError, match="may say who wants no broadcasts"):
        read_subscribers(data)
    assert subscribed(data, **{option: [item]}) == [True, False]
    assert subscribed(data, ignore=columns[0].split(";")) == [True, True]


@pytest.mark.parametrize(
    ("text", "options", "why"),
    [
        (f"{ANN},ok\n{BOB},unsubscribed", {"column": "1"}, r"2 \(unsubscribed, ok\)"),
        (f"Кто;Рассылка\n{ANN};1\n{BOB};2", {"column": "1"}, "Рассылка"),
        (f"{ANN}\n\nUnsubscribed:\n{BOB}", {}, "Line 3 may be the heading"),
        (f"{BOB}", {"filename": "blocked_users.txt"}, "By its name"),
        (f"user_id,status\n{BOB},gone", {"opt_out": ["status=goen"]}, "no value “goen”"),
        (f"user_id,status\n{BOB},gone", {"ignore": ["statsu"]}, "no column statsu"),
    ],
)
def test_other_signs_of_an_opt_out_stop_the_import(text, options, why):
    with pytest.raises(FileError, match=why):
        read_subscribers(text.encode(), **options)


def test_ordinary_columns_raise_no_question():
    header = "is_premium;is_bot;joined;last_active;city;name"
    data = table(header, "1;0;2026-01-02;;Bern;Block", "0;0;2026-01-03;2026-02-01;Baku;Stop")
    assert subscribed(data) == [True, True]


def test_an_unreadable_line_keeps_its_person_from_broadcasts():
    found = read_subscribers(f"user_id,blocked\n{ANN},no\n{ANN},since May\n".encode())
    assert ([person.subscribed for person in found.people], len(found.rejected)) == ([False], 1)


def test_names_keep_their_joiners():
    names = ["نیک\u200cنام", "Jo 🧑\u200d🚀"]
    assert [person.name for person in read_subscribers(table("name", *names)).people] == names


def test_an_opt_out_that_the_operator_overlooked_is_not_subscribed():
    found = read_subscribers(table("note", "gone", "asked to stop"), opt_out=["note=gone"])
    assert ([person.subscribed for person in found.people], len(found.rejected)) == ([False], 1)
