"""A photo goes to Telegram once for each bot. Every later call names it by its `file_id`."""

from collections.abc import Sequence
from typing import Any

from bot.models import Attempt, Message
from bot.outbox.attachments import as_caption
from bot.outbox.kinds import Handler
from bot.posts.models import Upload
from bot.telegram.files import File
from bot.telegram.outcomes import Outcome, Verdict
from pools.kit.bots import bot_id
from pools.posts.models import Photo

# The words in which Telegram says that it does not know a `file_id`, or no longer does.
_BAD_ID = ("file identifier", "file_id", "file_reference", "file reference", "MEDIA_EMPTY")


class PostHandler(Handler):
    def postponed(self, messages: Sequence[Message], taken: Sequence[Message]) -> set[int]:
        """One call uploads a photo, and the others that need it wait for its id."""
        waiting: set[int] = set()
        for photo in {message.sends_photo for message in messages} - {""}:
            if _file_id(photo):
                continue
            # The id is read again below, so an upload that ends in between is seen by one read.
            in_flight = Message.objects.filter(state=Message.State.SENDING)
            sending = list(in_flight.prefetch_related("broadcast"))
            if not _file_id(photo):
                in_order = [*sending, *taken, *messages]
                _, *later = dict.fromkeys(each.pk for each in in_order if each.sends_photo == photo)
                waiting.update(later)
        return waiting

    def call_params(self, attempt: Attempt, content: dict[str, Any]) -> dict[str, Any]:
        """A post with a photo is stored like any text, and becomes a caption here."""
        params = super().call_params(attempt, content)
        if "photo" not in params:
            return params
        del params["photo"]
        params.pop("photo_before", None)
        params = as_caption(params)
        if not (digest := attempt.message.sends_photo):
            return params
        attempt.file_id = _file_id(digest)
        file = {} if attempt.file_id else {"photo": _file(digest)}
        if attempt.message.kind != Message.Kind.EDIT:
            return params | {"photo": attempt.file_id} | file
        media = {"type": "photo", "media": attempt.file_id or "attach://photo"}
        caption = {name: params.pop(name) for name in ("caption", "caption_entities")}
        return params | {"media": media | caption} | file

    def needs_outcome(self, attempt: Attempt) -> bool:
        return bool(attempt.message.sends_photo) and not attempt.file_id

    def note_outcome(self, attempt: Attempt, outcome: Outcome) -> None:
        photo = attempt.message.sends_photo
        sizes = outcome.result.get("photo") if isinstance(outcome.result, dict) else None
        if outcome.verdict is Verdict.REFUSED and _has_bad_id(attempt, outcome):
            Upload.objects.filter(photo=photo, file_id=attempt.file_id).delete()
        elif photo and sizes and not attempt.file_id:
            upload = Upload(photo_id=photo, bot_id=bot_id(), file_id=sizes[-1]["file_id"])
            Upload.objects.bulk_create([upload], ignore_conflicts=True)

    def can_retry(self, attempt: Attempt, refusal: Outcome) -> bool:
        return _has_bad_id(attempt, refusal)


def _has_bad_id(attempt: Attempt, refusal: Outcome) -> bool:
    return bool(attempt.file_id) and refusal.says(*_BAD_ID)


def _file_id(photo: str) -> str:
    known = Upload.objects.filter(photo=photo, bot_id=bot_id())
    return known.values_list("file_id", flat=True).first() or ""


def _file(digest: str) -> File:
    return File("photo.jpg", bytes(Photo.objects.get(pk=digest).content))
