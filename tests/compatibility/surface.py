"""What a version of Dibs offers by name. As a script, it prints the listing in `released.txt`:

    cd CHECKOUT_OF_THE_RELEASE
    DIBS_DATA_DIR=$(mktemp -d) PYTHONPATH=. python -P PATH/TO/surface.py

A listing is words under `[headings]`.
"""

import os
import re
import textwrap
from importlib import import_module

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
        # Django's index of an app has the names of all apps in its pattern.
        elif entry.name != "app_list":
            # Django lists the apps that have a page, in whatever order they were registered.
            yield re.sub(r"(?<=<app_label>)[a-z|]+", "pools|bot|auth", pattern)
            if entry.name:
                yield f"#{entry.name}"


def tasks():
    return sorted(name for name in import_module("config.celery").app.tasks if "dibs." in name)


LISTS = {each.__name__: each for each in (commands, settings, routes, tasks)}


def read_listing(file):
    _, *parts = re.split(r"^\[(\S+)\]$", file.read_text(), flags=re.MULTILINE)
    return dict(zip(parts[::2], map(str.split, parts[1::2]), strict=True))


if __name__ == "__main__":
    os.environ.update(DJANGO_SETTINGS_MODULE="config.settings", DIBS_ENV_FILE=os.devnull)
    django.setup()
    print("Release acfce85, as surface.py lists it. Nothing is ever removed from this file.")
    for heading, words in ((name, find()) for name, find in LISTS.items()):
        lines = textwrap.wrap(" ".join(words), 100, break_long_words=False, break_on_hyphens=False)
        print(f"[{heading}]", *lines, sep="\n")
