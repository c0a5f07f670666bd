"""Running a write in one transaction, and answering its repeats as it was answered."""

import hashlib
import json
import re
from collections.abc import Callable
from datetime import timedelta
from functools import wraps
from http import HTTPStatus
from typing import Any

from django.db import transaction
from django.utils import timezone
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from pools.api.errors import FINAL, Problem, answer_to
from pools.models import StoredAnswer
from pools.pruning import delete_in_chunks

Handler = Callable[..., Response]

# Long enough for a client that went down on Friday evening to retry on Monday.
KEEP = timedelta(hours=72)
HEADER = "Idempotency-Key"
KEY_PATTERN = r"^[ -~]{1,255}$"
PARAMETER = OpenApiParameter(
    HEADER,
    location=OpenApiParameter.HEADER,
    pattern=KEY_PATTERN,
    description="Your own name for this write. For 72 hours, a repeat gets the first answer.",
)


def write(handler: Handler) -> Handler:
    @extend_schema(parameters=[PARAMETER])
    @wraps(handler)
    def answer(view: Any, request: Request, **route: Any) -> Response:
        # This reads the body, which a slow client must not drag out inside a transaction.
        fingerprint = _fingerprint(request)
        key = request.headers.get(HEADER)
        if key is not None and not re.fullmatch(KEY_PATTERN, key):
            raise ValidationError({HEADER: ["Use 1 to 255 printable ASCII characters."]})

        def attempt() -> Response:
            try:
                with transaction.atomic():
                    return handler(view, request, **route)
            except FINAL as error:
                return answer_to(error)

        if key is None:
            return attempt()
        with transaction.atomic():
            # A concurrent repeat waits here, on the unique index, until the first has ended.
            stored, first = StoredAnswer.objects.get_or_create(
                api_key=view.key, idempotency_key=key, defaults={"fingerprint": fingerprint}
            )
            if not first:
                return _replay(stored, fingerprint)
            response = attempt()
            stored.status, stored.body = response.status_code, json.dumps(response.data)
            stored.save(update_fields=["status", "body"])
            return response

    return answer


def prune() -> int:
    return delete_in_chunks(StoredAnswer.objects.filter(created_at__lt=timezone.now() - KEEP))


def _fingerprint(request: Request) -> str:
    """Spacing, the order of fields and the case of a slug make no difference."""
    meaning = [request.method, request.path.lower(), dict(request.data)]
    return hashlib.sha256(json.dumps(meaning, sort_keys=True).encode()).hexdigest()


def _replay(stored: StoredAnswer, fingerprint: str) -> Response:
    if stored.fingerprint != fingerprint:
        message = f"This {HEADER} was first used with another body or route. Use a new one."
        raise Problem(HTTPStatus.UNPROCESSABLE_ENTITY, "key_reused", message)
    return Response(json.loads(stored.body), stored.status, headers={"Idempotent-Replayed": "true"})
