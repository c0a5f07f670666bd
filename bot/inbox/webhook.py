import hmac
import json

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.views.decorators.csrf import csrf_exempt

from bot.inbox.intake import NotStored, shared_intake
from bot.inbox.waiting import answer_of
from bot.telegram.updates import NotAnUpdate, parse_update

# Twice the largest update that Telegram can queue.
MAX_BYTES = 1024 * 1024


@csrf_exempt
def webhook(request: HttpRequest) -> HttpResponse:
    """A 200 means that the update is committed. Its body answers a press or a checkout."""
    if request.method != "POST":
        return HttpResponseNotAllowed(["POST"])
    secret = request.META.get("HTTP_X_TELEGRAM_BOT_API_SECRET_TOKEN", "")
    if not hmac.compare_digest(secret.encode(), settings.TELEGRAM_WEBHOOK_SECRET.encode()):
        return _refuse(403, "The secret token is wrong.")
    body = request.read(MAX_BYTES + 1)
    if len(body) > MAX_BYTES:
        return _refuse(413, "An update is at most 1 MiB.")
    try:
        answer = answer_of(shared_intake().submit(parse_update(body)))
    except NotAnUpdate as error:
        return _refuse(400, f"Not an update: {error}.")
    except (NotStored, TimeoutError):
        return _refuse(503, "The update could not be stored. Deliver it again.")
    return HttpResponse(json.dumps(answer) if answer else "{}", "application/json")


def _refuse(status: int, why: str) -> HttpResponse:
    return HttpResponse(f"{why}\n", "text/plain", status)
