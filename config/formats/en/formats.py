# Pools have zones of their own, so every time says which zone it is in.
DATETIME_FORMAT = "j M Y, H:i:s T"
