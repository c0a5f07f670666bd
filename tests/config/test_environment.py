import os
import re
from pathlib import Path

import pytest
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from config.environment import Environment, read_environment
from config.rehearsal.deployment import Deployment

pytestmark = pytest.mark.once

TOKEN = "4242:Hush-hush_1"
CLEAN = f"TELEGRAM_BOT_TOKEN={TOKEN}\nTIME_ZONE=Europe/Berlin\n"
MALFORMED = {
    "DIBS_DEBUG": "hush",
    "DIBS_LOG_LEVEL": "hush",
    "DIBS_KEEP_MESSAGES_DAYS": "9999999999",
    "DIBS_API_RATE": "hush",
    "DIBS_PROXIES": "-77",
    "DIBS_ALLOWED_HOSTS": "web,hush/admin",
    "DIBS_PUBLIC_RATE": "hush",
    "DIBS_REQUIRE_2FA": "hush",
    "DIBS_PGBOUNCER": "hush",
    "DATABASE_URL": "postgres://dibs:hush/hush@127.0.0.1/dibs",
    "CELERY_BROKER_URL": "amqp://:hush@127.0.0.1",
    "PUBLIC_URL": "http://hush.example.com",
    "TIME_ZONE": "Europe/Hush",
    "EMAIL_URL": "smtp://me:hush@127.0.0.1:port",
    "ALERT_EMAIL": "hush",
    "TELEGRAM_BOT_TOKEN": "bot4242:hush",
    "TELEGRAM_WEBHOOK_SECRET": "hush!",
    "TELEGRAM_API_URL": "hush",
    "TELEGRAM_SEND_RATE": "29,5",
    "TELEGRAM_READ_TIMEOUT": "77s",
}


