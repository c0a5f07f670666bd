"""/login: a link into the admin that works once, for a few minutes.

Its key is signed as the message leaves, and is stored nowhere. Other operators can read the send
queue, and must not find a way into this login there.
"""

import secrets
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac

from bot.models import Attempt, Message
from bot.operators import access, linking
from bot.operators import texts as words
from bot.operators.models import OperatorLink
from bot.outbox.kinds import Handler
from bot.turns import Response, Turn

LASTS = timedelta(minutes=5)


def ask(turn: Turn, user: User) -> Response:
    link = OperatorLink.objects.filter(user=user, may_log_in=True)
    if not link.update(login_nonce=(nonce := secrets.token_hex(16)), login_asked_at=timezone.now()):
        return turn.say("login: not allowed", words.LOGIN_NOT_ALLOWED)
    lines = [turn.voice.line(words.LOGIN, duration=LASTS)]
    lines += [] if settings.PUBLIC_URL else [turn.voice.line(words.NO_ADDRESS)]
    params = turn.voice.join(lines).params() | {"link_preview_options": {"is_disabled": True}}
    message = Message(chat_id=turn.request.user.id, kind=Message.Kind.LOGIN, params=params)
    message.params["login"] = [user.pk, nonce]
    return Response("login: link", [message])


class LoginHandler(Handler):
    def objections(self, messages: Sequence[Message]) -> dict[int, str]:
        stale = [each for each in messages if not _open_link(*each.params.get("login", (0, "")))]
        return {each.pk: "The link has run out, or a newer one has replaced it." for each in stale}

    def call_params(self, attempt: Attempt, content: dict[str, Any]) -> dict[str, Any]:
        params = super().call_params(attempt, content)
        user_id, nonce = params.pop("login")
        url = f"{access.admin_url('enter')}?key={_key_of(user_id, nonce)}"
        return params | {"text": f"{params['text']}\n\n{url}"}


def link_opened_by(key: str) -> OperatorLink | None:
    """Looking does not use the key up, so a preview of the link does no harm."""
    user_id = key.partition("-")[0]
    if not (user_id.isascii() and user_id.isdecimal() and len(user_id) < 10):
        return None
    nonce = (
        OperatorLink.objects.filter(user=int(user_id)).values_list("login_nonce", flat=True).first()
    )
    is_signed = nonce and constant_time_compare(key, _key_of(int(user_id), nonce))
    return _open_link(int(user_id), nonce) if nonce and is_signed else None


def use_up(link: OperatorLink) -> bool:
    """Of two requests with the same key, the row count lets one in."""
    unused = OperatorLink.objects.filter(pk=link.pk, login_nonce=link.login_nonce)
    return bool(unused.update(login_nonce=""))


def _open_link(user_id: int, nonce: str) -> OperatorLink | None:
    fresh = OperatorLink.objects.filter(may_log_in=True, login_asked_at__gt=timezone.now() - LASTS)
    link = fresh.filter(user=user_id, login_nonce=nonce).first()
    return link if link and linking.is_current(link) and access.may(link.user, "login") else None


def _key_of(user_id: int, nonce: str) -> str:
    signature = salted_hmac("login from Telegram", f"{user_id}:{nonce}", algorithm="sha256")
    return f"{user_id}-{signature.hexdigest()}"
