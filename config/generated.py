"""Secrets that Dibs makes for itself when the operator sets none."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured


def private_folder(folder: Path) -> Path:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(f"DIBS_DATA_DIR: cannot use {folder}: {error}") from None
    return folder


def generated_secret(folder: Path, name: str) -> str:
    path = private_folder(folder) / name
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft:
            draft.write(secrets.token_urlsafe(48))
            draft.flush()
            os.fsync(draft.fileno())
            # Processes that start together race here. A link never replaces, so one of them
            # wins and all read the winner's secret.
            with suppress(FileExistsError):
                os.link(draft.name, path)
    return path.read_text().strip()
