"""The steps of a live check. It reads the database, and never what the bot's words say."""

from collections.abc import Callable
from datetime import timedelta
from time import sleep
from typing import TypeVar

from django.core.management import CommandError
from django.db import DatabaseError
from django.utils import timezone

from bot.channels.causes import MAY_NOT_POST, cure_for_post
from bot.channels.lookup import WAIT, Chat, bot_may_post, find_place, look_up
from bot.models import Contact, Message, SeenUpdate
from bot.posts.models import Post
from bot.posts.publishing import announce
from bot.registration import learn_username, webhook_url
from bot.telegram.client import TelegramError
from bot.telegram.outcomes import Verdict
from config.monitoring.doctor import Doubt, Finding, examine, finding_of
from config.monitoring.figures import read_figures
from config.monitoring.live import scratch
from pools.concerns import FINDERS, Rank
from pools.errors import Refused
from pools.models import Claim, Pool

T = TypeVar("T")
State = Message.State
LOOK_EVERY = 0.25
# For a call in flight to end, and for an app to follow a link once the code has arrived anyway.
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
        self.named, self.patience, self.report = chat, patience, report
        self.stopped = False

    def stop(self) -> None:
        """Safe in a signal handler. It never cuts the cleaning up short."""
        self.stopped = True

    def run(self) -> None:
        ready = list(examine(["workers", "token"]))
        for finding in ready:
            self.report(finding)
        if any(finding.verdict == "FAIL" for finding in ready):
            return
        if scratch.unfinished_pools():
            self._take("leftovers", lambda: self._clean_up(scratch.unfinished_pools()))
        steps = {
            "chat": self._find_chat,
            "post": self._post,
            "press": self._press,
            "collect": self._collect,
            "edit": self._edit,
        }
        try:
            for name, step in steps.items():
                if not self._take(name, step):
                    break
        finally:
            if hasattr(self, "pool"):
                self._take("clean-up", lambda: self._clean_up([self.pool]))

    def _take(self, name: str, step: Callable[[], str]) -> bool:
        self.report(finding := finding_of(name, step))
        return finding.verdict != "FAIL"

    def _find_chat(self) -> str:
        try:
            chat, self.topic_id = find_place(self.named)
            self.chat = chat if chat.type else look_up(str(chat.id))
            may_post = bot_may_post(self.chat)
        except TelegramError as error:
            if error.outcome.verdict is not Verdict.REFUSED:
                raise
            raise CommandError(_refusal(error.outcome.error)) from None
        except Refused as error:
            cure = "Give a channel or group that the bot is in, by its @username, id or link."
            raise CommandError(f"{str(error).rstrip('.')}. {cure}") from None
        if not may_post:
            raise CommandError(f"{MAY_NOT_POST} {cure_for_post(MAY_NOT_POST)}")
        return f"The bot may post in {self.chat.name}."

    def _post(self) -> str:
        self._heed_stop()
        self.username = learn_username(WAIT)
        # The four steps that wait, and some room.
        self.pool = scratch.make_pool(timedelta(seconds=5 * self.patience, minutes=1))
        self.post = announce(self.pool, self.chat.id, scratch.ACTOR, topic_id=self.topic_id)
        settled = Message.objects.filter(post=self.post).exclude(state__in=Message.PENDING)
        message = self._wait(settled.first)
        if message and message.state == State.UNKNOWN:
            raise Doubt(f"{_unanswered(message)} If the post is there, the check goes on.")
        self._require_sent(message, "The post")
        return f"The scratch pool {self.pool.slug} is posted."

    def _press(self) -> str:
        self._ask("press", f"In {self.chat.name}, press the button of “{self.pool.title}”.")
        updates = scratch.updates_about(self.pool)
        presses = updates.filter(kind="callback_query")
        press = self._wait(lambda: presses.first() or self._failed_update())
        self._require_no_failure()
        if not press:
            raise CommandError(f"No press arrived {self._in_time}. {_why_nothing_arrives()}")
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

        self._wait(has_ended)
        self._require_no_failure()
        reachable = Contact.objects.filter(pk=self.claim.holder_id, blocked=False)
        if not reachable.exists():
            raise CommandError(
                f"The winner did not start or unblock {bot} {self._in_time}. If the press did not "
                "open that chat, update the app, or use the link in the post. If it did and you "
                f"pressed Start: {_why_nothing_arrives()}"
            )
        self._require_sent(settled.first(), "The code")
        if not self.was_led_to_bot:
            return (
                f"The code was sent at once, because this account had started {bot}. "
                "To try a newcomer's way there, run this again with one that has not."
            )
        if not self._wait(starts.exists, min(self.patience, BRIEF_SECONDS)):
            raise Doubt(
                f"The code was sent, but not through the link to {bot} that answered the press. "
                "If the app did not open it, update the app and run this again."
            )
        return "The winner followed the link, and was sent their code."

    def _edit(self) -> str:
        edits = Message.objects.filter(edited_post=self.post, created_at__gte=self.claim.claimed_at)
        self._require_sent(self._wait(edits.exclude(state__in=Message.PENDING).first), "The edit")
        return "The post now says that the slot is taken."

    def _clean_up(self, pools: list[Pool]) -> str:
        left = []
        try:
            for pool in pools:
                scratch.shut(pool)
            _until(lambda: all(map(scratch.is_quiet, pools)), BRIEF_SECONDS)
            for pool in pools:
                left += scratch.remove(pool)
        except DatabaseError as error:
            raise CommandError(f"Run this again to finish. The database says: {error}") from None
        closed = " ".join(f"{pool.slug} is closed and hidden." for pool in pools)
        if left:
            raise Doubt(" ".join([closed, *left]))
        return f"{closed} No post is left."

    def _ask(self, step: str, what: str) -> None:
        self.report(Finding(step, "you", f"{what} Waiting up to {self.patience:g} s."))

    def _wait(self, look: Callable[[], T], seconds: float | None = None) -> T:
        def look_unless_stopped() -> T:
            self._heed_stop()
            if not Pool.objects.unclosed().filter(pk=self.pool.pk).exists():
                raise CommandError("An operator or another live check has closed the scratch pool.")
            return look()

        return _until(look_unless_stopped, seconds or self.patience)

    def _heed_stop(self) -> None:
        if self.stopped:
            raise CommandError("Interrupted. Run the check again to finish it.")

    @property
    def _in_time(self) -> str:
        return f"in {self.patience:g} s"

    def _failed_update(self) -> SeenUpdate | None:
        return scratch.updates_about(self.pool).filter(state=SeenUpdate.State.FAILED).first()

    def _require_no_failure(self) -> None:
        if failed := self._failed_update():
            cause = failed.error.strip().rpartition("\n")[2]
            raise CommandError(
                f"Update {failed.update_id} arrived, and failed with {cause}. Its page in the "
                "admin has the whole error. Check that every process runs the same version."
            )

    def _require_sent(self, message: Message | None, what: str) -> None:
        if not message:
            raise CommandError(f"{what} did not leave {self._in_time}. {_why_nothing_leaves()}")
        if message.state == State.UNKNOWN:
            raise CommandError(f"{what} may not have arrived. {_unanswered(message)}")
        if message.state == State.CANCELLED:
            raise CommandError(f"{what} was cancelled in the send queue. {message.error}")
        if message.state == State.FAILED:
            raise CommandError(f"{what} was refused. {_refusal(message.error)}")


