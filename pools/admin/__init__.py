"""The admin for pools. `bot.admin` registers pools and people, adding their Telegram side."""
