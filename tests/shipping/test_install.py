"""Dibs as pip installs it, away from the checkout."""

import ast
import json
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

from config.environment import LANGUAGES
from config.rehearsal.processes import Process, free_port
from tests.support.waiting import wait_until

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
    assert sum(name.endswith("/django.mo") for name in held) == len(LANGUAGES) - 1
    assert {"pools/static/pools/qr/decode.js", "pools/static/pools/qr/LICENSE-MIT"} <= held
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


class Installed:
    """`dibs up` in an empty folder, with no settings but those given, and a browser for it."""

    def __init__(self, source, folder, page, **env):
        self.program = install(folder / "venv", source)
        self.page, self.broken = page, []
        page.on("response", lambda answer: answer.status >= 400 and self.broken.append(answer.url))
        self.place = {"env": env, "cwd": folder / "empty"}
        self.place["cwd"].mkdir()
        command = [self.program, "up", f"--port={free_port()}"]
        self.up = Process(command, log=folder / "log", **self.place)

    def printed(self, label):
        self.up.wait_output("Password")
        return re.search(rf"^  {label} +(\S+)", self.up.output, re.MULTILINE)[1]

    def __call__(self, *arguments):
        command = [self.program, *arguments]
        return subprocess.check_output(command, encoding="utf-8", **self.place)

    def log_in(self):
        self.page.goto(self.printed("Admin"))
        self.page.get_by_label("Username").fill(self.printed("Login"))
        self.page.get_by_label("Password").fill(self.printed("Password"))
        self.page.get_by_role("button", name="Log in").click()

    def check_and_stop(self):
        assert self.broken == []
        assert self.up.stop() == 0
        assert "Traceback" not in self.up.output


def test_an_installed_dibs_takes_a_claim_and_shows_it_in_the_admin(tmp_path, page, request):
    dibs = Installed("wheel", tmp_path, page)
    request.addfinalizer(dibs.up.kill)

    page.goto(dibs.printed("Chat"))
    page.get_by_role("textbox", name="Message").fill("/claim demo")
    page.get_by_role("button", name="Send", exact=True).click()
    replies = page.get_by_role("article", name="From Dibs")
    expect(replies.filter(has_text="Demo: three seats is yours")).to_be_visible(timeout=30_000)
    update_id = re.search(r"update (\d+) ", dibs.up.output)[1]
    page.get_by_role("textbox", name="Message").fill("/language de")
    page.get_by_role("button", name="Send", exact=True).click()
    expect(replies.filter(has_text="Ab jetzt spreche ich Deutsch.")).to_be_visible(timeout=30_000)

    dibs.log_in()
    for section, words in {
        "Seen updates": [update_id, "handled"],
        "Claims": ["demo", "granted"],
        "Send queue": ["slot", "sent"],
    }.items():
        page.get_by_role("link", name=section, exact=True).first.click()
        for word in words:
            expect(page.locator("#result_list tbody")).to_contain_text(word, ignore_case=True)
    dibs.check_and_stop()


def heard(person, words):
    """The message with these words, once it has come."""
    return wait_until(lambda: [m for m in person.messages if words in m.get("text", "")], 120)[-1]


@pytest.mark.long
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_dibs_runs_a_drop_a_giveaway_and_an_event_in_german(
    source, telegram, tmp_path, page, request
):
    dibs = Installed(
        source,
        tmp_path,
        page,
        TELEGRAM_BOT_TOKEN=telegram.token,
        TELEGRAM_API_URL=telegram.url,
        DIBS_BEACON_URL=telegram.beacon_url,
        DIBS_BEACON_KEY=telegram.beacon.key,
        DIBS_DRAW_DELAY="4",
        DIBS_LANGUAGE="de",
    )
    request.addfinalizer(dibs.up.kill)
    site = dibs.printed("Admin").removesuffix("/admin/")
    ann, ben = telegram.person(7, "Ann"), telegram.person(8, "Ben")

    dibs("createpool", "drop", "--title=Kurs", "--capacity=1", "--waitlist")
    ann.say("/claim drop")
    heard(ann, "Ein Platz bei Kurs gehört dir.")
    ben.say("/claim drop")
    heard(ben, "Warteliste")
    ann.say("/cancel drop")
    heard(ben, "gehört dir")

    dibs(
        "createpool", "gift", "--title=Buch", "--capacity=1", "--draw", "--closes=2037-01-02T18:00"
    )
    for ticket, person in enumerate([ann, ben], 1):
        person.say("/claim gift")
        heard(person, f"Du nimmst mit Los {ticket} an der Verlosung Buch teil.")
    dibs("drawnow", "gift")
    wait_until(lambda: "Du hast gewonnen!" in str(ann.messages + ben.messages), 120)
    (proof := tmp_path / "proof.json").write_text(dibs("exportdraw", "gift"))
    dibs("verifydraw", proof, f"--key={telegram.beacon.key}")
    (won,) = json.loads(proof.read_text())["winners"]
    heard([ann, ben][won - 1], f"Los {won} holt einen Gewinn bei Buch.")
    page.goto(f"{site}/draws/gift/?lang=de")
    expect(page.get_by_role("heading", name="Gewinnlose")).to_be_visible()

    terms = ("--starts=2037-01-06T19:00", "--place=Bücherei", "--max-party=2")
    dibs("createpool", "quiz", "--title=Quiz", "--capacity=9", *terms)
    ann.say("/claim quiz 2")
    card = heard(ann, "Ort: Bücherei")
    ann.tap(card, "In den Kalender")
    ann.tap(card, "QR-Einlasspass zeigen")
    wait_until(lambda: {"document", "photo"} <= {key for m in ann.messages for key in m}, 120)
    dibs("changeevent", "quiz", "--place=Rathaus", "--tell-holders")
    assert "Ort: Rathaus" in heard(ann, "Zeit oder Ort von Quiz hat sich geändert.")["text"]
    dibs.log_in()
    page.goto(f"{site}/admin/door/quiz/")
    page.get_by_label("Name or pass").fill(re.search(r"Dein Einlasspass: (\S+)", card["text"])[1])
    page.keyboard.press("Enter")
    expect(page.locator("#verdict")).to_contain_text("Let in", timeout=30_000)

    assert "audit is clean" in dibs("audit")
    dibs.check_and_stop()
