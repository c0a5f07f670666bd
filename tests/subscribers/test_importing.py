"""Importing subscribers: reading their file, and what the import does and leaves alone."""

import io
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from openpyxl import Workbook

from bot.broadcasts import running
from bot.models import Contact
from bot.subscribers.importing import Imported, Subscriber, import_subscribers
from bot.subscribers.reading import read_subscribers
from pools import operating
from pools.kit.tables.rows import FileError
from pools.models import Holder
from tests.config.accounts import logged_in, read
from tests.pools.api.caller import Caller, error_of

ANN, BOB = 123456789, 7012345678
PAGE = "/admin/pools/holder/import/"


def people(text, **options):
    return read_subscribers(text.encode(), **options).people


@pytest.mark.parametrize(
    "text",
    [
        f"{ANN}\n{BOB}\n",
        f"\ufeff{ANN}\r\n\r\n tg:{BOB} ",
        f"```\n{ANN}\n{BOB}\n```\n",
        f"| user_id | name |\n|---|---|\n| {ANN} | Ann |\n| {BOB} | Bob |\n",
        f"{ANN}.0\n{BOB}.0\n",
        'user_id\n"123,456,789"\n7 012 345 678\n',
        f"User ID;Note\n{ANN};a, b\n{BOB};c\n",
        f"Our users\nTotal,2\n\nid,telegram_id\n1,{ANN}\n2,{BOB}\n",
        f"id\tuser_id\n1\t{ANN}\n2\t{BOB}\n",
        f'chat_id\n="{ANN}"\n{BOB}\n',
    ],
)
def test_ids_as_people_save_them(text):
    found = read_subscribers(text.encode())
    assert ([person.id for person in found.people], found.rejected) == ([ANN, BOB], [])


def test_a_databases_export():
    found = read_subscribers(
        b"id,tg_id,first_name,last_name,username,language_code,is_active,is_blocked,plan\n"
        b'1,123456789,Ann,"K, Jr",@ann_k,pt_BR,t,f,gold\n'
        b"2,7012345678,Bob,NULL,\\N,,t,t,free\n"
        b"3,300000000,\x1b[32mCy\x1b[0m\x07,,,,f,f,free\n"
    )
    assert found.people == [
        Subscriber(ANN, "Ann K, Jr", "ann_k", "pt-br"),
        Subscriber(BOB, "Bob", subscribed=False),
        Subscriber(300000000, "Cy", subscribed=False),
    ]
    assert found.notes == [
        "Read the ids from column tg_id. Read who gets broadcasts from: is_active, is_blocked. "
        "Left out: id, plan."
    ]


def test_a_workbook_with_numbers_and_truth_values():
    book, file = Workbook(), io.BytesIO()
    for row in (["Telegram ID", "Subscribed"], [ANN, True, "a remark"], [float(BOB), False]):
        book.active.append(row)
    book.save(file)
    found = read_subscribers(file.getvalue(), filename="users.xlsx")
    assert found.people == [Subscriber(ANN), Subscriber(BOB, subscribed=False)]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("7.01235E+09,1", "rounded"),
        ("-1001234567890,1", "group or a channel"),
        ("@bob,1", "username"),
        ("+4915112345678,1", "phone number"),
        ("0,1", "not a Telegram"),
        (f"{2**63},1", "not a Telegram"),
        (",1", "missing"),
        (f"{BOB},maybe", "yes or no"),
        (f"{BOB},1,1", "more cells"),
    ],
)
def test_a_line_that_is_no_person_is_named(line, reason):
    found = read_subscribers(f"user_id,active\n{ANN},1\n{line}\n".encode())
    ((number, why),) = [(each.line, each.reason) for each in found.rejected]
    assert (found.people, number) == ([Subscriber(ANN)], 3)
    assert reason in why


@pytest.mark.parametrize(
    ("text", "why", "column"),
    [
        (f"1,{ANN}\n2,{BOB}\n", "No header says", "2"),
        (f"id,account\n1,{ANN}\n2,{BOB}\n", "database's own", "Account"),
        (f"tg_id,telegram_id\n5,{ANN}\n6,{BOB}\n", "Columns 1 and 2", "2"),
    ],
)
def test_doubt_about_the_column_is_put_to_the_operator(text, why, column):
    with pytest.raises(FileError, match=why):
        people(text)
    assert [person.id for person in people(text, column=column)] == [ANN, BOB]


@pytest.mark.both
def test_broadcasts_and_api_claims_reach_them(dibs, telegram, tmp_path):
    ann, bob = (telegram.person(user_id, started=True) for user_id in (ANN, BOB))
    api = Caller("shop")
    api.create(capacity=2)
    api.claim(f"tg:{BOB}")
    (file := tmp_path / "users.csv").write_text(
        f"user_id,name,lang,subscribed\n{ANN},Ann,de,yes\n{BOB},,,yes\n{BOB},,,no\n@cy,,,yes\n"
    )

    def run(*flags):
        call_command("importsubscribers", file, *flags, stdout=(output := io.StringIO()))
        return output.getvalue().splitlines()

    counts = "1 added, 1 added without broadcasts, 1 repeated, 1 rejected."
    assert (run("--dry-run")[0], Contact.objects.count()) == (f"Dry run: {counts}", 0)
    assert (run()[0], run()[-1][:26]) == (counts, "Line 5: That is a username")
    assert run()[0] == "0 added, 2 known already, 1 repeated, 1 rejected."
    dibs.drain()
    assert (len(ann.messages), len(bob.messages)) == (0, 1)

    api.claim(f"tg:{ANN}")
    german = {"de": {"text": "Neues"}}
    running.start(running.save_draft("news", "News", "test", translations=german))
    dibs.drain()
    assert (len(ann.messages), ann.messages[-1]["text"], len(bob.messages)) == (2, "Neues", 1)


