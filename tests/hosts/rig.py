import json
import os
import runpy
import time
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


def claim_by_webhook(deployment, port, person, slug):
    message = {
        "message_id": 1,
        "date": int(time.time()),
        "chat": {"id": person, "type": "private"},
        "from": {"id": person, "is_bot": False, "first_name": "Ann"},
        "text": f"/claim {slug}",
    }
    update = json.dumps({"update_id": person, "message": message})
    secret = {"X-Telegram-Bot-Api-Secret-Token": deployment.webhook_secret}
    return ask(port, "/telegram/webhook/", update, secret)[0]
