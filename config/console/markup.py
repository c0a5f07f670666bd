"""Reads a text for the editor in the browser, so that there is one parser of Telegram's HTML."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_POST

from bot.telegram.markup import MAX_TEXT, MarkupError, parse

# This is room for the longest message, with its tags and links.
MAX_SOURCE = 16 * MAX_TEXT


@require_POST
def read(request: HttpRequest) -> HttpResponse:
    if len(source := request.POST.get("text", "")) > MAX_SOURCE:
        return JsonResponse({"error": "The text is far too long for a message."})
    try:
        text = parse(source)
    except MarkupError as error:
        return JsonResponse({"error": str(error)})
    return JsonResponse({"text": text.text, "entities": text.entities})
