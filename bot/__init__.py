from bot.moved import MOVED
from pools.kit.moved import keep_importable

keep_importable(MOVED)
