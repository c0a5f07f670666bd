from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from pools.kit import commands
from pools.webhooks import endpoints
from pools.webhooks.models import Endpoint

VERBS = ("test", "pause", "resume", "retry", "rotate", "remove")


class Command(commands.Command):
    help = "List the outgoing webhooks, or act on one."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("verb", nargs="?", choices=VERBS, help="retry replays what has failed")
        parser.add_argument("id", nargs="?", type=int, help="the endpoint's number in the list")

    def handle(self, *, verb: str | None, id: int | None, **options: Any) -> None:
        present = Endpoint.objects.present().order_by("pk")
        if not verb:
            self.stdout.write("\n".join(map(_line, present)) or "There is no endpoint.")
        elif id and (endpoint := present.filter(pk=id).first()):
            self.stdout.write(_act(verb, endpoint))
        else:
            raise CommandError("Give the number of an endpoint, as `dibs endpoints` lists it.")


def _line(endpoint: Endpoint) -> str:
    waiting, failed = endpoints.waiting_for(endpoint), endpoints.failed_of(endpoint).count()
    figures = f"{endpoint.state}, {waiting:,} waiting, {failed:,} failed"
    return f"{endpoint.pk}  {endpoint}: {figures}. {endpoint.error}".strip()


def _act(verb: str, endpoint: Endpoint) -> str:
    match verb:
        case "test":
            return f"A worker will send the test, as delivery {endpoints.send_test(endpoint).pk}."
        case "pause":
            return _line(endpoints.pause(endpoint))
        case "resume":
            return _line(endpoints.resume(endpoint))
        case "retry":
            return f"Queued again: {endpoints.retry(endpoint):,}."
        case "rotate":
            note = f"The old secret also signs for {endpoints.OVERLAP_HOURS} hours. The new one:"
            return f"{note}\n{endpoints.rotate(endpoint).secret}"
    return f"{endpoints.remove(endpoint)} is removed."
