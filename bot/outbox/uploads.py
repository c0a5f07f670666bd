"""A photo goes to Telegram once for each bot. Every later call names it by its `file_id`."""

from collections.abc import Sequence
from typing import Any

from bot.models import Attempt, Message
from bot.posts.models import Upload
from bot.telegram.files import File
from bot.telegram.outcomes import Outcome, Verdict
from pools.kit.bots import bot_id
from pools.posts.models import Photo

# How Telegram words it that it does not know a `file_id`, or no longer.
_BAD_ID = ("file identifier", "file_id", "file_reference", "file reference", "MEDIA_EMPTY")


class Turns:
    """For one round of a sender, under the pace's lock: one call uploads, and the others wait."""

    def __init__(self) -> None:
        self.waiting: set[int] = set()
        # By photo, the message that uploads it, or None if Telegram has it.
        self._uploaders: dict[str, int | None] = {}

    def without_waiting(self, messages: Sequence[Message]) -> list[Message]:
        for message in messages:
            if photo := message.sends_photo:
                if photo not in self._uploaders:
                    self._uploaders[photo] = _uploader(photo, message)
                if self._uploaders[photo] not in (None, message.pk):
                    self.waiting.add(message.pk)
        return [message for message in messages if message.pk not in self.waiting]


def _uploader(photo: str, next_in_line: Message) -> int | None:
    # In this order: an upload that ends between the two reads is then seen by one of them.
    sending = Message.objects.filter(state=Message.State.SENDING, priority=Message.Priority.POST)
    under_way = [message.pk for message in sending if message.sends_photo == photo]
    return None if _file_id(photo) else [*under_way, next_in_line.pk][0]


def _file_id(photo: str) -> str:
    known = Upload.objects.filter(photo=photo, bot_id=bot_id())
    return known.values_list("file_id", flat=True).first() or ""


def call_params(attempt: Attempt) -> dict[str, Any]:
    """A post with a photo is stored like any text, and becomes a caption here."""
    message = attempt.message
    params = {"chat_id": message.chat_id, **message.params}
    del params["photo"]
    params.pop("photo_before", None)
    caption = {"caption": params.pop("text"), "caption_entities": params.pop("entities", [])}
    if not (digest := message.sends_photo):
        return params | caption
    attempt.file_id = _file_id(digest)
    file = {} if attempt.file_id else {"photo": _file(digest)}
    if message.kind == Message.Kind.POST:
        return params | caption | {"photo": attempt.file_id} | file
    media = {"type": "photo", "media": attempt.file_id or "attach://photo"}
    return params | {"media": media | caption} | file


def _file(digest: str) -> File:
    return File("photo.jpg", bytes(Photo.objects.get(pk=digest).content))


def id_was_rejected(attempt: Attempt, outcome: Outcome) -> bool:
    return bool(attempt.file_id) and outcome.verdict is Verdict.REFUSED and outcome.says(*_BAD_ID)


def learn_from(attempt: Attempt, outcome: Outcome) -> None:
    """In the transaction that settles the message, so that those that wait find the id."""
    photo = attempt.message.sends_photo
    if id_was_rejected(attempt, outcome):
        Upload.objects.filter(photo=photo, file_id=attempt.file_id).delete()
    elif not attempt.file_id and isinstance(outcome.result, dict) and outcome.result.get("photo"):
        largest = outcome.result["photo"][-1]
        upload = Upload(photo_id=photo, bot_id=bot_id(), file_id=largest["file_id"])
        Upload.objects.bulk_create([upload], ignore_conflicts=True)
