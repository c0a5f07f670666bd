"""Settings under which each query adds a byte to the file that QUERY_COUNT names."""

import os

from django.db.backends.signals import connection_created

from config.settings import *  # noqa: F403

_file = os.open(os.environ["QUERY_COUNT"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)


def _count(execute, *query):
    os.write(_file, b".")
    return execute(*query)


def _watch(connection, **signal):
    if _count not in connection.execute_wrappers:
        connection.execute_wrappers.append(_count)


connection_created.connect(_watch)
