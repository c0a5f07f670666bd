import threading
from contextlib import contextmanager
from unittest.mock import patch

from bot import registration
from bot.inbox import failed, polling
from bot.models import SeenUpdate
from bot.sandbox import Error
from bot.telegram.client import fetch, submit
from config.rehearsal.processes import refusing_port
from tests.config.troubles import run_chores, skip, trouble, work_for
from tests.support.waiting import wait_until

# Of the 20 s in which a warning is due, this leaves one round for its alert.
SOON = 15


def poll(dibs, seconds=0):
    with patch.object(polling, "ERROR_WAIT_SECONDS", 0):
        polling.Poller(dibs.intake, threading.Event()).step(seconds)


@contextmanager
def another_program_polling():
    def keep_polling():
        while not stop.is_set():
            submit("getUpdates", {"timeout": 1}).result()

    stop = threading.Event()
    (thread := threading.Thread(target=keep_polling)).start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


@trouble("no_way_in")
def the_webhook_is_deleted(time_machine):
    fetch("deleteWebhook")
    work_for(time_machine, SOON)
    yield "the webhook has been deleted", "Run dibs setwebhook", "another program polls"
    registration.register_webhook()


@trouble("no_way_in")
def the_poller_stops(dibs, time_machine):
    registration.delete_webhook()
    poll(dibs)
    work_for(time_machine, SOON)
    yield "no webhook, and nothing polls", "start dibs poll"
    poll(dibs)


@trouble("no_way_in")
def the_poller_runs_but_every_poll_fails(dibs, telegram, time_machine):
    registration.delete_webhook()
    poller = polling.Poller(dibs.intake, threading.Event())
    with patch.multiple(polling, ERROR_WAIT_SECONDS=0, BEAT_SECONDS=0):
        poller.step(0)
        telegram.fail("getUpdates", Error(502, html=True), times=100)
        work_for(time_machine, SOON, lambda: poller.step(0))
        yield "nothing polls", "its log says what fails"
        telegram.clear_faults()
        poller.step(0)


@trouble("other_poller")
def another_program_polls_beside_dibs(dibs, time_machine):
    """Field case 25."""
    registration.delete_webhook()
    with another_program_polling():
        work_for(time_machine, 9, lambda: poll(dibs, 10))
    yield "Another program polls", "Stop it", "revoke the token"
    skip(time_machine, 45)
    poll(dibs)


@trouble("other_poller")
def another_program_deletes_the_webhook_to_poll(time_machine):
    fetch("deleteWebhook")
    fetch("getUpdates", allowed_updates=["message"])
    work_for(time_machine, SOON)
    yield "Another program has deleted the webhook", "then run dibs setwebhook"
    registration.register_webhook()


@trouble("webhook_elsewhere")
def another_program_sets_its_own_webhook():
    fetch("setWebhook", url=f"http://127.0.0.1:{refusing_port()}/theirs")
    run_chores("webhook")
    yield "updates elsewhere, to 127.0.0.1", "Run dibs setwebhook"
    registration.register_webhook()


@trouble("webhook_errors")
def the_web_server_is_down(telegram, time_machine):
    telegram.person(7).say("/help")
    wait_until(lambda: fetch("getWebhookInfo").get("last_error_date"))
    run_chores("webhook")
    yield "Connection refused", "Check the proxy"
    fetch("deleteWebhook", drop_pending_updates=True)
    registration.register_webhook()


@trouble("webhook_backlog")
def the_poller_falls_behind(dibs, telegram):
    registration.delete_webhook()
    poll(dibs)
    for number in range(1, 22):
        telegram.person(number).say("/help")
    run_chores("webhook")
    yield "21 updates are piling up", "dibs poll is running"
    poll(dibs)
    run_chores("webhook")


@trouble("telegram_unchecked")
def telegram_does_not_answer(telegram, time_machine):
    telegram.fail("getWebhookInfo", Error(502), times=100)
    work_for(time_machine, 12)
    yield "could not be asked", "Check TELEGRAM_BOT_TOKEN and the network"
    telegram.clear_faults()
    skip(time_machine, 3)
    run_chores()


@trouble("failed_updates")
def a_handler_raises(dibs, telegram):
    dibs.expects_failures = True
    with patch("bot.inbox.recording.handle", side_effect=ZeroDivisionError):
        dibs.say(telegram.person(7), "/help")
    yield "1 update failed", "run it again"
    failed.run_again(SeenUpdate.objects.get())
