"""What people write to the bot that is no command, and what operators write back."""
