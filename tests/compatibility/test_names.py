"""Whatever the release offered by name is still there, and takes the calls that it took."""

import inspect
import re
from functools import reduce
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.compatibility import surface

RELEASED = surface.read_listing(Path(__file__).with_name("released.txt"))
MODULES = [heading for heading in RELEASED if heading not in surface.LISTS]


def old_signature(parameters):
    return inspect.signature(eval(f"lambda {parameters.replace('=', '=None')}: None"))


def broken_calls(old, new):
    """Each argument is its own name, so one that lands in another's place shows."""
    named = [p for p in old.parameters.values() if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    for given in (named, [p for p in named if p.default is p.empty]):
        by_place = [p.name for p in given if p.kind is not p.KEYWORD_ONLY]
        only_by_place = [p.name for p in given if p.kind is p.POSITIONAL_ONLY or p.name == "self"]
        for args in (by_place, only_by_place):
            try:
                bound = new.bind(*args, **{p.name: p.name for p in given if p.name not in args})
            except TypeError as error:
                yield str(error)
                continue
            for name, value in bound.arguments.items():
                if isinstance(value, str) and value != name and value not in only_by_place:
                    yield f"{value} is taken as {name}"
    for p in old.parameters.values():
        if p not in named and p.kind not in {each.kind for each in new.parameters.values()}:
            yield f"{p} is gone"


def declares(owner, name):
    """A field of a dataclass or of a serializer need not be an attribute of its class."""
    annotated = any(name in vars(base).get("__annotations__", {}) for base in owner.__mro__)
    tables = ("_declared_fields", "declared_fields")
    return annotated or any(name in getattr(owner, table, ()) for table in tables)


def fault_of(module, word):
    path, parameters = re.fullmatch(r"([\w.]+)(?:\((.*)\))?", word).groups()
    *owners, name = path.split(".")
    try:
        owner = reduce(getattr, owners, module)
        if owners and parameters is None and declares(owner, name):
            return None
        thing = getattr(owner, name)
    except AttributeError:
        return "it is gone"
    if parameters is None:
        return None
    if not callable(thing):
        return "it cannot be called"
    return next(broken_calls(old_signature(parameters), inspect.signature(thing)), None)


@pytest.mark.parametrize("package", surface.PACKAGES)
def test_every_name_is_in_its_old_module_and_takes_its_old_arguments(package):
    faults = []
    for name in MODULES:
        if name.partition(".")[0] == package:
            try:
                module = import_module(name)
            except ImportError as error:
                faults.append(f"{name}: {error}")
                continue
            found = ((word, fault_of(module, word)) for word in RELEASED[name])
            faults += [f"{name}:{word}: {fault}" for word, fault in found if fault]
    assert sum(name.startswith(f"{package}.") for name in MODULES) > 40
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("kind", surface.LISTS)
def test_nothing_is_missing_among(kind):
    released = {word for word in RELEASED[kind] if not word.endswith("!")}
    assert released
    assert released - set(surface.LISTS[kind]()) == set()


def test_no_released_command_requires_more_than_it_did():
    released = set(RELEASED["commands"])
    required = {word for word in surface.commands() if word.endswith("!")}
    assert {word for word in required if word.partition(":")[0] in released} <= released


@pytest.mark.parametrize(
    ("now", "fault"),
    [
        (lambda a, b=1, new=2, *, c=3: None, None),
        (lambda *args, **kwargs: None, None),
        (lambda a, *, b=1, c=3: None, "too many positional"),
        (lambda a, b, *, c=3: None, "missing a required argument: 'b'"),
        (lambda a, new=2, b=1, *, c=3: None, "b is taken as new"),
        (lambda renamed, b=1, *, c=3: None, "a is taken as renamed"),
        (lambda a, b=1: None, "unexpected keyword argument 'c'"),
        (7, "cannot be called"),
    ],
)
def test_the_check_tells_a_break_from_an_addition(now, fault):
    module = SimpleNamespace(f=now)
    found = fault_of(module, "f(a,b=,*,c=)")
    assert fault in found if fault else found is None
    assert fault_of(module, "g") == "it is gone"
