"""What a version of Dibs offers by name. As a script, it prints the listing in `released.txt`:

    cd CHECKOUT_OF_THE_RELEASE
    DIBS_DATA_DIR=$(mktemp -d) PYTHONPATH=. python -P PATH/TO/surface.py

A listing is words under `[headings]`. A callable has its parameters, with `=` after optional ones.
"""

import ast
import inspect
import os
import re
import textwrap
from importlib import import_module
from pathlib import Path

import django
from django.core.management import get_commands, load_command_class
from django.urls import URLResolver, get_resolver

PACKAGES = ("bot", "config", "pools")


def commands():
    """Each command with its arguments and their choices. `!` marks one that must be given."""
    for name, app in sorted(get_commands().items()):
        if app in PACKAGES:
            yield name
            common = django.core.management.BaseCommand().create_parser("dibs", name)
            inherited = {action.dest for action in common._actions} | {"skip_checks"}
            for action in load_command_class(app, name).create_parser("dibs", name)._actions:
                if action.dest not in inherited:
                    for flag in action.option_strings or [action.dest]:
                        yield f"{name}:{flag}"
                        yield from (f"{name}:{flag}={choice}" for choice in action.choices or ())
                        if action.required and action.nargs != "*":
                            yield f"{name}:{flag}!"


def settings():
    return [name.upper() for name in import_module("config.environment").Environment.model_fields]


def routes(resolver=None, prefix="/"):
    """Each pattern, and after `#` the name by which it is reversed."""
    for entry in (resolver or get_resolver()).url_patterns:
        pattern = f"{prefix}{entry.pattern}"
        if isinstance(entry, URLResolver):
            yield from routes(entry, pattern)
        else:
            yield pattern
            if entry.name:
                yield f"#{entry.name}"


def tasks():
    return sorted(name for name in import_module("config.celery").app.tasks if "dibs." in name)


def handlers():
    return list(import_module("bot.handlers.dispatch").HANDLERS)


LISTS = {each.__name__: each for each in (commands, settings, routes, tasks, handlers)}


def defined_in(body):
    """The names that these statements define or pass on, each with its statement."""
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield node.name, node
        elif isinstance(node, ast.ImportFrom):
            yield from ((each.name, node) for each in node.names if each.asname == each.name)
        elif isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "__all__":
            yield from ((name, node) for name in ast.literal_eval(node.value))
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            for target in getattr(node, "targets", None) or [node.target]:
                names = target.elts if isinstance(target, ast.Tuple) else [target]
                yield from ((name.id, node) for name in names if isinstance(name, ast.Name))


def parameters_of(thing):
    try:
        signature = inspect.signature(thing)
    except (TypeError, ValueError):
        return ""
    bare = [
        each.replace(annotation=each.empty, default=each.empty if each.default is each.empty else 0)
        for each in signature.parameters.values()
    ]
    return str(inspect.Signature(bare)).replace(" ", "").replace("=0", "=")


def names_in(owner, body, prefix=""):
    for name, node in dict(defined_in(body)).items():
        if name.startswith("_") or name == "Meta":
            continue
        thing = getattr(owner, name, None)
        is_definition = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
        # Pydantic makes a model's signature from its fields, which are listed by name.
        has_call = is_definition and not hasattr(thing, "model_fields")
        yield prefix + name + (parameters_of(thing) if has_call else "")
        if isinstance(node, ast.ClassDef):
            yield from names_in(thing, node.body, f"{prefix}{name}.")


def modules():
    for file in sorted(file for package in PACKAGES for file in Path(package).rglob("*.py")):
        if "migrations" not in file.parts and file.stem != "__main__":
            name = ".".join(file.with_suffix("").parts).removesuffix(".__init__")
            yield name, names_in(import_module(name), ast.parse(file.read_text()).body)


def read_listing(file):
    _, *parts = re.split(r"^\[(\S+)\]$", file.read_text(), flags=re.MULTILINE)
    return dict(zip(parts[::2], map(str.split, parts[1::2]), strict=True))


if __name__ == "__main__":
    os.environ.update(DJANGO_SETTINGS_MODULE="config.settings", DIBS_ENV_FILE=os.devnull)
    django.setup()
    print("Release f010470, as surface.py lists it. Nothing is ever removed from this file.")
    for heading, words in [*((name, find()) for name, find in LISTS.items()), *modules()]:
        lines = textwrap.wrap(" ".join(words), 100, break_long_words=False, break_on_hyphens=False)
        print(f"[{heading}]", *lines, sep="\n")
