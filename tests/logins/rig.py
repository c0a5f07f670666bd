"""An operator's phone, written from RFC 6238, so that it owes nothing to django-otp."""

import hmac
import re
import time
from base64 import b32decode

from django.test import Client

from tests.config.accounts import PASSWORD

SET_UP, STEP = "/admin/second-factor/set-up/", "/admin/login/code/"


class Phone:
    def __init__(self, key):
        self.key = b32decode(key.replace(" ", ""))
        self.backup_codes = []

    @classmethod
    def reading(cls, page):
        return cls(re.search(r'id="key">([^<]+)', page.text)[1])

    def code(self, seconds_ahead=0):
        step = int(time.time() + seconds_ahead) // 30
        digest = hmac.digest(self.key, step.to_bytes(8), "sha1")
        start = digest[-1] & 15
        return f"{(int.from_bytes(digest[start : start + 4]) & 0x7FFFFFFF) % 10**6:06}"

    def wrong_code(self):
        near = {self.code(seconds) for seconds in (-60, -30, 0, 30, 60)}
        return next(code for digit in "123456" if (code := digit * 6) not in near)


def by_password(name="ann", password=PASSWORD):
    client = Client()
    form = {"username": name, "password": password}
    assert client.post("/admin/login/", form).status_code == 302
    return client


def codes_on(page):
    return re.search(r'id="codes">([^<]+)', page.text)[1].split()


def enrol(client, path=SET_UP):
    phone = Phone.reading(client.get(path))
    page = client.post(path, {"code": phone.code(), "password": PASSWORD}, follow=True)
    phone.backup_codes = codes_on(page)
    return phone


def is_in(client):
    return client.get("/admin/second-factor/").status_code == 200


def by_code(code, name="ann"):
    client = by_password(name)
    client.post(STEP, {"code": code})
    return client
