import os
import runpy
from contextlib import closing
from http.client import HTTPConnection
from unittest import mock

from django.conf import settings

from config.rehearsal.processes import LOOPBACK


def derived(**environment):
    """The settings of a process that starts with these variables."""
    with mock.patch.dict(os.environ, environment):
        return runpy.run_path(settings.BASE_DIR / "config/settings.py")


def adopt(fixture, names, **environment):
    """Give the running test those of them whose names contain one of `names`."""
    for name, value in derived(**environment).items():
        if name.isupper() and any(part in name for part in names):
            setattr(fixture, name, value)


def ask(port, path, body=None, headers=None, method=None):
    """The status and text. A body that is an iterator goes in chunks."""
    with closing(HTTPConnection(LOOPBACK, port, timeout=60)) as connection:
        connection.request(method or ("GET" if body is None else "POST"), path, body, headers or {})
        response = connection.getresponse()
        return response.status, response.read().decode()
