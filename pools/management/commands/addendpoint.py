from argparse import ArgumentParser
from typing import Any

from pools.kit import commands
from pools.lifecycle import find_pool
from pools.webhooks import addresses, endpoints


class Command(commands.Command):
    help = "Register an outgoing webhook, and print its secret as the last line."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("url", help="where to post each event")
        add("--name", default="", help="for lists and warnings (default: the host)")
        add("--type", action="append", default=[], help="such as claim.granted (default: all)")
        add("--pool", action="append", default=[], metavar="SLUG", help="(default: all)")
        add("--with-codes", action="store_true", help="a win carries its code")

    def handle(self, *, url: str, name: str, with_codes: bool, **options: Any) -> None:
        pools = [find_pool(slug) for slug in options["pool"]]
        addresses.vet(url := url.strip())
        endpoint = endpoints.add(
            url, pools, name=name.strip(), types=options["type"], with_codes=with_codes
        )
        note = f"Endpoint {endpoint.pk} gets the events from now on. Its secret:"
        self.stderr.write(note, style_func=str)
        self.stdout.write(endpoint.secret)
