"""Built into every template, in place of Django's own tag of this name."""

import secrets

from django.template import Context, Library
from django.template.defaulttags import CsrfTokenNode
from django.utils.html import format_html
from django.utils.safestring import SafeString

TOKEN_FIELD = "_once"

register = Library()


@register.simple_tag(takes_context=True)
def csrf_token(context: Context) -> SafeString:
    """No form can do without this tag, so none can miss the token that `once` asks for.

    The CSRF token itself would not do: a script sends the same one with request after request.
    """
    return format_html(
        '{}<input type="hidden" name="{}" value="{}">',
        CsrfTokenNode().render(context),
        TOKEN_FIELD,
        secrets.token_urlsafe(),
    )
