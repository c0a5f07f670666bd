from typing import Any

from django import forms
from django.contrib.auth import authenticate
from django.contrib.auth.models import User
from django.http import HttpRequest

AS_TYPED = {"autocomplete": "one-time-code", "autocapitalize": "none", "spellcheck": "false"}


class CodeForm(forms.Form):
    code = forms.CharField(
        max_length=40, widget=forms.TextInput(AS_TYPED | {"autofocus": True}), label="Code"
    )


class PasswordForm(forms.Form):
    """Somebody at an unattended screen must not be able to change the second factor."""

    password = forms.CharField(
        label="Your password",
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "current-password"}),
    )

    def __init__(self, request: HttpRequest, user: User, **options: Any) -> None:
        super().__init__(request.POST if request.method == "POST" else None, **options)
        self.request, self.user = request, user
        if not user.has_usable_password():
            # The owner logs in from Telegram, and need not have one.
            del self.fields["password"]

    def clean_password(self) -> None:
        # By way of the login's backends, so that a wrong one counts toward the lockout.
        password = self.cleaned_data["password"]
        if not authenticate(self.request, username=self.user.get_username(), password=password):
            raise forms.ValidationError("That is not your password.")


class EnrolmentForm(PasswordForm):
    code = forms.CharField(
        label="Code from the app",
        max_length=40,
        widget=forms.TextInput(AS_TYPED | {"inputmode": "numeric"}),
    )
    field_order = ["code", "password"]
