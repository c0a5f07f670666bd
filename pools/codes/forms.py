"""Importing codes in two steps: a preview that changes nothing, then all of them or none."""

from base64 import b64decode, b64encode
from datetime import timedelta
from typing import Any

from django import forms
from django.contrib.sessions.backends.db import SessionStore
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import SimpleUploadedFile, UploadedFile

from pools.codes.files import MAX_BYTES, CodeFile, CodeFileError, read_codes
from pools.codes.files.delimited import UNNAMED_ENCODING
from pools.codes.files.workbooks import HIDDEN
from pools.errors import Refused
from pools.models import Pool

TOO_BIG = f"The file is over the limit of {MAX_BYTES >> 20} MB. Split it."
# Time to read a preview and check with a colleague.
PREVIEW_LASTS = timedelta(hours=1)
HEADER = {"": None, "yes": True, "no": False}


class PasteArea(forms.Textarea):
    """`pool.js` sends what was pasted as a file, which Django does not limit as it does text."""

    def value_from_datadict(self, data: Any, files: Any, name: str) -> Any:
        if not (paste := files.get(name)):
            return data.get(name)
        paste.seek(0)
        # One byte more is enough for the reader to refuse it.
        return paste.read(MAX_BYTES + 1).decode(errors="replace")


class ImportForm(forms.Form):
    pasted = forms.CharField(
        label="Paste the codes",
        required=False,
        strip=False,
        help_text="One on each line, or columns from a spreadsheet.",
        widget=PasteArea({"rows": 8, "spellcheck": "false"}),
    )
    file = forms.FileField(
        label="Or choose a file",
        required=False,
        help_text=f"Text, CSV or xlsx, up to {MAX_BYTES >> 20} MB.",
        widget=forms.FileInput({"data-max-bytes": MAX_BYTES, "data-too-big": TOO_BIG}),
    )
    column = forms.CharField(required=False, help_text="Its name, number or letter, or “all”.")
    header = forms.ChoiceField(
        required=False,
        help_text="Whether a line of column names comes before the codes.",
        choices=[(answer, answer or "work it out") for answer in HEADER],
    )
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
    # The file of the last try, which a browser does not send again.
    kept = forms.CharField(required=False, widget=forms.HiddenInput)
    found: CodeFile
    kept_name = kept_ticket = ""

    def clean_file(self) -> UploadedFile | None:
        file: UploadedFile | None = self.cleaned_data["file"]
        if file and (file.size or 0) > MAX_BYTES:
            raise ValidationError(TOO_BIG)
        return file

    def clean(self) -> None:
        if self.errors:
            return
        given = self.cleaned_data
        file = given["file"]
        earlier = _take_file(given["kept"])
        if given["kept"] and not file and not given["pasted"].strip():
            file = earlier
            if not file:
                raise ValidationError("The file is no longer kept. Choose it again.")
        if bool(file) == bool(given["pasted"].strip()):
            raise ValidationError(f"Paste codes or choose a file{', not both' if file else ''}.")
        content = file.read() if file else given["pasted"].encode()
        try:
            self._read(content, file)
        except ValidationError:
            if file:
                self.kept_name, self.kept_ticket = file.name, _keep_file(file.name, content)
            raise

    def _read(self, content: bytes, file: UploadedFile | None) -> None:
        given = self.cleaned_data
        try:
            self.found = read_codes(
                content,
                filename=(file and file.name) or "",
                column=given["column"] or None,
                header=HEADER[given["header"]],
                sheet=given["sheet"] or None,
                encoding=(file and given["encoding"]) or UNNAMED_ENCODING,
                hidden=given["hidden"] or None,
            )
        except CodeFileError as error:
            raise ValidationError(str(error)) from None
        if not self.found.codes:
            first = self.found.rejected[0]
            raise ValidationError(f"No line holds a usable code. Line {first.line}: {first.reason}")


# Another process may serve the second step, so the codes wait in the database. They get a session
# of their own: the operator's is read on every request.


def set_aside(pool: Pool, codes: list[str]) -> str:
    return keep(f"codes:{pool.pk}", codes)


def take_back(pool: Pool, ticket: str) -> list[str]:
    """Call it in the transaction that starts the import, so that a failure keeps them."""
    if codes := take_kept(f"codes:{pool.pk}", ticket):
        return codes
    raise Refused("That preview has expired or has been imported already.")


def _keep_file(name: str, content: bytes) -> str:
    return keep("file", [name, b64encode(content).decode()])


def _take_file(ticket: str) -> UploadedFile | None:
    kept = take_kept("file", ticket)
    return SimpleUploadedFile(kept[0], b64decode(kept[1])) if kept else None


def keep(name: str, texts: list[Any]) -> str:
    """Returns the ticket with which to take them back, once."""
    SessionStore.clear_expired()
    store = SessionStore()
    store[name] = texts
    store.set_expiry(PREVIEW_LASTS)
    store.create()
    return str(store.session_key)


def take_kept(name: str, ticket: str) -> list[Any] | None:
    store = SessionStore(ticket if ticket.isalnum() else None)
    texts: list[Any] | None = store.get(name)
    if texts:
        store.delete()
    return texts
