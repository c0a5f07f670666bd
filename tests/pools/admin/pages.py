"""Using the admin's pages as a browser would."""

from html.parser import HTMLParser

from pools.admin.display import page_of
from tests.config.accounts import read, told


class Fields(HTMLParser):
    """What a browser would send for the page's fields, left as they are."""

    def __init__(self, html):
        super().__init__()
        self.values, self._open = {}, None
        self.feed(html[html.index('id="content"') :])

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if "disabled" in given:
            return
        if tag in ("select", "textarea"):
            self._open = given["name"]
        elif tag == "option" and self._open and "selected" in given:
            self.values[self._open] = given["value"]
        elif tag == "input" and "name" in given:
            if given["type"] not in ("checkbox", "radio"):
                self.values[given["name"]] = given.get("value", "").replace("\n", "\r\n")
            elif "checked" in given:
                self.values[given["name"]] = given.get("value", "on")

    def handle_data(self, data):
        if self._open and self.lasttag == "textarea":
            self.values[self._open] = data.removeprefix("\n").replace("\n", "\r\n")

    def handle_endtag(self, tag):
        if tag in ("select", "textarea"):
            self._open = None


def fields(client, path):
    return Fields(read(client, path)).values


def submit(client, path, **typed):
    return client.post(path, {**fields(client, path), **typed})


def under(row, rest):
    return page_of(row).replace("change/", rest)


def operate(client, row, name, **values):
    """Returns what the operator was told."""
    return told(client.post(under(row, f"do/{name}/"), values))


def listed(client, model, **query):
    response = client.get(f"/admin/pools/{model}/", query)
    assert response.status_code == 200
    return list(response.context["cl"].result_list)


def download(client, pool, name):
    response = client.get(under(pool, f"export/{name}"))
    assert response.streaming
    return response.getvalue().decode()
