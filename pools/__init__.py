from pools.kit.moved import keep_importable
from pools.moved import MOVED

keep_importable(MOVED)