def _until(look: Callable[[], T], seconds: float) -> T:
    deadline = timezone.now() + timedelta(seconds=seconds)
    while not (found := look()) and timezone.now() < deadline:
        sleep(LOOK_EVERY)
    return found


def _refusal(error: str) -> str:
    return f"Telegram says “{error}”. {cure_for_post(error)}"


def _unanswered(message: Message) -> str:
    return f"Telegram gave no clear answer ({message.error}). Check the workers' network."


def _why_nothing_leaves() -> str:
    if warnings := _warnings(Rank.WORKERS, Rank.NOTHING_LEAVES):
        return warnings
    if error := read_figures().pace.trouble_detail:
        return f"The workers report “{error}”. Check their token, network and proxy."
    return "The send queue may be long, or no worker sends. Look at it in the admin."


def _why_nothing_arrives() -> str:
    *_, webhook = examine(["webhook"])
    if webhook.verdict in ("FAIL", "warn"):
        return f"The webhook: {webhook.text}"
    way_in = "the web server" if webhook_url() else "`dibs up` or `dibs poll`"
    return _warnings(Rank.NOTHING_ARRIVES) or (
        f"Check that {way_in} is running on this database, and that no other program uses this "
        "token. For more time, add --wait."
    )


def _warnings(*ranks: Rank) -> str:
    figures = read_figures()
    found = [each for find, rank in FINDERS.items() if rank in ranks for each in find(figures)]
    return " ".join(f"{concern.title}. {concern.advice}" for concern in found)
