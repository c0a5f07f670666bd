"""The services of compose.yaml as plain processes, behind Caddy with the real Caddyfile."""

import re
import secrets
import ssl
import subprocess
import sys
from contextlib import suppress

import httpx
import pytest
import yaml
from django.conf import settings

from bot.sandbox import Error, Stall
from config.rehearsal.deployment import Deployment
from config.rehearsal.processes import LOOPBACK, Process, free_port
from tests.shipping.manual import follow
from tests.shipping.relay import relay_to
from tests.support.servers import require
from tests.support.waiting import wait_until

ROOT = settings.BASE_DIR
SERVICES = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]
OURS = [name for name, service in SERVICES.items() if "build" in service]
PROGRAMS = {"dibs": ["-m", "config"], "celery": ["-m", "celery"], "python": []}
VARIABLE = re.compile(r"\$\{(\w+):\?[^}]*\}")
CODE = "HUSH-CODE-1"
# Caddy stays on loopback, signs its own certificate and leaves the machine's trust store alone.
CADDY_OPTIONS = f"""
    default_bind {LOOPBACK}
    local_certs
    skip_install_trust
    auto_https disable_redirects
    ocsp_stapling off
"""


class Stack(Deployment):
    """Only addresses differ from compose.yaml: the containers' become loopback ports."""

    def __init__(self, folder, database_url, redis, telegram):
        super().__init__(folder)
        self.web_port = free_port()
        self.dotenv = {
            "DOMAIN": f"{LOOPBACK}:{free_port()}",
            "TELEGRAM_BOT_TOKEN": telegram.token,
            "POSTGRES_PASSWORD": secrets.token_hex(32),
            "SECRET_KEY": secrets.token_hex(32),
            "TELEGRAM_WEBHOOK_SECRET": secrets.token_hex(32),
        }
        self.url = f"https://{self.dotenv['DOMAIN']}"
        self.env |= self.dotenv | self.environment_of("web")
        self.env |= {
            "DATABASE_URL": database_url,
            "CELERY_BROKER_URL": redis.url,
            "TELEGRAM_API_URL": telegram.url,
            "DIBS_LOG_LEVEL": "DEBUG",
        }

    def environment_of(self, service):
        given = SERVICES[service]["environment"].items()
        return {name: VARIABLE.sub(lambda m: self.dotenv[m[1]], value) for name, value in given}

    def local(self, command):
        program, *rest = command
        moved = [a.replace("0.0.0.0", LOOPBACK).replace("8000", str(self.web_port)) for a in rest]
        return [sys.executable, *PROGRAMS[program], *moved]

    def service(self, name):
        return self._keep(self.local(SERVICES[name]["command"]), name)

    def is_healthy(self, name):
        command = self.local(SERVICES[name]["healthcheck"]["test"][1:])
        return subprocess.run(command, env=self.env, capture_output=True).returncode == 0

    def caddy(self, upstream_port):
        """Returns a client that trusts Caddy's own authority, and no other."""
        home = self.folder / "caddy"
        command = [require("caddy", "apt install caddy"), "run", "--config", ROOT / "Caddyfile"]
        env = {
            **self.environment_of("caddy"),
            **dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(home)),
            "UPSTREAM": f"{LOOPBACK}:{upstream_port}",
            "CADDY_OPTIONS": CADDY_OPTIONS,
        }
        process = self._keep(command, "caddy", env=env)
        process.wait_ready(lambda: "certificate obtained" in process.output)
        trust = ssl.create_default_context(cafile=home / "caddy/pki/authorities/local/root.crt")
        return httpx.Client(base_url=self.url, verify=trust, trust_env=False, timeout=30)

    def _keep(self, command, name, **options):
        self.processes.append(Process(command, **self._options(name) | options))
        return self.processes[-1]


def answers(client):
    with suppress(httpx.TransportError):
        return client.get("/healthz").status_code == 200


def check_the_admin(stack, client):
    stack.env["DJANGO_SUPERUSER_PASSWORD"] = password = secrets.token_hex()
    stack.run("createsuperuser", "--no-input", "--username=op", "--email=op@localhost", check=True)
    form = client.get("/admin/login/")
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', form.text)[1]
    login = {"username": "op", "password": password, "csrfmiddlewaretoken": token}

    def log_in(origin, **changes):
        return client.post("/admin/login/", data=login | changes, headers={"Origin": origin})

    assert log_in("https://other.example").status_code == 403
    assert log_in(stack.url, csrfmiddlewaretoken="").status_code == 403
    assert log_in(stack.url).status_code == 302
    assert {c.name: c.secure for c in client.cookies.jar} == {"csrftoken": True, "sessionid": True}
    home = client.get("/admin/")
    assert home.status_code == 200 and "keys" in home.text
    # Django sends this only if it knows that the request came over TLS.
    assert "max-age" in home.headers["Strict-Transport-Security"]
    files = re.findall(r'"(/static/[^"]+)"', home.text)
    assert {"admin", "dibs"} <= {file.split("/")[2] for file in files}
    assert {client.get(file).status_code for file in files} == {200}


