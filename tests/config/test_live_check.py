"""`doctor --live`. In this process, each of its pauses gives the deployment and a person a turn."""

import re
import signal
from datetime import timedelta
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from bot import registration
from bot.models import Message, Pace, SeenUpdate
from bot.posts.publishing import announce
from bot.sandbox import Cut, Error
from bot.sandbox.standing_faults import OPTIONAL_IN_KEYBOARDS
from config.deployment import background
from config.monitoring.figures import read_figures
from config.monitoring.live import scratch, watching
from config.monitoring.live.check import LiveCheck
from config.monitoring.live.samples import NOT_TRIED
from config.monitoring.warnings import find_warnings
from config.rehearsal.processes import free_port, refusing_port
from pools.lifecycle import create_pool
from pools.locks import lock_holder
from pools.models import Claim, Code, Pool
from pools.operating import set_banned
from tests.support.api_methods import methods_that_dibs_calls, words_in_source
from tests.support.driver import buttons

CHANNEL = -1001000000007
STEPS = ["chat", "post", "press", "collect", "edit", "clean-up"]
NAMING_A_TIME = ["time", "photo", "caption", "new-photo"]


class Visit:
    def __init__(self, dibs, clock):
        self.dibs, self.telegram, self.clock = dibs, dibs.telegram, clock
        self.telegram.add_chat(CHANNEL, username="drops")
        self.person = self.telegram.person(7, "Ann")
        self.chat = CHANNEL
        self.presses = self.follows = self.deployment_runs = True
        self.before_press = lambda post: None
        self.after_press = lambda: None

    def run(self, named="@drops"):
        """Each step's last line, and in `error` how the command ended."""
        self.output, self.pressed, self.error = StringIO(), False, ""
        try:
            call_command("doctor", live=True, chat=named, wait=20, stdout=self.output)
        except CommandError as error:
            self.error = str(error)
        steps, _, self.bug_report = self.output.getvalue().partition("\nFor a bug report")
        lines = [line.split(maxsplit=2) for line in steps.splitlines()]
        return {step: f"{verdict}: {text}" for verdict, step, text in lines}

    def pause(self, seconds):
        self.clock.move_to(timezone.now() + timedelta(seconds=5))
        if self.deployment_runs:
            self.dibs.drain()
        if "you   press" in self.output.getvalue() and not self.pressed:
            self.pressed = True
            self.before_press(post := self.telegram.messages(self.chat)[-1])
            if self.presses:
                self.press(post)
                self.after_press()

    def press(self, post):
        (data,) = buttons(post).values()
        answer = self.dibs.post(self.person.press(data, post, deliver=False))
        self.answered_by = answer.get("method")
        if answer and self.follows and (start := self.person.see(answer, deliver=False).start):
            self.dibs.post(start)

    def assert_nothing_is_left(self, posts=0):
        self.dibs.drain()
        self.dibs.drain()
        background.sweep()
        assert len(self.telegram.messages(self.chat)) == posts
        assert not Pool.objects.unclosed() and not Pool.objects.filter(listed=True)
        assert not Claim.objects.filter(state__in=Claim.LIVE)
        assert not Message.objects.filter(state__in=[*Message.PENDING, "unknown"])
        assert find_warnings(read_figures()) == []
        call_command("audit", stdout=StringIO())


@pytest.fixture
def visit(whole_visit, monkeypatch):
    """It ends with the drop, since the samples that follow take most of the time."""
    monkeypatch.setattr(LiveCheck, "_try_samples", lambda check: None)
    return whole_visit


@pytest.fixture
def whole_visit(dibs, time_machine, monkeypatch):
    visit = Visit(dibs, time_machine)
    monkeypatch.setattr(watching, "sleep", visit.pause)
    monkeypatch.setattr("pools.kit.commands.on_shutdown", lambda then: setattr(visit, "stop", then))
    background.sweep()
    return visit


def verdicts(report):
    return [report[step].partition(":")[0] for step in STEPS if step in report]


def test_a_drop_passes_and_can_be_run_again_by_the_same_person(visit):
    for _ in range(2):
        report = visit.run()
        assert (verdicts(report), visit.error) == (["ok"] * 6, ""), report
        assert report["press"] == "ok: Ann pressed, and won the slot."
        code = Code.objects.latest("pk").value
        assert any(code in message["text"] for message in visit.person.messages)
        visit.assert_nothing_is_left()
    assert len(visit.telegram.calls_to("editMessageText")) >= 2


