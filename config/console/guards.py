"""What stands between every page of the admin and whoever has logged in."""

import re
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.template.response import SimpleTemplateResponse

from config.console.limits import admit
from config.console.once import once
from pools.kit.admin import may_see_codes
from pools.masking import hide_links

View = Callable[..., HttpResponse]

# What is in a form is sent back and saved, so it must not be masked.
_FORM_FIELDS = re.compile(r"(<textarea.*?</textarea>|<input[^>]*>)", re.DOTALL)


def guarded(view: View) -> View:
    acting_once = once(view)

    @wraps(view)
    def page(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        response = admit(request, admin.site) or acting_once(request, *args, **kwargs)
        if not may_see_codes(request):
            if isinstance(response, SimpleTemplateResponse):
                response.add_post_render_callback(_hide_links)
            elif not response.streaming:
                _hide_links(response)
        return response

    return page


def _hide_links(response: HttpResponse) -> None:
    if response.get("Content-Type", "").startswith("text/html"):
        parts = _FORM_FIELDS.split(response.content.decode())
        parts[::2] = map(hide_links, parts[::2])
        response.content = "".join(parts)
