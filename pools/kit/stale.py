"""Forms that have been open while somebody else changed what they show.

A model's form is a `StaleAwareForm`, which saves only what was edited. Any other form is checked
with `snapshot` and `report_changes`, as the form of every operation is.
"""

import hashlib
import json
from typing import Any

from django import forms
from django.core.exceptions import BadRequest, ValidationError
from django.db.models import Model
from django.forms import BoundField
from django.utils.text import Truncator

# This much of the other person's value is enough to recognise it.
CHARACTERS_QUOTED = 200
# The name under which a page carries its form's snapshot.
SNAPSHOT = "_shown"
REPLACE = "Save again to replace that with yours."
TAKEN_OVER = "The field now shows that. Check it, and save again."


class StaleAwareForm(forms.ModelForm):  # type: ignore[type-arg]
    """Each field carries the value that it first showed. Only one that differs is saved.

    Where the row no longer has that value either, two people have changed the field. The form then
    says so once, and saving it again settles the matter.
    """

    _has_reported = False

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

    def _post_clean(self) -> None:
        # Django is about to write the typed values into the instance.
        if self.instance.pk and not self._has_reported:
            self.report_conflicts()
        super()._post_clean()  # type: ignore[misc]

    def report_conflicts(self) -> None:
        """This runs after `clean`, unless `clean` has called it earlier."""
        self._has_reported = True
        # The form may already have given the reason in its own words.
        if (lost := self._edits_of_missing_fields()) and not self.non_field_errors():
            self.add_error(
                None,
                f"Someone else has changed this since you opened the page, and {', '.join(lost)} "
                "can no longer be set here. Save again to keep your other changes.",
            )
        for name, theirs in self.conflicts(self.instance).items():
            self.put(self[name].html_initial_name, theirs)
            change = f"changed this to “{self.quoted(name)}”" if _text(theirs) else "emptied this"
            if name in self.changed_data:
                advice = REPLACE
            else:
                self.put(name, theirs)
                advice = TAKEN_OVER
            self.add_error(name, f"Someone else {change} while you had the page open. {advice}")

    def _edits_of_missing_fields(self) -> list[str]:
        """A field can go while its page is open, as a pool's capacity does when codes are added."""
        lost = []
        for key in self.data:
            name = key.removeprefix("initial-")
            if name != key and name not in self.fields:
                first, typed = self.data[key], self.data.get(name, "")
                if _plain(first) != _plain(typed):
                    lost.append(f"“{name.replace('_', ' ')}”")
        return lost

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


def _plain(value: Any) -> str:
    """One spelling for a value as a page shows it and as a browser sends it back."""
    text = _text(getattr(value, "pk", value)).replace("\r\n", "\n").strip()
    return {"True": "on", "False": ""}.get(text, text)


def snapshot(form: forms.BaseForm) -> str:
    """Digests of the stored values that the form begins with, for its page to send back."""
    return json.dumps({each.name: _digest(each, each.initial) for each in _editable(form)})


def report_changes(form: forms.BaseForm) -> None:
    """Add an error to each field whose stored value is not the one that the page showed.

    The page must then be shown with a new snapshot, so that saving again goes through. A script
    may send no snapshot, and is not checked.
    """
    try:
        shown = dict(json.loads(form.data.get(SNAPSHOT, "{}")))
    except (TypeError, ValueError):
        raise BadRequest from None
    # Cleaning comes first, so that it works on what was typed.
    form.is_valid()
    for field in _editable(form):
        now, typed = _digest(field, field.initial), _digest(field, field.data)
        first = shown.get(field.name, now)
        # A field with a hidden initial value is saved only if it was edited.
        if now in (first, typed) or (typed == first and field.field.show_hidden_initial):
            continue
        if typed == first:
            _send_next(field, field.html_name)
        theirs = Truncator(", ".join(_labels(field))).chars(CHARACTERS_QUOTED)
        change = f"changed this to “{theirs}”" if theirs else "cleared this"
        advice = TAKEN_OVER if typed == first else REPLACE
        form.add_error(field.name, f"Someone else {change} while you had the page open. {advice}")
        if field.field.show_hidden_initial:
            _send_next(field, field.html_initial_name)


def _editable(form: forms.BaseForm) -> list[BoundField]:
    return [field for field in form.visible_fields() if not field.field.disabled]


def _values(field: BoundField, value: Any) -> list[str]:
    value = field.field.prepare_value(value)
    return sorted(map(_plain, value)) if isinstance(value, list | tuple) else [_plain(value)]


def _digest(field: BoundField, value: Any) -> str:
    values = list(filter(None, _values(field, value)))
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:16]


def _labels(field: BoundField) -> list[str]:
    choices = {_plain(value): str(label) for value, label in getattr(field.field, "choices", ())}
    values = filter(None, _values(field, field.initial))
    return [choices.get(value, "ticked" if field.initial is True else value) for value in values]


def _send_next(field: BoundField, name: str) -> None:
    """Put the stored value into the data from which the page is drawn again."""
    data: Any = field.form.data
    data = data.copy()
    data.setlist(name, [value for value in _values(field, field.initial) if value])
    field.form.data = data
