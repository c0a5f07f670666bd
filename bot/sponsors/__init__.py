"""Which chat brought a pool its people, and which chats people joined for it."""