def test_what_dibs_has_heard_itself_stands(dibs, telegram):
    stopped, blocked, erased, pressed = (telegram.person(n, f"Real {n}") for n in range(1, 5))
    for person in (stopped, erased):
        dibs.say(person, "/stop")
    dibs.post(blocked.block(deliver=False))
    operating.erase(Holder.objects.get(key="tg:3"), "test")
    Holder.objects.create(key="tg:4", name=pressed.first_name)
    before = list(Contact.objects.order_by("pk").values())
    listed = [Subscriber(n, "Listed") for n in range(1, 5)]
    assert import_subscribers(listed, "test") == Imported(added=1, known=2, erased=1)
    assert list(Contact.objects.order_by("pk").values())[:3] == before
    assert not Holder.objects.filter(name="Listed").exists()


def test_the_command_refuses_in_one_line(db, tmp_path, settings):
    with pytest.raises(CommandError, match="Cannot read"):
        call_command("importsubscribers", tmp_path / "none.csv")
    (file := tmp_path / "users.txt").write_text("@ann\n")
    with pytest.raises(CommandError, match="Line 1: That is a username"):
        call_command("importsubscribers", file)
    file.write_text(str(ANN))
    settings.TELEGRAM_BOT_TOKEN = ""
    with pytest.raises(CommandError, match="TELEGRAM_BOT_TOKEN"):
        call_command("importsubscribers", file)


def test_the_admin_previews_and_then_imports_once(db):
    assert logged_in("vic", "Viewer").get(PAGE).status_code == 403
    operator = logged_in("olga", "Operator")
    assert PAGE in read(operator, "/admin/pools/holder/")
    file = SimpleUploadedFile("users.csv", f"user_id,name,<i>\n{ANN},<b>Ann,\n".encode())
    preview = operator.post(PAGE, {"file": file}).text
    assert ("Add 1 person" in preview, "<b>Ann" in preview, "<i>" in preview) == (
        True,
        False,
        False,
    )
    assert not Contact.objects.exists()
    ticket = re.search(r'name="ticket" value="(\w+)"', preview)[1]
    assert "Subscribers: 1 added." in operator.post(PAGE, {"ticket": ticket}, follow=True).text
    assert "imported already" in operator.post(PAGE, {"ticket": ticket}, follow=True).text
    assert Contact.objects.get().holder.name == "<b>Ann"
    refused = operator.post(PAGE, {"file": SimpleUploadedFile("users.csv", b"1,2\n")}).text
    assert "No header says" in refused


def test_the_api_takes_all_or_none(db):
    api = Caller("shop")
    ann = {"id": ANN, "name": "Ann", "username": "@ann_k", "language": "de"}
    for bad in ({"id": -5}, {"id": BOB, "nmae": "Bob"}, BOB, None, {}):
        error = error_of(api.post("subscribers/", {"subscribers": [ann, bad]}), 400, "invalid")
        assert error["message"].startswith("subscribers[1]"), error
    many = {"subscribers": [ann] * 1001}
    assert "1000" in error_of(api.post("subscribers/", many), 400, "invalid")["message"]
    error_of(Caller("viewer", read_only=True).post("subscribers/", many), 403, "read_only")
    assert not Holder.objects.exists()

    body = {"subscribers": [ann, {"id": str(BOB), "subscribed": False}]}
    counts = {"added": 1, "unsubscribed": 1, "opted_out": 0, "known": 0, "erased": 0, "repeated": 0}
    assert api.post("subscribers/", body).json() == counts
    holder = Holder.objects.get(contact__subscribed=True)
    assert (holder.key, holder.username, holder.reads) == (f"tg:{ANN}", "ann_k", "de")


def test_an_opt_out_reaches_a_known_person_who_never_chose(dibs, telegram):
    chose = telegram.person(BOB)
    dibs.say(chose, "/stop")
    dibs.say(chose, "/start")
    import_subscribers([Subscriber(ANN)], "test")
    listed = [Subscriber(ANN, subscribed=False), Subscriber(BOB, subscribed=False)]
    assert import_subscribers(listed, "test") == Imported(opted_out=1, known=1)
    assert dict(Contact.objects.values_list("chat_id", "subscribed")) == {ANN: False, BOB: True}


def test_the_admin_keeps_the_file_while_it_asks_about_a_column(db):
    operator = logged_in("olga", "Operator")
    file = SimpleUploadedFile("users.csv", f"user_id,quiet\n{ANN},0\n{BOB},1\n".encode())
    asked = operator.post(PAGE, {"file": file}).text
    assert "quiet (0, 1)" in asked
    kept = re.search(r'name="kept" value="(\w+)"', asked)[1]
    preview = operator.post(PAGE, {"kept": kept, "opt_out": "quiet"}).text
    assert "1 added, 1 added without broadcasts" in preview
