"""The files that the bot and people have sent, each under the digest of its content."""

import hashlib
import mimetypes
import re
from pathlib import Path

from bot.sandbox.wire import Attached, Json, bad_request

DOCUMENT_ID = "document-"
# The most that getFile serves.
MAX_DOWNLOAD_BYTES = 20 * 1024 * 1024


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
        return self.add(given.content, given.file_name)

    def add(self, content: bytes, file_name: str, mime_type: str | None = None) -> Json:
        if not content:
            raise bad_request("file must be non-empty")
        name = self.keep(content)
        return {
            "file_id": DOCUMENT_ID + name,
            "file_unique_id": name,
            "file_name": file_name,
            "mime_type": mime_type
            or mimetypes.guess_type(file_name)[0]
            or "application/octet-stream",
            "file_size": len(content),
        }

    def file(self, file_id: str) -> Json:
        """The result of getFile."""
        name = file_id.removeprefix(DOCUMENT_ID)
        content = self.content(name) if re.fullmatch("[0-9a-f]{32}", name) else None
        if content is None:
            raise bad_request("invalid file_id")
        if len(content) > MAX_DOWNLOAD_BYTES:
            raise bad_request("file is too big")
        return {
            "file_id": file_id,
            "file_unique_id": name,
            "file_size": len(content),
            "file_path": f"documents/{name}",
        }
