"""The one shape of an error: `{"error": {"code", "message", "fields"}}`."""

import logging
from collections.abc import Iterator, Mapping
from http import HTTPStatus
from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, SuspiciousOperation, ValidationError
from rest_framework import exceptions
from rest_framework.response import Response
from rest_framework.serializers import as_serializer_error
from rest_framework.settings import api_settings

from pools.errors import Refused
from pools.events.changing import Unconfirmed
from pools.kit.errors import describe_outage, is_transient

logger = logging.getLogger(__name__)

# Enough to show what is wrong, and no large request makes a larger answer.
MAX_FIELDS = 20
MAX_NAME_LENGTH = 100
# Errors that the request itself causes, so that a repeat of it deserves the same answer.
FINAL = (exceptions.APIException, ValidationError, Refused)


class Problem(exceptions.APIException):
    def __init__(self, status: HTTPStatus, code: str, message: str) -> None:
        super().__init__(message, code)
        self.status_code = status.value


def answer_to(error: Exception) -> Response:
    match error:
        case exceptions.ValidationError() | ValidationError():
            return _invalid(as_serializer_error(error))
        case exceptions.APIException():
            answer = _answer(error.status_code, str(error.get_codes()), str(error.detail))
            if challenge := getattr(error, "auth_header", None):
                answer["WWW-Authenticate"] = challenge
            if wait := getattr(error, "wait", None):
                answer["Retry-After"] = wait
            return answer
        case Unconfirmed():
            message = f'{error} To go ahead, add "tell_holders": true.'
            return _answer(HTTPStatus.CONFLICT, "unconfirmed", message)
        case Refused():
            return _answer(HTTPStatus.CONFLICT, "refused", str(error))
        case RequestDataTooBig():
            message = f"The body is over {settings.DATA_UPLOAD_MAX_MEMORY_SIZE:,} bytes."
            return _answer(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "too_large", message)
        case SuspiciousOperation():
            return _answer(HTTPStatus.BAD_REQUEST, "parse_error", str(error))
        case _ if is_transient(error):
            logger.warning("The database did not serve an API request: %s", error)
            message = f"{describe_outage(error)} Repeat the request."
            answer = _answer(HTTPStatus.SERVICE_UNAVAILABLE, "unavailable", message)
            answer["Retry-After"] = 1
            return answer
    logger.error("An API request failed.", exc_info=error)
    message = "Dibs failed. Its log has the cause."
    return _answer(HTTPStatus.INTERNAL_SERVER_ERROR, "server_error", message)


def _invalid(detail: Mapping[str, Any]) -> Response:
    found = [pair for name, each in detail.items() for pair in _flatten(name, each)]
    fields = {name[:MAX_NAME_LENGTH]: reasons for name, reasons in found[:MAX_FIELDS]}
    sentences = fields.pop(api_settings.NON_FIELD_ERRORS_KEY, [])
    sentences += [f"{name}: {' '.join(reasons)}" for name, reasons in fields.items()]
    if len(found) > MAX_FIELDS:
        sentences.append(f"And {len(found) - MAX_FIELDS:,} more.")
    return _answer(HTTPStatus.BAD_REQUEST, "invalid", " ".join(sentences), fields)


def _flatten(name: str, detail: Any) -> Iterator[tuple[str, list[str]]]:
    if isinstance(detail, Mapping):
        for position, each in detail.items():
            yield from _flatten(f"{name}[{position}]", each)
    else:
        yield name, [str(reason) for reason in detail]


def _answer(
    status: int, code: str, message: str, fields: Mapping[str, list[str]] | None = None
) -> Response:
    error = {"code": code, "message": message, "fields": fields or {}}
    return Response({"error": error}, status=int(status))