@pytest.fixture
def env(tmp_path, monkeypatch):
    """An empty environment, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", {})
    return os.environ


@pytest.fixture(params=["environment", "file"])
def given(request, env):
    def give(**values):
        if request.param == "file":
            Path(".env").write_text("".join(f"{name}={value}\n" for name, value in values.items()))
        else:
            env.update(values)

    return give


def refusal():
    with pytest.raises(ImproperlyConfigured) as raised:
        read_environment()
    assert "\n" not in str(raised.value)
    assert "hush" not in str(raised.value).lower()
    return str(raised.value)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *MALFORMED.items(),
        ("DATABASE_URL", "mysql://dibs:hush@127.0.0.1/dibs"),
        ("PUBLIC_URL", "https://dibs.example.com/hush"),
        ("PUBLIC_URL", "https://dibs.example.com//"),
        ("TIME_ZONE", "Europe"),
        ("TIME_ZONE", "../hush"),
        ("TELEGRAM_BOT_TOKEN", f"“{TOKEN}”"),
        ("TELEGRAM_SEND_RATE", "inf"),
    ],
)
def test_a_malformed_value_is_named_and_not_shown(given, name, value):
    given(**{name: value})
    assert refusal().startswith(f"{name}: ")
    assert value not in refusal().replace("Europe/Berlin", "")


@pytest.mark.parametrize(
    ("slip", "meant"),
    [
        ("TELEGRAM_BOT_TOKN", "TELEGRAM_BOT_TOKEN"),
        ("TELGRAM_SEND_RATE", "TELEGRAM_SEND_RATE"),
        ("DATABSE_URL", "DATABASE_URL"),
        ("TIMEZONE", "TIME_ZONE"),
        ("DIBS_DATADIR", "DIBS_DATA_DIR"),
    ],
)
def test_a_misspelt_name_is_refused_with_the_right_one(given, slip, meant):
    given(**{slip: "hush"})
    assert refusal() == f"{slip} is not a setting; did you mean {meant}?"


def test_variables_of_other_programs_are_left_alone(given):
    names = (
        "PATH HOME TZ DEBUG PORT PORTS DOMAIN REDIS_URL POSTGRES_PASSWORD COMPOSE_FILE SENTRY_DSN "
        "SECRET_KEY_BASE AWS_SECRET_KEY DATABASE_URL_RO TEST_DATABASE_URL OLD_TELEGRAM_BOT_TOKEN "
        "TELEGRAM_API_ID TELEGRAM_API_HASH TELEGRAM_CHAT_ID CELERY_RESULT_BACKEND TIMEZONE"
    )
    given(**dict.fromkeys(names.split(), "hush"), TIME_ZONE="UTC")
    assert read_environment() == Environment.model_construct(port="hush")


def test_the_file_is_held_to_more_than_the_environment(env):
    env.update(DIBS_PORT="tcp://10.0.0.1:80", TELEGRAM_TOKEN="hush")
    assert read_environment().telegram_bot_token is None
    Path(".env").write_text("DIBS_PORT=80\nTELEGRAM_TOKEN=hush\n")
    assert refusal() == (
        "DIBS_PORT in .env is not a setting; "
        "TELEGRAM_TOKEN is not a setting; did you mean TELEGRAM_BOT_TOKEN?"
    )


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.rstrip(),
        CLEAN.replace("=", " = ").replace("\n", " \t\n\n"),
        f"# Clé\nexport TELEGRAM_BOT_TOKEN='{TOKEN}'\n  time_zone=\"Europe/Berlin\" # Ours\n",
        f"TELEGRAM_BOT_TOKEN=\nPUBLIC_URL=\n{CLEAN}",
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(env, text):
    Path(".env").write_bytes(text.encode())
    read = read_environment()
    assert (read.telegram_bot_token, read.time_zone.key) == (TOKEN, "Europe/Berlin")
    assert read.public_url is None


@pytest.mark.parametrize(
    "line", [TOKEN, f"TELEGRAM_BOT_TOKEN: {TOKEN}", 'SECRET_KEY="hush', "set SECRET_KEY=hush"]
)
def test_a_line_that_is_no_assignment_is_refused_by_its_number(env, line):
    Path(".env").write_text(f"TIME_ZONE=UTC\n\n\n{line}\n")
    assert refusal() == "line 4 of .env is not NAME=value"


def test_a_file_in_another_encoding_is_refused(env):
    Path(".env").write_text(CLEAN, encoding="utf-16")
    assert refusal() == ".env is not UTF-8 text; save it as UTF-8"


def test_only_a_file_that_was_named_must_exist(env):
    Path(".env").mkdir()
    assert read_environment().telegram_bot_token is None
    env["DIBS_ENV_FILE"] = "gone.env"
    assert refusal() == "DIBS_ENV_FILE: cannot read gone.env: No such file or directory"


def test_the_environment_wins_over_the_file(env):
    Path(".env").write_text(CLEAN)
    env["TIME_ZONE"] = "Asia/Tokyo"
    assert read_environment().time_zone.key == "Asia/Tokyo"


def test_the_example_file_changes_no_default(env):
    env["DIBS_ENV_FILE"] = str(settings.BASE_DIR / ".env.example")
    assert read_environment() == Environment.model_construct()


def test_the_manual_lists_every_setting():
    page = (settings.BASE_DIR / "docs/reference/settings.md").read_text()
    listed = set(re.findall(r"^\| `([A-Z0-9_]+)` \|", page, re.MULTILINE))
    assert listed == {"DIBS_ENV_FILE", *map(str.upper, Environment.model_fields)}


def test_a_start_stops_with_one_line_that_names_every_bad_variable(tmp_path):
    result = Deployment(tmp_path, **MALFORMED, SECRET_KY="hush", SECRET_KEY="").run("up")
    (line,) = (result.stdout + result.stderr).splitlines()
    assert result.returncode == 1
    assert all(name in line for name in [*MALFORMED, "SECRET_KY"])
    assert "hush" not in line.lower()


def test_celery_stops_with_one_line_too(tmp_path):
    with Deployment(tmp_path, TELEGRAM_BOT_TOKEN="hush") as deployment:
        worker = deployment.start_celery("worker")
        assert worker.wait() == 1
    (line,) = worker.output.splitlines()
    assert line.startswith("Bad settings: TELEGRAM_BOT_TOKEN: ")
