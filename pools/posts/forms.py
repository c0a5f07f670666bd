"""Choosing the photo of a row that has a `photo`."""

from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from pools.kit.stale import StaleAwareForm
from pools.posts import photos


class PhotoForm(StaleAwareForm):
    """A chosen file is stored at once, so that an error in another field does not lose it."""

    # These two only say what `photo_id` is to become.
    PHOTO_CONTROLS = ("file", "no_photo")

    photo_id = forms.RegexField(r"\A[0-9a-f]{64}\Z", required=False, widget=forms.HiddenInput)
    file = forms.FileField(
        label="Photo",
        required=False,
        # An iPhone turns its HEIC into a JPEG when it is asked for these.
        widget=forms.FileInput({"accept": "image/jpeg,image/png,image/webp"}),
        help_text=f"{photos.ACCEPTED}. A large one is shrunk. Its place, time and camera are "
        "left out.",
    )
    no_photo = forms.BooleanField(label="Remove the photo", required=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["photo_id"] = self.instance.photo_id
        for name in self.PHOTO_CONTROLS:
            self.fields[name].show_hidden_initial = False

    def clean_no_photo(self) -> None:
        if self["no_photo"].data and "file" not in self.errors:
            self._show_photo("")

    def clean_file(self) -> None:
        if file := self.cleaned_data["file"]:
            if self["no_photo"].data:
                raise ValidationError("Either choose a photo or remove the photo, not both.")
            self._show_photo(photos.store(file))

    def _show_photo(self, digest: str) -> None:
        self.cleaned_data["photo_id"] = digest
        self.put("photo_id", digest)
        self.put("no_photo", "")

    def quoted(self, name: str) -> str:
        return "another photo" if name == "photo_id" else super().quoted(name)