def test_it_tries_every_method_that_dibs_calls_or_says_why_not(whole_visit, settings):
    visit, settings.DIBS_LANGUAGE = whole_visit, "ru"
    registration.register_menu()
    before = len(visit.telegram.calls)
    report = visit.run()
    assert {line.partition(":")[0] for line in report.values()} == {"ok"}, report
    calls = visit.telegram.calls[before:]
    tried = {call.method for call in calls if call.accepted} | {visit.answered_by}
    assert tried == methods_that_dibs_calls() - NOT_TRIED.keys()
    assert NOT_TRIED.keys() < methods_that_dibs_calls()

    sent = str([call.params for call in calls])
    for kind in ("callback_data", *OPTIONAL_IN_KEYBOARDS):
        assert f"'{kind}'" in sent or kind not in words_in_source(), kind
    (photo,) = [c.params for c in calls if c.method == "sendPhoto" and c.params["chat_id"] < 0]
    assert re.search("[а-я]", photo["caption"])
    assert "date_time" in {entity["type"] for entity in photo["caption_entities"]}
    assert "Zone America/Los_Angeles, language ru, chat type channel" in visit.bug_report
    visit.assert_nothing_is_left()


def test_it_says_which_samples_needed_a_plainer_form(whole_visit):
    visit = whole_visit
    registration.register_menu()
    visit.telegram.refuse_entities("date_time", words="Bad Request: ENTITY_DATE_UNWELCOME")
    visit.telegram.refuse_buttons("copy_text", words="Bad Request: BUTTON_COPY_UNWELCOME")
    report = visit.run()
    plainer = {step for step, line in report.items() if not line.startswith("ok")}
    assert (plainer, visit.error) == ({"collect", "buttons", *NAMING_A_TIME}, "")
    assert "without times on the reader's own clock" in report["photo"]
    assert "without copy buttons" in report["collect"] and "COPY_UNWELCOME" in report["collect"]
    assert "time: warn (sent without date_time; sendMessage got 400" in visit.bug_report


def test_a_refused_sample_stops_no_other_and_the_report_keeps_secrets(whole_visit, settings):
    visit = whole_visit
    quoting = f"Bad Request: not enough rights: https://t.me/{visit.telegram.username} {CHANNEL}"
    visit.telegram.fail("sendPhoto", Error(400, quoting), times=20)
    visit.person.become_unresolvable()
    report = visit.run()
    assert visit.error == "To mend: pass, photo."
    assert report["calendar"].startswith("ok") and "not tried" in report["caption"]
    assert "pass: FAIL (sendPhoto got 400 “Bad Request: not enough rights: " in visit.bug_report
    assert (
        "member: warn (the call got 400 “Bad Request: PARTICIPANT_ID_INVALID”)" in visit.bug_report
    )
    secrets = [*settings.TELEGRAM_BOT_TOKEN.split(":"), settings.TELEGRAM_WEBHOOK_SECRET]
    names = [visit.telegram.username, "drops", str(-CHANNEL), "Ann", "127.0.0.1"]
    for hidden in (*secrets, *names, Code.objects.get().value):
        assert hidden not in visit.bug_report


def test_it_posts_in_a_topic_given_by_its_link(visit):
    visit.chat = -1001000000008
    visit.telegram.add_chat(visit.chat, "forum", username="forum")
    topic = visit.telegram.add_topic(visit.chat)
    assert verdicts(visit.run(f"https://t.me/forum/{topic}")) == ["ok"] * 6
    assert visit.telegram.calls_to("sendMessage")[0].params["message_thread_id"] == topic


@pytest.mark.parametrize(
    ("named", "cure"),
    [
        ("@nowhere", "chat not found. Give a channel or group"),
        ("-1001000000009", "add the bot to it"),
        ("drops!", "is not a channel or group"),
        ("@drops", "Make the bot an admin"),
    ],
)
def test_a_chat_that_will_not_do_makes_no_pool(visit, named, cure):
    visit.telegram.set_bot_status(CHANNEL, "administrator", can_post=False, deliver=False)
    assert cure in visit.run(named)["chat"]
    assert (visit.error, Pool.objects.count()) == ("To mend: chat.", 0)


def test_without_a_worker_nothing_is_begun(visit):
    visit.clock.move_to(timezone.now() + timedelta(minutes=5))
    assert "dibs work" in visit.run()["workers"]
    assert (visit.error, Pool.objects.count()) == ("To mend: workers.", 0)


def test_a_refused_post(visit):
    visit.telegram.fail("sendMessage", Error(403))
    assert "refused. Telegram says “Forbidden" in visit.run()["post"]
    assert visit.error == "To mend: post."
    visit.assert_nothing_is_left()


def test_a_post_that_does_not_leave_never_does(visit):
    Pace.objects.update_or_create(pk=1, defaults={"paused_by": "bob"})
    assert "did not leave in 20 s. All sending is paused, by bob" in visit.run()["post"]
    Pace.objects.update(paused_by="")
    visit.assert_nothing_is_left()
    assert not visit.telegram.calls_to("sendMessage")


@pytest.mark.parametrize("presses", [True, False])
def test_an_unconfirmed_post_is_deleted_if_a_press_proves_it(visit, presses):
    visit.telegram.fail("sendMessage", Cut(accepted=True))
    visit.presses = presses
    report = visit.run()
    assert verdicts(report) == ["ok", "warn", *(["ok"] * 4 if presses else ["FAIL", "warn"])]
    assert ("delete it by hand" in report["clean-up"]) != presses
    visit.assert_nothing_is_left(posts=int(not presses))


