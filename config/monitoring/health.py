from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse

from bot.inbox.intake import shared_intake
from bot.models import SeenUpdate


def healthz(request: HttpRequest) -> HttpResponse:
    try:
        # A real table, so that a database that has not been migrated is not healthy.
        SeenUpdate.objects.exists()
    except DatabaseError:
        return HttpResponse("The database does not answer.\n", "text/plain", 503)
    if shared_intake().is_stuck:
        return HttpResponse("Intake is stuck.\n", "text/plain", 503)
    return HttpResponse("ok\n", "text/plain")
