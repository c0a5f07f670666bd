"""The steps of a live check. It reads the database, and never what the bot's words say."""

from collections.abc import Callable
from datetime import timedelta

from django.core.management import CommandError
from django.db import DatabaseError

from bot.channels.causes import cure_for_post
from bot.channels.lookup import WAIT, Chat, find_place, look_up, obstacles_to_posting
from bot.models import Contact, Message, SeenUpdate
from bot.posts.models import Post
from bot.posts.publishing import announce
from bot.registration import learn_username
from bot.telegram.client import TelegramError
from bot.telegram.outcomes import Verdict
from config.monitoring.doctor import Doubt, Finding, examine, finding_of
from config.monitoring.live import scratch
from config.monitoring.live.report import Result, bug_report
from config.monitoring.live.samples import Samples
from config.monitoring.live.watching import Watcher, refusal, unanswered, until, why_nothing_arrives
from pools.errors import Refused
from pools.models import Claim, Pool

State = Message.State
# This is long enough for a call in flight to end, or for an app to follow a link.
BRIEF_SECONDS = 15.0


class LiveCheck:
    pool: Pool
    post: Post
    claim: Claim
    chat: Chat
    topic_id: int
    username: str
    was_led_to_bot: bool

    def __init__(self, chat: str, patience: float, report: Callable[[Finding], None]) -> None:
        self.named, self.report = chat, report
        self.watcher = Watcher(patience)
        self.results: list[Result] = []

    @property
    def stopped(self) -> bool:
        return self.watcher.stopped

    def stop(self) -> None:
        """Safe in a signal handler. It never cuts the cleaning up short."""
        self.watcher.stopped = True

    def run(self) -> None:
        for finding in examine(["workers", "token"]):
            self.report(finding)
            self.results.append(Result(finding.check, finding.verdict))
        if any(result.verdict == "FAIL" for result in self.results):
            return
        if scratch.unfinished_pools():
            self._take("leftovers", lambda: self._clean_up(scratch.unfinished_pools()))
        drop = {
            "chat": self._find_chat,
            "post": self._post,
            "press": self._press,
            "collect": self._collect,
            "edit": self._edit,
        }
        try:
            if all(self._take(name, step) for name, step in drop.items()):
                self._try_samples()
        finally:
            if self.watcher.pools:
                self._take("clean-up", lambda: self._clean_up(self.watcher.pools))

    def bug_report(self) -> str:
        chat_type = self.chat.type if hasattr(self, "chat") else "unknown"
        return bug_report(self.results, chat_type)

    def _try_samples(self) -> None:
        """A sample that fails says nothing about the others, so they are still tried."""
        samples = Samples(self.watcher, self.chat, self.topic_id, self.claim.holder)
        if not self._take("event", samples.make_event):
            return
        for name, step in samples.steps().items():
            if not self._take(name, step) and self.stopped:
                return

    def _take(self, name: str, step: Callable[[], str]) -> bool:
        self.watcher.judged.clear()
        result = Result(name)
        finding = finding_of(name, lambda: result.record(step, self.watcher.judged))
        result.verdict = finding.verdict
        self.results.append(result)
        self.report(finding)
        return finding.verdict != "FAIL"

    def _find_chat(self) -> str:
        try:
            chat, self.topic_id = find_place(self.named)
            self.chat = chat if chat.type else look_up(str(chat.id))
            obstacle = obstacles_to_posting(self.chat)[False]
        except TelegramError as error:
            if error.outcome.verdict is not Verdict.REFUSED:
                raise
            raise CommandError(refusal(error.outcome.error)) from error
        except Refused as error:
            cure = "Give a channel or group that the bot is in, by its @username, id or link."
            raise CommandError(f"{str(error).rstrip('.')}. {cure}") from None
        if obstacle:
            raise CommandError(f"{obstacle} {cure_for_post(obstacle)}")
        return f"The bot may post in {self.chat.name}."

    def _post(self) -> str:
        self.watcher.require_going_on()
        self.username = learn_username(WAIT)
        # The pool must stay open while each of the four steps that follow waits its full time.
        self.pool = scratch.make_pool(timedelta(seconds=5 * self.watcher.patience, minutes=1))
        self.watcher.pools.append(self.pool)
        self.post = announce(self.pool, self.chat.id, scratch.ACTOR, topic_id=self.topic_id)
        settled = Message.objects.filter(post=self.post).exclude(state__in=Message.PENDING)
        message = self.watcher.wait(settled.first)
        if message and message.state == State.UNKNOWN:
            raise Doubt(f"{unanswered(message)} If the post is there, the check goes on.")
        self.watcher.require_sent(message, "The post")
        return f"The scratch pool {self.pool.slug} is posted."

    def _press(self) -> str:
        self._ask("press", f"In {self.chat.name}, press the button of “{self.pool.title}”.")
        updates = scratch.updates_about(self.pool)
        presses = updates.filter(kind="callback_query")
        press = self.watcher.wait(lambda: presses.first() or self._failed_update())
        self._require_no_failure()
        if not press:
            raise CommandError(f"No press arrived {self.watcher.in_time}. {why_nothing_arrives()}")
        if not (claim := self.pool.claims.select_related("holder").order_by("pk").first()):
            raise CommandError(
                f"The press arrived and won nothing ({press.outcome}). "
                "Press from an account that is not banned."
            )
        self.claim, self.was_led_to_bot = claim, bool((press.answer or {}).get("url"))
        return f"{claim.holder.name or claim.holder} pressed, and won the slot."

    def _collect(self) -> str:
        bot = f"@{self.username}"
        if self.was_led_to_bot:
            self._ask("collect", f"Telegram now opens {bot}. Press Start if it shows that button.")
        news = self.claim.messages.filter(kind=Message.Kind.NEWS).order_by("-pk")
        starts = scratch.updates_about(self.pool).filter(kind="message")
        settled = news.exclude(state__in=[*Message.PENDING, State.CANCELLED])

        def has_ended() -> bool:
            # Whoever has blocked the bot is refused the first message, and gets another on Start.
            ended = settled.exclude(state=State.FAILED, error__icontains="forbidden")
            return ended.exists() or bool(self._failed_update())

        self.watcher.wait(has_ended)
        self._require_no_failure()
        reachable = Contact.objects.filter(pk=self.claim.holder_id, blocked=False)
        if not reachable.exists():
            raise CommandError(
                f"The winner did not start or unblock {bot} {self.watcher.in_time}. If the press "
                "did not open that chat, update the app, or use the link in the post. If it did "
                f"and you pressed Start: {why_nothing_arrives()}"
            )
        self.watcher.require_sent(settled.first(), "The code")
        if not self.was_led_to_bot:
            return (
                f"The code was sent at once, because this account had started {bot}. "
                "To try a newcomer's way there, run this again with one that has not."
            )
        if not self.watcher.wait(starts.exists, min(self.watcher.patience, BRIEF_SECONDS)):
            raise Doubt(
                f"The code was sent, but not through the link to {bot} that answered the press. "
                "If the app did not open it, update the app and run this again."
            )
        return "The winner followed the link, and was sent their code."

    def _edit(self) -> str:
        edits = Message.objects.filter(edited_post=self.post, created_at__gte=self.claim.claimed_at)
        self.watcher.wait_sent(edits, "The edit")
        return "The post now says that the slot is taken."

    def _clean_up(self, pools: list[Pool]) -> str:
        left = []
        try:
            for pool in pools:
                scratch.shut(pool)
            until(lambda: all(map(scratch.is_quiet, pools)), BRIEF_SECONDS)
            for pool in pools:
                left += scratch.remove(pool)
        except DatabaseError as error:
            raise CommandError(f"Run this again to finish. The database says: {error}") from None
        closed = " ".join(f"{pool.slug} is closed and hidden." for pool in pools)
        if left:
            raise Doubt(" ".join([closed, *left]))
        return f"{closed} No post is left."

    def _ask(self, step: str, what: str) -> None:
        self.report(Finding(step, "you", f"{what} Waiting up to {self.watcher.patience:g} s."))

    def _failed_update(self) -> SeenUpdate | None:
        return scratch.updates_about(self.pool).filter(state=SeenUpdate.State.FAILED).first()

    def _require_no_failure(self) -> None:
        if failed := self._failed_update():
            cause = failed.error.strip().rpartition("\n")[2]
            raise CommandError(
                f"Update {failed.update_id} arrived, and failed with {cause}. Its page in the "
                "admin has the whole error. Check that every process runs the same version."
            )
