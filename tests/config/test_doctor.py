from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.db.migrations.recorder import MigrationRecorder

from bot import registration
from bot.posts.publishing import announce
from bot.telegram.client import fetch
from config.deployment import background
from config.deployment.agreement import join_deployment
from config.monitoring.doctor import CHECKS, examine
from config.rehearsal.deployment import Deployment
from config.rehearsal.processes import refusing_port
from pools.lifecycle import create_pool
from tests.support.waiting import wait_until

CHANNEL = -1001000000007


@pytest.fixture
def public(settings):
    settings.PUBLIC_URL = f"http://127.0.0.1:{refusing_port()}"


def found(name):
    *_, finding = examine([name])
    return f"{finding.verdict}: {finding.text}"


def test_a_sound_set_up_passes(db, telegram, public):
    telegram.add_chat(CHANNEL)
    announce(create_pool("seats", "command", required_chat=str(CHANNEL)), CHANNEL, "command")
    registration.register_webhook()
    background.sweep()
    call_command("doctor", stdout=(output := StringIO()))
    lines = output.getvalue().splitlines()
    assert [line.split()[:2] for line in lines] == [["ok", name] for name in CHECKS]


def test_it_goes_on_after_a_failure_and_shows_no_secret(db, telegram, settings):
    join_deployment()
    settings.TELEGRAM_WEBHOOK_SECRET = "hush"
    settings.TELEGRAM_BOT_TOKEN = "4242:hush"
    settings.CSRF_TRUSTED_ORIGINS = ["no-scheme"]
    with pytest.raises(CommandError, match=r"^To mend: settings, secrets, workers, token\.$"):
        call_command("doctor", stdout=(output := StringIO()))
    report = output.getvalue()
    for advice in ("CSRF_TRUSTED", "rotatesecrets", "dibs work", "@BotFather", "Mend the token"):
        assert advice in report
    assert "hush" not in report


def test_a_missing_database_broker_and_telegram_are_each_named(tmp_path):
    nowhere = f"hush@127.0.0.1:{refusing_port()}"
    result = Deployment(
        tmp_path,
        f"postgres://dibs:{nowhere}/dibs",
        CELERY_BROKER_URL=f"redis://:{nowhere}/0",
        PUBLIC_URL="https://localhost",
        SECRET_KEY="hush",
    ).run("doctor")
    assert result.returncode == 1
    assert result.stderr == "CommandError: To mend: database, broker, token.\n"
    weak, database, *_ = lines = result.stdout.splitlines()
    assert weak.startswith("warn") and "SECRET_KEY" in weak
    assert "refused" in database and "DATABASE_URL" in database
    said = {line.split()[1]: line for line in lines}
    assert "CELERY_BROKER_URL" in said["broker"] and "TELEGRAM_API_URL" in said["token"]
    assert "hush" not in result.stdout


def test_migrations(db):
    MigrationRecorder.Migration.objects.filter(app="sessions").delete()
    assert found("migrations") == "FAIL: The database is not up to date. Run the `migrate` command."
    assert found("workers") == "skip: Mend the migrations first."


def test_no_token(settings):
    settings.TELEGRAM_BOT_TOKEN = ""
    assert found("token") == "FAIL: Get a token from @BotFather, and set TELEGRAM_BOT_TOKEN."


def test_the_webhook_must_be_ours_and_complete(db, telegram, settings, public):
    assert found("webhook") == "FAIL: None is registered. Run `dibs setwebhook`."
    fetch("setWebhook", url=f"{settings.PUBLIC_URL}/hush")
    assert found("webhook") == "FAIL: Updates go to another address. Run `dibs setwebhook`."
    fetch("setWebhook", url=registration.webhook_url(), allowed_updates=["message"])
    assert found("webhook").startswith("FAIL: Telegram leaves out callback_query, ")

    settings.PUBLIC_URL = ""
    assert "shuts polling out" in found("webhook")
    registration.delete_webhook()
    assert found("webhook").startswith("ok")


def test_a_webhook_that_telegram_cannot_reach(db, telegram, public):
    registration.register_webhook()
    telegram.person(7).say("/start")
    wait_until(lambda: found("webhook").startswith("FAIL"))
    assert "“Connection refused”, and holds 1 updates. Check the DNS name" in found("webhook")


def test_rights_in_chats(db, telegram):
    group = -77
    telegram.add_chat(CHANNEL, bot_is_admin=False)
    telegram.add_chat(group, "group", bot_is_admin=False)
    pool = create_pool("seats", "command", required_chat="@nowhere")
    for chat in (CHANNEL, group):
        announce(pool, chat, "command")
    report = found("channels")
    assert report.startswith("FAIL: The bot cannot check who is in @nowhere")
    assert f"cannot post in {CHANNEL}. Make the bot an admin" in report
    assert str(group) not in report


def test_privacy_mode_is_mentioned_only_for_a_group_where_it_hides_commands(db, telegram):
    pool = create_pool("seats", "command")
    telegram.add_chat(CHANNEL)
    telegram.add_chat(-77, "group", "Run by the bot")
    telegram.add_chat(-78, "group", "Friends", bot_is_admin=False)
    for chat in (CHANNEL, -77):
        announce(pool, chat, "command")
    assert found("privacy").startswith("ok: Privacy mode is on")
    announce(pool, -78, "command")
    assert found("privacy").startswith("warn: Privacy mode is on, so in Friends a bare /claim")
    telegram.privacy_mode = False
    assert found("privacy").startswith("ok: Privacy mode is off")


def test_the_chat_for_alerts_is_checked_without_a_message(db, telegram, settings):
    settings.ALERT_CHAT = "7"
    assert found("alerts").startswith("FAIL: Warnings cannot go to 7: Bad Request: chat not found")
    telegram.person(7, started=True)
    assert found("alerts") == "ok: Warnings go to 7."
    telegram.add_chat(CHANNEL, username="ops", bot_is_admin=False)
    settings.ALERT_CHAT = "@ops"
    assert found("alerts").startswith("FAIL: Warnings cannot go to @ops")
    assert not telegram.calls_to("sendMessage")
