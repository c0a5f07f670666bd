from tests.bot.sandbox.rig import api, hook, sandbox

__all__ = ["api", "hook", "sandbox"]
