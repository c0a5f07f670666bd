"""The Bot API's envelope: how parameters come in and how refusals go out."""

from typing import Any

import msgspec
from aiohttp import web

Json = dict[str, Any]

# A form carries only text. These are the parameters whose text is JSON.
JSON_IN_FORMS = frozenset(
    {
        "allow_paid_broadcast",
        "allowed_updates",
        "cache_time",
        "caption_entities",
        "chat_id",
        "commands",
        "direct_messages_topic_id",
        "drop_pending_updates",
        "entities",
        "limit",
        "link_preview_options",
        "max_connections",
        "media",
        "message_id",
        "message_thread_id",
        "offset",
        "ok",
        "prices",
        "reply_markup",
        "reply_parameters",
        "scope",
        "show_alert",
        "timeout",
        "user_id",
    }
)


class Attached(str):
    """`attach://NAME`, with the file that was uploaded under that name."""

    content: bytes
    file_name: str


class Refusal(Exception):
    """An error reply of the Bot API."""

    def __init__(self, code: int, description: str, **parameters: int) -> None:
        super().__init__(description)
        self.code = code
        self.description = description
        self.parameters = parameters

    def response(self) -> web.Response:
        body: Json = {"ok": False, "error_code": self.code, "description": self.description}
        if self.parameters:
            body["parameters"] = self.parameters
        response = web.json_response(body, status=self.code)
        if "retry_after" in self.parameters:
            response.headers["Retry-After"] = str(self.parameters["retry_after"])
        return response


def bad_request(reason: str, **parameters: int) -> Refusal:
    return Refusal(400, f"Bad Request: {reason}", **parameters)


def too_many_requests(seconds: int) -> Refusal:
    return Refusal(429, f"Too Many Requests: retry after {seconds}", retry_after=seconds)


async def read_params(request: web.Request) -> Json:
    """Collect a call's parameters from its query string and its JSON or form body."""
    try:
        fields: Json = {**request.query, **await request.post()}
        files = {
            name: _attached(name, fields.pop(name))
            for name in list(fields)
            if isinstance(fields[name], web.FileField)
        }
        for name in fields.keys() & JSON_IN_FORMS:
            if not fields[name].startswith("@"):
                fields[name] = msgspec.json.decode(fields[name])
        if request.content_type == "application/json" and (body := await request.read()):
            fields |= msgspec.json.decode(body, type=dict)
    # A sender that is killed can leave half a body.
    except (msgspec.DecodeError, ValueError, ConnectionError) as error:
        raise bad_request(f"can't parse parameters: {error}") from None
    return _with_files(fields, files) if files else fields


def _attached(name: str, upload: web.FileField) -> Attached:
    attached = Attached(f"attach://{name}")
    attached.file_name = upload.filename
    with upload.file as file:
        attached.content = file.read()
    return attached


def _with_files(fields: Json, files: dict[str, Attached]) -> Json:
    """A file is the parameter of its own name, or of the one that refers to it."""
    is_media = isinstance(fields.get("media"), dict)
    plain = "document" if "document" in fields | files else "photo"
    holder, name = (fields["media"], "media") if is_media else (fields, plain)
    wanted = holder.get(name, f"attach://{name}")
    for file in files.values():
        if file == wanted:
            holder[name] = file
    return fields
