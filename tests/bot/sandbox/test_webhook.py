import threading
import time

import pytest

from tests.support.waiting import wait_until

OK = (200, {}, None)


def test_a_chat_gets_its_updates_in_order_on_one_connection(sandbox, api, hook):
    person = sandbox.person(7)
    sent = [person.say("before")]
    api("setWebhook", url=hook.url, secret_token="s3cret")
    sent += [person.say(str(number)) for number in range(20)]
    sandbox.wait_delivered()
    assert hook.updates == sent
    assert sandbox.acknowledged == {update["update_id"] for update in sent}
    [(_, secret)] = {(a, h["X-Telegram-Bot-Api-Secret-Token"]) for a, h in hook.requests}
    assert secret == "s3cret"


def test_a_failing_update_blocks_only_its_chat(sandbox, api, hook):
    hook.respond = lambda u: (500, {}, None) if u["message"]["text"] == "poison" else OK
    api("setWebhook", url=hook.url)
    sandbox.person(1).say("poison")
    sandbox.person(1).say("behind")
    sandbox.person(2).say("elsewhere")
    wait_until(lambda: hook.texts.count("poison") > 3 and sandbox.acknowledged)
    assert set(hook.texts) == {"poison", "elsewhere"}
    assert "500" in api("getWebhookInfo")["last_error_message"]
    with pytest.raises(TimeoutError, match="500"):
        sandbox.wait_delivered(0.01)
    hook.respond = lambda update: OK
    sandbox.wait_delivered()
    assert hook.texts[-1] == "behind"


def test_enough_failing_chats_block_the_bot(sandbox, api, hook):
    hook.respond = lambda update: (302, {"Location": hook.url}, None)
    api("setWebhook", url=hook.url, max_connections=1)
    for id in (1, 2, 3):
        sandbox.person(id).say(str(id))
    wait_until(lambda: len(hook.updates) > 8)
    assert set(hook.texts) == {"1", "2"}


def test_no_more_requests_at_once_than_max_connections(sandbox, api, hook):
    together, inside, peaks = threading.Barrier(3, timeout=5), set(), []

    def respond(update):
        inside.add(update["update_id"])
        together.wait()
        peaks.append(len(inside))
        time.sleep(0.01)
        inside.remove(update["update_id"])
        return OK

    hook.respond = respond
    api("setWebhook", url=hook.url, max_connections=3)
    for id in range(1, 13):
        sandbox.person(id).say("hi")
    sandbox.wait_delivered()
    assert max(peaks) == 3


def test_a_press_is_dropped_when_its_retry_would_come_too_late(sandbox, api, hook):
    sandbox.retry_scale = 1
    hook.respond = lambda update: (503, {"Retry-After": 300}, None)
    api("setWebhook", url=hook.url)
    sandbox.person(7).press("claim:a")
    sandbox.wait_delivered()
    assert (len(hook.updates), sandbox.acknowledged) == (1, set())


def test_a_method_in_the_response_runs_and_every_answer_is_kept(sandbox, api, hook):
    texts = iter(["Yours", "Already yours"])

    def respond(update):
        answer = {"callback_query_id": update["callback_query"]["id"], "text": next(texts)}
        return 200, {}, {"method": "answerCallbackQuery", **answer}

    hook.respond = respond
    api("setWebhook", url=hook.url)
    press = sandbox.person(7).press("claim:a")
    sandbox.deliver(sandbox.renumber(press))
    sandbox.wait_delivered()
    id = press["callback_query"]["id"]
    assert sandbox.answers[id]["text"] == "Yours"
    assert [answer["text"] for answer in sandbox.answer_history[id]] == ["Yours", "Already yours"]


def test_allowed_updates_are_remembered(sandbox, api, hook):
    sandbox.add_chat(-100)
    person = sandbox.person(7)
    person.join(-100)
    api("setWebhook", url=hook.url, allowed_updates=["chat_member"])
    api("setWebhook", url=hook.url)
    person.say("filtered")
    left = person.leave(-100)
    sandbox.wait_delivered()
    assert hook.updates == [left]


@pytest.mark.parametrize("url", ["https://bot.invalid/", "ftp://127.0.0.1/", "nonsense"])
def test_only_a_loopback_webhook_is_taken(sandbox, api, url):
    assert "loopback" in api.refusal("setWebhook", url=url)
    assert sandbox.webhook_url == ""


@pytest.mark.parametrize(
    ("fault", "arrivals", "count"),
    [
        ("duplicate", "aabb", 2),
        ("overlap", "aabb", 2),
        ("lose_response", "aabb", 2),
        ("reorder", "ba", 1),
    ],
)
def test_delivery_faults(sandbox, api, hook, fault, arrivals, count):
    if fault == "overlap":
        both = threading.Barrier(2, timeout=5)
        hook.respond = lambda update: (both.wait(), OK)[1]
    sandbox.delivery_faults(**{fault: 1})
    sandbox.person(7).say("a")
    sandbox.person(7).say("b")
    api("setWebhook", url=hook.url)
    sandbox.wait_delivered()
    assert "".join(hook.texts) == arrivals
    assert sandbox.fault_counts == {fault: count}
