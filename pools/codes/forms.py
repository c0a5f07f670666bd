"""The form for importing codes, which are pasted or chosen as a file."""

from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from pools import stock
from pools.codes.files import CodeFile, read_usable_codes
from pools.errors import Refused
from pools.kit.tables.options import EXPIRED, TableForm, keep, take_kept
from pools.kit.tables.rows import MAX_BYTES, FileError
from pools.models import Pool

HEADER = {"": None, "yes": True, "no": False}


class PasteArea(forms.Textarea):
    """`pool.js` sends what was pasted as a file, because Django limits the size of a text field."""

    def value_from_datadict(self, data: Any, files: Any, name: str) -> Any:
        if not (paste := files.get(name)):
            return data.get(name)
        paste.seek(0)
        # One byte more is enough for the reader to refuse it.
        return paste.read(MAX_BYTES + 1).decode(errors="replace")


class ImportForm(TableForm):
    pasted = forms.CharField(
        label="Paste the codes",
        required=False,
        strip=False,
        help_text="One on each line, or columns from a spreadsheet.",
        widget=PasteArea({"rows": 8, "spellcheck": "false"}),
    )
    column = forms.CharField(required=False, help_text="Its name, number or letter, or “all”.")
    header = forms.ChoiceField(
        required=False,
        help_text="Whether a line of column names comes before the codes.",
        choices=[(answer, answer or "work it out") for answer in HEADER],
    )
    found: CodeFile

    def __init__(self, pool: Pool, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if pool.prizes:
            named = [(n, pool.prizes[n - 1]["name"]) for n in stock.ranks_that_take_codes(pool)]
            self.fields["prize"] = forms.TypedChoiceField(
                label="They are for",
                coerce=int,
                choices=[*named, (0, "All of these, best first")],
                widget=forms.RadioSelect,
            )
        self.fields["file"].label = "Or choose a file"

    def clean(self) -> None:
        if self.errors:
            return
        given = self.cleaned_data
        pasted, header = given["pasted"].strip() and given["pasted"], HEADER[given["header"]]
        if pasted and given["file"]:
            raise ValidationError("Paste codes or choose a file, not both.")
        if not (pasted or given["file"] or given["kept"]):
            raise ValidationError("Paste codes or choose a file.")
        if not pasted:
            self.found = self.read_file(read_usable_codes, header=header)
            return
        take_kept("file", given["kept"])
        try:
            self.found = read_usable_codes(pasted.encode(), column=given["column"], header=header)
        except FileError as error:
            raise ValidationError(str(error)) from None


def set_aside(pool: Pool, codes: list[str], prize: int) -> str:
    return keep(f"import:{pool.pk}", [codes, prize])


def take_back(pool: Pool, ticket: str) -> tuple[list[str], int]:
    """Call it in the transaction that starts the import, so that a failure keeps the codes."""
    if kept := take_kept(f"import:{pool.pk}", ticket):
        return kept[0], kept[1]
    raise Refused(EXPIRED)
