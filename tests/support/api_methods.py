"""What Dibs's source asks of the Bot API, read from its string literals and keyword arguments."""

import ast
from functools import cache

from config.rehearsal.deployment import PACKAGE_ROOT
from tests.support.botapi import methods

# These play Telegram's part, make no calls, or only take parts out of a message.
LEFT_OUT = {"sandbox", "rehearsal", "migrations", "forms.py"}


@cache
def words_in_source():
    words = set()
    for package in ("bot", "config", "pools"):
        for path in (PACKAGE_ROOT / package).rglob("*.py"):
            if LEFT_OUT.isdisjoint(path.relative_to(PACKAGE_ROOT).parts):
                for node in ast.walk(ast.parse(path.read_bytes())):
                    if isinstance(node, ast.Constant | ast.keyword):
                        words.add(node.arg if isinstance(node, ast.keyword) else node.value)
    return words


def methods_that_dibs_calls():
    known = {getattr(getattr(methods, name), "__api_method__", None) for name in methods.__all__}
    # `close` is a method of the Bot API, and also an ordinary word.
    return {name for name in known & words_in_source() if isinstance(name, str)} - {"close"}
