"""The machinery's part of what is held about one person."""

from bot.models import Attempt, CommandMark, Contact, Decision, Message, SeenUpdate
from pools.personal import SECTIONS, Section, by_holder, by_telegram_id

SECTIONS |= {
    "chat": Section(Contact, by_holder()),
    "updates": Section(SeenUpdate, by_telegram_id("user_id")),
    "last_commands": Section(CommandMark, by_holder()),
    "messages": Section(Message, by_telegram_id("chat_id")),
    "send_attempts": Section(Attempt, by_telegram_id("chat_id")),
    "send_decisions": Section(Decision, by_telegram_id("message__chat_id")),
}