def check_keep_alive(client, relay):
    before = len(relay.connections)
    streams = {client.get("/healthz").extensions["network_stream"] for _ in range(20)}
    assert len(streams) == 1
    assert len(relay.connections) - before <= 1


@pytest.mark.long
@pytest.mark.postgresql
def test_the_stack(deployment, redis, telegram):
    stack = Stack(deployment.folder, deployment.database_url, redis, telegram)
    stack.processes = deployment.processes
    assert stack.service("migrate").wait() == 0
    web, worker, beat = map(stack.service, ("web", "worker", "beat"))
    (stack.folder / "codes.txt").write_text(f"{CODE}\nHUSH-CODE-2\n")
    stack.run("createpool", "keys", "--codes=codes.txt", check=True)
    web.wait_ready(lambda: stack.is_healthy("web"))

    with relay_to(stack.web_port) as relay, stack.caddy(relay.server_address[1]) as client:
        wait_until(lambda: answers(client))
        stack.run("setwebhook", check=True)
        assert telegram.webhook_url == f"{stack.url}/telegram/webhook/"
        assert client.post("/telegram/webhook/", json={"update_id": 1}).status_code == 403
        telegram.fail("sendMessage", Error(429, retry_after=1))
        winner = telegram.person(7, started=True)
        update = winner.say("/claim keys")
        telegram.deliver(update)
        wait_until(lambda: winner.messages)
        assert [CODE in message["text"] for message in winner.messages] == [True]

        check_the_admin(stack, client)
        check_keep_alive(client, relay)
        assert stack.is_healthy("worker")
        wait_until(lambda: list(stack.folder.glob("backups/dibs-*/dibs.dump")))
        report = follow(stack, "operating/deployment.md", "Checking a deployment").splitlines()
        assert "no issues" in report[0]
        # The superuser has yet to set up a second factor.
        doubts = [line.split()[:2] for line in report[1:] if not line.startswith("ok")]
        assert doubts == [["warn", "logins"]]

        telegram.fail("sendMessage", Stall(2, accepted=True))
        late = telegram.person(8, started=True)
        late.say("/claim keys")
        wait_until(lambda: late.messages)
        assert [process.stop() for process in (worker, beat, web)] == [0, 0, 0]
        assert stack.sql("SELECT DISTINCT state FROM bot_message") == [("sent",)]

        assert not stack.is_healthy("web")
        secret = {"X-Telegram-Bot-Api-Secret-Token": stack.webhook_secret}
        assert client.post(f"/telegram/webhook/?q={CODE}", headers=secret).status_code == 502
        wait_until(lambda: '"status":502' in stack.processes[-1].output)

    logs = "".join(process.output for process in stack.processes)
    assert f"update {update['update_id']} " in web.output
    assert "Traceback" not in logs
    for hidden in (CODE, "sandbox-token", stack.webhook_secret, stack.env["SECRET_KEY"]):
        assert hidden not in logs


@pytest.mark.once
def test_the_files_fit_together():
    assert OURS == ["migrate", "web", "worker", "beat"]
    assert all(SERVICES[name]["environment"] == SERVICES["web"]["environment"] for name in OURS)
    asked = set(VARIABLE.findall((ROOT / "compose.yaml").read_text()))
    assert asked <= set(re.findall(r"^(\w+)=", (ROOT / ".env.example").read_text(), re.MULTILINE))
    assert [name for name, service in SERVICES.items() if "ports" in service] == ["caddy"]
    assert "--port=8000" in SERVICES["web"]["command"]
    assert "UPSTREAM:web:8000" in (ROOT / "Caddyfile").read_text()
    server = SERVICES["postgres"]["image"].removeprefix("postgres:")
    assert f"postgresql-client-{server} " in (ROOT / "Dockerfile").read_text()
    folder = SERVICES["worker"]["environment"]["DIBS_BACKUP_DIR"]
    assert SERVICES["worker"]["volumes"] == [f"backups:/home/dibs/{folder}"]
    grace = int(SERVICES["worker"]["stop_grace_period"].removesuffix("s"))
    assert grace > settings.TELEGRAM_READ_TIMEOUT + 15
    _, stage, _ = re.split(r"^FROM ", (ROOT / "Dockerfile").read_text(), flags=re.MULTILINE)
    assert stage.splitlines()[0].endswith(f" AS {SERVICES['web']['build']['target']}")
    assert re.findall(r"^USER (.*)", stage, re.MULTILINE) == ["dibs"]
