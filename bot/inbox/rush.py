from bot.inbox.hooks import are_arriving as is_on

__all__ = ["is_on"]