def test_a_press_that_never_arrives_is_put_down_to_the_way_in(visit, settings):
    visit.presses = False
    assert "`dibs poll`" in visit.run()["press"]
    visit.assert_nothing_is_left()
    settings.PUBLIC_URL = f"http://127.0.0.1:{refusing_port()}"
    assert "The webhook: None is registered. Run `dibs setwebhook`" in visit.run()["press"]
    assert visit.error == "To mend: press."


def test_a_banned_operator_is_told_so(visit):
    set_banned(lock_holder("tg:7"), True, "bob")
    assert ": banned). Press from an account" in visit.run()["press"]
    visit.assert_nothing_is_left()


def test_a_press_that_fails_shows_its_error(visit, monkeypatch):
    monkeypatch.setattr("pools.claiming.claim_slots", lambda *_: 1 / 0)
    visit.dibs.expects_failures = True
    assert "failed with ZeroDivisionError" in visit.run()["press"]
    assert "ZeroDivisionError" in SeenUpdate.objects.get(kind="callback_query").error
    visit.assert_nothing_is_left()


def test_a_winner_who_never_opens_the_bot(visit):
    visit.follows = False
    assert "did not start or unblock" in visit.run()["collect"]
    assert visit.error == "To mend: collect."
    visit.assert_nothing_is_left()


def test_a_code_that_came_without_the_link_does_not_prove_the_link(visit):
    visit.follows = False
    visit.after_press = lambda: visit.dibs.say(visit.person, "/mine")
    report = visit.run()
    assert verdicts(report) == ["ok", "ok", "ok", "warn", "ok", "ok"]
    assert "not through the link" in report["collect"]
    visit.assert_nothing_is_left()
    assert "run this again with one that has not" in visit.run()["collect"]


@pytest.mark.parametrize(
    ("method", "fault", "step", "cause"),
    [
        ("sendMessage", Cut(), "collect", "The code may not have arrived"),
        (
            "sendMessage",
            Error(400, "Bad Request: chat not found"),
            "collect",
            "The code was refused",
        ),
        ("editMessageText", Error(403), "edit", "Make the bot an admin"),
    ],
)
def test_a_later_call_that_fails(visit, method, fault, step, cause):
    visit.before_press = lambda post: visit.telegram.fail(method, fault)
    assert cause in visit.run()[step]
    assert visit.error == f"To mend: {step}."
    visit.assert_nothing_is_left()


def test_a_post_that_cannot_be_deleted_is_named(visit):
    visit.telegram.fail("deleteMessage", Error(403))
    assert "Delete the post in " in visit.run()["clean-up"]
    visit.assert_nothing_is_left(posts=1)


def test_an_interruption_cleans_up(visit):
    visit.before_press = lambda post: visit.stop()
    assert verdicts(visit.run()) == ["ok", "ok", "FAIL", "ok"]
    assert visit.error == "The live check was interrupted."
    visit.assert_nothing_is_left()


def test_what_a_killed_check_left_goes_and_an_operators_pool_stays(visit):
    registration.refresh_profile()
    left = scratch.make_pool(timedelta(minutes=5))
    announce(left, CHANNEL, scratch.ACTOR)
    visit.dibs.drain()
    own = create_pool("doctor-visits", "command", capacity=1)
    report = visit.run()
    assert report["leftovers"].startswith(f"ok: {left.slug} is closed")
    assert (visit.telegram.messages(CHANNEL), list(Pool.objects.unclosed())) == ([], [own])


@pytest.mark.parametrize(
    "flags", [["--live"], ["--chat=@drops"], ["--live", "--chat=@a", "--wait=0"]]
)
def test_flags_that_make_no_check_are_refused(flags):
    with pytest.raises(CommandError, match=r"go together|1 to 3,600"):
        call_command("doctor", *flags)


@pytest.mark.long
def test_against_real_processes_to_the_end_and_then_to_ctrl_c(deployment, telegram):
    telegram.add_chat(CHANNEL, username="drops")
    deployment.env["TELEGRAM_API_URL"] = telegram.url
    deployment.start("up", f"--port={free_port()}").wait_output("Dibs is up")
    person = telegram.person(7)

    doctor = deployment.start("doctor", "--live", "--chat", str(CHANNEL))
    doctor.wait_output("you   press")
    (post,) = telegram.messages(CHANNEL)
    (label,) = buttons(post)
    assert person.see(person.wait_answer(person.tap(post, label))).start
    assert doctor.wait(180) == 0, doctor.output
    for step in (*STEPS, "invoice", "pass", "new-photo", "menu"):
        assert f"\nok    {step} " in doctor.output
    assert "\nwarn" not in doctor.output
    ((code,),) = deployment.sql("SELECT value FROM pools_code")
    assert code in "".join(message.get("text", "") for message in person.messages)

    doctor = deployment.start("doctor", "--live", "--chat", "@drops")
    doctor.wait_output("you   press")
    assert doctor.stop(signal.SIGINT) == 1
    assert "ok    clean-up" in doctor.output and telegram.messages(CHANNEL) == []
    assert deployment.status()["warnings"] == []
