"""/new: making a pool in the chat, one question at a time."""
