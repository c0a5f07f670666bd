from concurrent.futures import ThreadPoolExecutor
from io import StringIO
from threading import Barrier

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.test import override_settings

from config.deployment.agreement import SECRETS, join_deployment
from config.deployment.running import require_ready_database
from config.generated import generated_secret
from config.models import Fingerprint
from config.rehearsal.processes import free_port
from pools.lifecycle import create_pool


@pytest.mark.parametrize("name", SECRETS)
def test_another_secret_is_refused_until_it_is_rotated(db, settings, name):
    join_deployment()
    old = getattr(settings, name)
    assert not Fingerprint.objects.filter(digest__contains=old).exists()

    setattr(settings, name, "hush")
    with pytest.raises(CommandError, match=f"disagree on {name}\\..*rotatesecrets") as refusal:
        join_deployment()
    assert "hush" not in str(refusal.value)

    call_command("rotatesecrets", stdout=(output := StringIO()))
    assert [secret for secret in SECRETS if secret in output.getvalue()] == [name]
    join_deployment()
    with override_settings(**{name: old}), pytest.raises(CommandError, match=name):
        join_deployment()


def test_the_token_may_change(db, settings):
    require_ready_database()
    settings.TELEGRAM_BOT_TOKEN = "7:another-bot"
    require_ready_database()
    assert set(Fingerprint.objects.values_list("pk", flat=True)) == set(SECRETS)


@pytest.mark.parametrize(
    "command",
    ["setwebhook", "reconcilepayments", "importcodes paid x.txt", "changeevent paid --capacity=2"],
)
def test_a_command_that_uses_the_secrets_is_refused(db, telegram, settings, command):
    create_pool("paid", "command", codes=["A"], price_stars=5)
    join_deployment()
    settings.SECRET_KEY = "another"
    with pytest.raises(CommandError, match="disagree on SECRET_KEY"):
        call_command(*command.split())
    assert telegram.calls == []


@pytest.mark.postgresql
def test_no_long_running_process_starts_with_another_secret(deployment, redis):
    deployment.env["CELERY_BROKER_URL"] = redis.url
    deployment.serve().kill()
    deployment.env["SECRET_KEY"] = "another"
    refused = [
        *(deployment.start(name, f"--port={free_port()}") for name in ("serve", "up")),
        *(deployment.start(name) for name in ("work", "poll")),
        *(deployment.start_celery(role) for role in ("worker", "beat")),
    ]
    for process in refused:
        assert process.wait() == 1
        assert "disagree on SECRET_KEY" in process.output.splitlines()[-1]
        assert "Traceback" not in process.output


def test_processes_that_start_together_end_up_with_the_same_secrets(transactional_db, tmp_path):
    together = Barrier(4)

    def start(_):
        together.wait()
        secret = generated_secret(tmp_path / "data", "secret-key")
        join_deployment()
        connection.close()
        return secret

    with ThreadPoolExecutor(4) as threads:
        (secret,) = set(threads.map(start, range(4)))
    (file,) = (tmp_path / "data").iterdir()
    assert (file.read_text(), file.stat().st_mode & 0o777) == (secret, 0o600)
    assert Fingerprint.objects.count() == 2
