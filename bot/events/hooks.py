from bot.events import extension as extension
