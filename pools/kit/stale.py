"""A form that has been open while somebody else changed its row."""

from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.db.models import Model
from django.utils.text import Truncator

# Enough of the other person's value to recognise it.
CHARACTERS_QUOTED = 200


class StaleAwareForm(forms.ModelForm):  # type: ignore[type-arg]
    """Each field carries the value that it first showed. Only one that differs is saved.

    Where the row no longer has that value either, two people have changed the field. The form then
    says so once, and saving it again settles the matter.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for field in self.fields.values():
            field.show_hidden_initial = bool(self.instance.pk)
        self.data = self.data.copy()  # type: ignore[attr-defined]

    @property
    def edited(self) -> set[str]:
        return set(self.changed_data if self.instance.pk else self.fields)

    def shown(self, row: Any, name: str) -> Any:
        """What the field would show of this row."""
        return getattr(row, name)

    def conflicts(self, row: Model) -> dict[str, Any]:
        """The row's value for each edited field that someone else has given a different one."""
        found = {}
        for name in self.edited:
            first, typed = self[name].html_initial_name, self[name].data
            # A script may send the fields alone.
            if first in self.data:
                theirs = self.shown(row, name)
                if not any(self._same(name, theirs, mine) for mine in (self.data[first], typed)):
                    found[name] = theirs
        return found

    def report_conflicts(self) -> None:
        for name, theirs in self.conflicts(self.instance).items():
            self.put(self[name].html_initial_name, theirs)
            change = f"changed this to “{self.quoted(name)}”" if _text(theirs) else "emptied this"
            if name in self.changed_data:
                advice = "Save again to replace that with yours."
            else:
                self.put(name, theirs)
                advice = "The field now shows that. Check it, and save again."
            self.add_error(name, f"Someone else {change} while you had the page open. {advice}")

    def quoted(self, name: str) -> str:
        return Truncator(_text(getattr(self.instance, name))).chars(CHARACTERS_QUOTED)

    def put(self, name: str, value: Any) -> None:
        """Changes what the page will show and send next."""
        self.data[name] = _text(value)  # type: ignore[index]

    def _same(self, name: str, one: Any, other: Any) -> bool:
        read = self.fields[name].to_python
        try:
            return bool(read(_text(one)) == read(_text(other)))
        except ValidationError:
            return False


def _text(value: Any) -> str:
    return "" if value is None else str(value)
