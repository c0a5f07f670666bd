from bot.channels.supergroups import follow_migration
from bot.outbox import kinds

kinds.on_chat_migrated.append(follow_migration)
