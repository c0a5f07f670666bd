"""The wire: what Telegram sends, what it accepts, and what its answers prove. No models."""
