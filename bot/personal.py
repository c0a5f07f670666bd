"""The bot's part of what is held about one person."""

from bot.beside.models import Forward
from bot.gates.models import Gate, KeptClaim
from bot.models import Attempt, CommandMark, Contact, Decision, Message, SeenUpdate
from bot.operators.models import OperatorLink
from bot.posts.models import Post
from bot.questions.models import AnswerMark
from pools.personal import Section, by_holder, by_telegram_id

SECTIONS = {
    "chat": Section(Contact, by_holder()),
    "updates": Section(SeenUpdate, by_telegram_id("user_id")),
    "forwarded_updates": Section(Forward, by_telegram_id("user_id")),
    "last_commands": Section(CommandMark, by_holder()),
    "kept_claims": Section(KeptClaim, by_holder(), without=("token",)),
    "last_answers": Section(AnswerMark, by_holder("claim__holder")),
    "operator_links": Section(
        OperatorLink, by_holder(), without=("code_digest", "password_digest")
    ),
    "messages": Section(Message, by_telegram_id("chat_id")),
    "send_attempts": Section(Attempt, by_telegram_id("chat_id")),
    "send_decisions": Section(Decision, by_telegram_id("message__chat_id")),
    "posts": Section(Post, by_telegram_id("chat_id")),
    "failed_membership_checks": Section(Gate, by_telegram_id("failed_for")),
}
