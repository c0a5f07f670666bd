"""What the bot says that is about no one pool: greetings, help, languages and the menu."""
