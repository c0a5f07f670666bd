from bot.turns import ChatsToAsk, Response

__all__ = ["ChatsToAsk", "Response"]
