"""Telling errors apart: a refusal, trouble that will pass, and a fault that will not."""

import errno
import sqlite3

from django.db import InterfaceError, OperationalError

# PostgreSQL's codes. The first is the class of all statements and values that are too large.
PROGRAM_LIMIT_EXCEEDED = "54"
LOCK_NOT_AVAILABLE = "55P03"
DISK_FULL = "53100"
# libpq refuses such a statement itself, so the error has no code.
TOO_MANY_PARAMETERS = "number of parameters must be between"


class Refused(Exception):
    """A change was not made. The message tells an operator why."""


def is_transient(error: BaseException) -> bool:
    """Whether the error is about the database's state, so that the same work may succeed later.

    A deadlock, a lock timeout and a lost connection are. The drivers raise the same class for a
    statement that is too large, which would fail in the same way for ever.
    """
    return (
        isinstance(error, OperationalError | InterfaceError)
        and _sqlite_code(error) != sqlite3.SQLITE_ERROR
        and not _sqlstate(error).startswith(PROGRAM_LIMIT_EXCEEDED)
        and TOO_MANY_PARAMETERS not in str(error)
    )


def is_lock_timeout(error: BaseException) -> bool:
    return _sqlstate(error) == LOCK_NOT_AVAILABLE


def is_disk_full(error: BaseException) -> bool:
    return (
        _sqlite_code(error) == sqlite3.SQLITE_FULL
        or _sqlstate(error) == DISK_FULL
        or getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
    )


def describe_outage(error: BaseException) -> str:
    """What to tell someone whose request met a transient error."""
    return (
        "The database's disk is full." if is_disk_full(error) else "The database is busy or away."
    )


def _sqlstate(error: BaseException) -> str:
    return getattr(error.__cause__, "sqlstate", None) or ""


def _sqlite_code(error: BaseException) -> int:
    # The higher bits only add detail to the code.
    return getattr(error.__cause__, "sqlite_errorcode", 0) & 0xFF
