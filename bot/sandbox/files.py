"""The files that the bot has uploaded, each under the digest of its content."""

import hashlib
import mimetypes
from pathlib import Path

from bot.sandbox.wire import Attached, Json, bad_request


class Files:
    def __init__(self) -> None:
        # Where they outlast the process. The world's own file is written too often to hold them.
        self.folder: Path | None = None
        self._contents: dict[str, bytes] = {}

    def content(self, name: str) -> bytes | None:
        if name not in self._contents and self.folder and (self.folder / name).is_file():
            self._contents[name] = (self.folder / name).read_bytes()
        return self._contents.get(name)

    def keep(self, content: bytes) -> str:
        """Store the file, and return the name by which `content` finds it."""
        name = hashlib.sha256(content).hexdigest()[:32]
        if name not in self._contents and self.folder:
            self.folder.mkdir(exist_ok=True)
            (self.folder / name).write_bytes(content)
        self._contents[name] = content
        return name


class Documents(Files):
    def describe(self, given: object) -> Json:
        """A message's `document`. The sandbox takes only an upload."""
        if not given:
            raise bad_request("there is no document in the request")
        if not isinstance(given, Attached):
            raise bad_request("wrong file identifier/HTTP URL specified")
        if not given.content:
            raise bad_request("file must be non-empty")
        name = self.keep(given.content)
        return {
            "file_id": f"document-{name}",
            "file_unique_id": name,
            "file_name": given.file_name,
            "mime_type": mimetypes.guess_type(given.file_name)[0] or "application/octet-stream",
            "file_size": len(given.content),
        }
