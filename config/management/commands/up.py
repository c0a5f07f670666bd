import os
import secrets
import subprocess
import sys
import threading
from argparse import SUPPRESS, ArgumentParser
from typing import Any
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.db import connection
from django.utils import timezone

from bot import identity, registration
from config.deployment import agreement, background, readiness
from config.deployment.running import (
    end_if_database_changes,
    end_with_parent,
    require_ready_database,
)
from config.environment import LOOPBACK_HOSTS
from config.management.commands.poll import add_take_over_argument, poll, prepare_polling
from config.management.commands.serve import add_address_arguments, require_free_port
from config.rehearsal import playground
from pools.draws.progress import page_url
from pools.kit import commands, jobs
from pools.kit.commands import on_shutdown
from pools.models import Pool


class Command(commands.Command):
    help = "Run everything on one machine. With no token, against the sandbox."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_address_arguments(parser)
        add_take_over_argument(parser)
        parser.add_argument("--sandbox-url", help=SUPPRESS)

    def handle(self, *, host: str, port: int, **options: Any) -> None:
        require_free_port(host, port)
        if options["child"]:
            end_with_parent()
        on_shutdown(jobs.stopping.set)
        reachable = {"0.0.0.0": "127.0.0.1", "::": "[::1]", "::1": "[::1]"}.get(host, host)
        self.local_url = f"http://{reachable}:{port}"
        # Without a PUBLIC_URL, the links that the bot gives to operators name this port.
        settings.PORT = str(port)
        self.address = [f"--host={host}", f"--port={port}", "--child"]
        # A shell that has the printed `export` line has the sandbox's token, not a bot's.
        if options["sandbox_url"] or (settings.TELEGRAM_BOT_TOKEN and not playground.entered()):
            self._run(options["take_over"], options["sandbox_url"])
        elif reachable in LOOPBACK_HOSTS:
            self._run_against_sandbox(port)
        else:
            raise CommandError(
                "Set TELEGRAM_BOT_TOKEN. For the sandbox, which calls only 127.0.0.1, drop --host."
            )

    def _run_against_sandbox(self, port: int) -> None:
        """Run `up` again with the sandbox's address and token: nothing else tells it apart."""
        try:
            require_free_port("127.0.0.1", chat_port := port + 1)
        except CommandError:
            chat_port = 0
        with playground.running(chat_port, self.local_url) as sandbox:
            environment = playground.environment()
            child = _start("up", *self.address, f"--sandbox-url={sandbox.url}", **environment)
            _wait_for_either(child)
            child.terminate()
            if child.wait() > 0:
                sys.exit(child.returncode)

    def _run(self, take_over: bool, sandbox_url: str | None) -> None:
        call_command("migrate", verbosity=0)
        if sandbox_url:
            # In the sandbox, a few outdated invoices are better than a refusal to start.
            agreement.rotate()
        if readiness.is_backup():
            self.stdout.write("The database is a restored backup. Making it safe to start.")
            call_command("afterrestore", stdout=self.stdout)
        require_ready_database()
        if not settings.PUBLIC_URL:
            prepare_polling(take_over)
        elif not take_over:
            registration.refuse_foreign_webhook(registration.webhook_url())
        if sandbox_url and not Pool.objects.exists():
            playground.create_demos()

        server = _start("serve", *self.address)
        threads: list[threading.Thread] = []
        try:
            if self._comes_up(server):
                if settings.PUBLIC_URL:
                    registration.register_webhook()
                else:
                    threads.append(threading.Thread(target=poll, args=[jobs.stopping]))
                    threads[0].start()
                end_if_database_changes()
                threads += background.start_threads()
                self._print_addresses(sandbox_url)
                connection.close()
                _wait_for_either(server)
            if not jobs.stopping.is_set():
                raise CommandError("The web server stopped.")
        finally:
            jobs.stopping.set()
            server.terminate()
            for thread in threads:
                thread.join()
            server.wait()
        self.stdout.write("Stopped.")

    def _comes_up(self, server: subprocess.Popen[bytes]) -> bool:
        direct = build_opener(ProxyHandler({}))
        direct.addheaders = [("Host", "localhost")]
        while server.poll() is None and not jobs.stopping.wait(0.1):
            try:
                direct.open(f"{self.local_url}/healthz", timeout=5).close()
                return True
            except HTTPError as answer:
                # A database that is away may return, but nothing will empty a full disk.
                if "disk" in (cause := answer.read().decode().strip()):
                    raise CommandError(cause) from None
            except OSError:
                continue
        return False

    def _print_addresses(self, sandbox_url: str | None) -> None:
        how = "by webhook" if settings.PUBLIC_URL else "by polling"
        lines = ["", "Dibs is up. Ctrl-C stops it.", ""]
        if sandbox_url:
            lines.append(f"  Chat   {sandbox_url}/  (the sandbox: no token is set)")
        else:
            lines.append(f"  Bot    https://t.me/{identity.profile().username}  ({how})")
        lines.append(f"  Admin  {settings.PUBLIC_URL or self.local_url}/admin/")
        if settings.DIBS_OWNER:
            lines.append("  Login  Send the bot /login, from the account that DIBS_OWNER names")
        elif not User.objects.exists():
            password = secrets.token_urlsafe(12)
            User.objects.create_superuser("admin", password=password)
            lines += ["  Login  admin", f"  Password  {password}  (shown only this once)"]
        if sandbox_url:
            for pool in Pool.objects.unclosed().filter(slug=playground.DEMO_GIVEAWAY, is_draw=True):
                lines += ["", f"To see a giveaway, send /claim {pool.slug} as a few people. Then"]
                lines.append(f"press “Close and draw now” in the admin, and watch {page_url(pool)}")
            for pool in Pool.objects.coming(timezone.now()).filter(slug=playground.DEMO_EVENT):
                lines += [
                    "",
                    f"To see an event, send /claim {pool.slug}, and move it in the admin.",
                ]
            lines += ["", "For other commands to reach the sandbox:"]
            lines.append(f"  {playground.export_line()}")
        self.stdout.write("\n".join(lines) + "\n\n")
        self.stdout.flush()


def _start(*arguments: str, **environment: str) -> subprocess.Popen[bytes]:
    # With -P, a folder named `config` in the current folder cannot stand in for this package.
    command = [sys.executable, "-P", "-m", "config", *arguments]
    path = os.pathsep.join(filter(None, [str(settings.BASE_DIR), os.environ.get("PYTHONPATH")]))
    # In a process group of its own, so that Ctrl-C reaches it once, through this process.
    return subprocess.Popen(
        command, env={**os.environ, **environment, "PYTHONPATH": path}, process_group=0
    )


def _wait_for_either(child: subprocess.Popen[bytes]) -> None:
    while child.poll() is None and not jobs.stopping.wait(0.2):
        pass
