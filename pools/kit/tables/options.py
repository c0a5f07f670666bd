"""The options that say how to read a file, as the flags of a command and as a form."""

from argparse import ArgumentParser
from base64 import b64decode, b64encode
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import Any, TypeVar

from django import forms
from django.contrib.sessions.backends.db import SessionStore
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import UploadedFile
from django.core.management import CommandError

from pools.kit.tables.rows import MAX_BYTES, TOO_BIG, FileError
from pools.kit.tables.workbooks import HIDDEN

T = TypeVar("T")

OPTIONS = ("column", "sheet", "hidden", "encoding")
# This leaves time to read a preview and to check it with a colleague.
PREVIEW_LASTS = timedelta(hours=1)
EXPIRED = "That preview has expired or has been imported already."


def add_table_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--column", help="the column to read: its name or number")
    parser.add_argument("--sheet", help="the sheet of an xlsx file")
    parser.add_argument("--hidden", choices=HIDDEN, help="what to do with a sheet's hidden rows")
    parser.add_argument("--encoding", help="of a text file (default UTF-8)")


def read_path(path: Path, read: Callable[..., T], options: dict[str, Any], *more: str) -> T:
    """Calls `read` with the file and the flags. `more` names the further flags that it takes."""
    chosen = {name: options[name] for name in (*OPTIONS, *more)}
    try:
        with Path(path).open("rb") as file:
            return read(file.read(MAX_BYTES + 1), filename=Path(path).name, **chosen)
    except OSError as error:
        raise CommandError(f"Cannot read {path}: {error.strerror}.") from None
    except FileError as error:
        raise CommandError(f"{path}: {error}") from None


class TableForm(forms.Form):
    """A browser does not send a file twice, so one that raises a question is kept meanwhile."""

    file = forms.FileField(
        required=False,
        help_text=f"Text, CSV or xlsx, up to {MAX_BYTES >> 20} MB.",
        widget=forms.FileInput({"data-max-bytes": MAX_BYTES, "data-too-big": TOO_BIG}),
    )
    column = forms.CharField(required=False)
    sheet = forms.CharField(required=False, help_text="Its name, in an xlsx file.")
    hidden = forms.ChoiceField(
        label="Hidden rows",
        required=False,
        help_text="Those that a filter hides in an xlsx file, or that were hidden by hand.",
        choices=[("", "ask if there are any"), *((answer, answer) for answer in HIDDEN)],
    )
    encoding = forms.CharField(
        required=False, help_text="Of a text file that is not UTF-8, such as cp1251 or cp1252."
    )
    kept = forms.CharField(required=False, widget=forms.HiddenInput)
    kept_name = kept_ticket = ""

    def clean_file(self) -> UploadedFile | None:
        file: UploadedFile | None = self.cleaned_data["file"]
        if file and (file.size or 0) > MAX_BYTES:
            raise ValidationError(TOO_BIG)
        return file

    def read_file(self, read: Callable[..., T], **more: Any) -> T:
        """Calls `read` with the file that was chosen now, or else with the one that was kept."""
        given = self.cleaned_data
        earlier = take_kept("file", given["kept"])
        if file := given["file"]:
            name, content = file.name, file.read()
        elif earlier:
            name, content = earlier[0], b64decode(earlier[1])
        elif given["kept"]:
            raise ValidationError("The file is no longer kept. Choose it again.")
        else:
            raise ValidationError("Choose a file.")
        try:
            return read(content, filename=name, **{key: given[key] for key in OPTIONS}, **more)
        except FileError as error:
            self.kept_name = name
            self.kept_ticket = keep("file", [name, b64encode(content).decode()])
            raise ValidationError(str(error)) from None


def keep(name: str, values: list[Any]) -> str:
    """Stores the values until the next step, and returns a ticket that takes them back once.

    Another process may serve that step, so they wait in the database. They get a session of their
    own, because the operator's is read on every request.
    """
    SessionStore.clear_expired()
    store = SessionStore()
    store[name] = values
    store.set_expiry(PREVIEW_LASTS)
    store.create()
    return str(store.session_key)


def take_kept(name: str, ticket: str) -> list[Any] | None:
    store = SessionStore(ticket if ticket.isalnum() else None)
    values: list[Any] | None = store.get(name)
    if values:
        store.delete()
    return values
