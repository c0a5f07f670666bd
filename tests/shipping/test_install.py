"""Dibs as pip installs it, away from the checkout."""

import ast
import re
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from importlib import metadata

import pytest
from django.conf import settings
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from playwright.sync_api import expect

from config.rehearsal.processes import Process, free_port

pytestmark = pytest.mark.once

ROOT = settings.BASE_DIR
PACKAGES = ("bot", "config", "pools")
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
DECLARED = [Requirement(line) for line in PROJECT["dependencies"]]
OFFLINE = ["--quiet", "--no-deps", "--no-build-isolation", "--no-index", "--no-cache-dir"]


def pins(file):
    lines = (ROOT / file).read_text().splitlines()
    found = [Requirement(line) for line in lines if line[:1].isalpha()]
    return {canonicalize_name(pin.name): pin for pin in found}


def applies(requirement, extras=()):
    marker = requirement.marker
    return not marker or any(marker.evaluate({"extra": extra}) for extra in ("", *extras))


def needed(requirement):
    yield requirement
    for further in map(Requirement, metadata.requires(requirement.name) or []):
        if applies(further, requirement.extras):
            yield from needed(further)


def test_requirements_pin_what_the_package_needs_and_nothing_else():
    pinned = pins("requirements.txt")
    everything = [each for requirement in DECLARED for each in needed(requirement)]
    names = {canonicalize_name(requirement.name) for requirement in everything}
    assert names <= set(pinned)
    # A pin with a marker is for some other platform or version of Python.
    assert {name for name, pin in pinned.items() if not pin.marker} <= names
    for requirement in everything:
        (pin,) = pinned[canonicalize_name(requirement.name)].specifier
        assert pin.operator == "==" and pin.version in requirement.specifier, requirement


def test_no_development_tool_is_needed_to_run():
    assert "pytest" in pins("requirements-dev.txt")
    assert not set(pins("requirements-dev.txt")) & set(pins("requirements.txt"))


def imports(node):
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and not node.level:
        yield node.module
    elif not (isinstance(node, ast.If) and "TYPE_CHECKING" in ast.unparse(node.test)):
        for child in ast.iter_child_nodes(node):
            yield from imports(child)


def test_every_import_is_a_declared_dependency():
    declared = {canonicalize_name(requirement.name) for requirement in DECLARED}
    provided = {
        module
        for module, sources in metadata.packages_distributions().items()
        if declared & set(map(canonicalize_name, sources))
    }
    used = {
        name.partition(".")[0]
        for package in PACKAGES
        for file in (ROOT / package).rglob("*.py")
        for name in imports(ast.parse(file.read_text()))
    }
    assert "django" in used
    assert used - provided - sys.stdlib_module_names == set(PACKAGES)


def check_contents(wheel):
    """Every module, template and static file, and nothing from outside their folders."""
    with zipfile.ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
    files = (file for folder in (*PACKAGES, "templates") for file in (ROOT / folder).rglob("*"))
    sources = (file for file in files if file.is_file() and "__pycache__" not in file.parts)
    assert held == {file.relative_to(ROOT).as_posix() for file in sources}
    assert "bot/words/locale/de/LC_MESSAGES/django.mo" in held
    assert {"pools/kit/sql.py", "bot/claims/routes.py", "config/deployment/running.py"} <= held


def install(folder, source):
    """A new virtual environment that borrows the dependencies, and cannot see the checkout."""
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    pip = [folder / "bin/python", "-m", "pip"]
    if source == "wheel":
        subprocess.run([*pip, "wheel", *OFFLINE, ROOT], cwd=folder, check=True)
        (target,) = folder.glob("dibs-*.whl")
        check_contents(target)
    elif (ROOT / ".git").exists():
        target = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("This is not a git checkout.")
    subprocess.run([*pip, "install", "--no-compile", *OFFLINE, target], cwd=folder, check=True)
    return folder / "bin/dibs"


@pytest.mark.parametrize("source", ["wheel", pytest.param("git", marks=pytest.mark.long)])
def test_an_installed_dibs_takes_a_claim_and_shows_it_in_the_admin(source, tmp_path, page, request):
    dibs = install(tmp_path / "venv", source)
    (empty := tmp_path / "empty").mkdir()
    up = Process([dibs, "up", f"--port={free_port()}"], log=tmp_path / "log", env={}, cwd=empty)
    request.addfinalizer(up.kill)
    up.wait_ready(lambda: "Password" in up.output)
    shown = dict(re.findall(r"^  (\w+) +(\S+)", up.output, re.MULTILINE))
    broken = []
    page.on("response", lambda answer: answer.status >= 400 and broken.append(answer.url))

    page.goto(shown["Chat"])
    page.get_by_role("textbox", name="Message").fill("/claim demo")
    page.get_by_role("button", name="Send", exact=True).click()
    replies = page.get_by_role("article", name="From Dibs")
    expect(replies.filter(has_text="Demo: three seats is yours")).to_be_visible(timeout=30_000)
    update_id = re.search(r"update (\d+) ", up.output)[1]
    page.get_by_role("textbox", name="Message").fill("/language de")
    page.get_by_role("button", name="Send", exact=True).click()
    expect(replies.filter(has_text="Ab jetzt spreche ich Deutsch.")).to_be_visible(timeout=30_000)

    page.goto(shown["Admin"])
    page.get_by_label("Username").fill(shown["Login"])
    page.get_by_label("Password").fill(shown["Password"])
    page.get_by_role("button", name="Log in").click()
    for section, words in {
        "Seen updates": [update_id, "handled"],
        "Claims": ["demo", "granted"],
        "Send queue": ["slot", "sent"],
    }.items():
        page.get_by_role("link", name=section, exact=True).first.click()
        for word in words:
            expect(page.locator("#result_list tbody")).to_contain_text(word, ignore_case=True)
    assert broken == []
    assert up.stop() == 0
    assert "Traceback" not in up.output
