import io
import json
import random
import re
from collections import Counter
from itertools import permutations
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

from pools.draws import algorithm
from tests.draws.rules.rig import foresee, giveaway, work
from tests.draws.rules.test_beacon import IDENTITY, ROUNDS
from tests.pools.rig import make_pool

MANUAL = Path(__file__).parents[3] / "docs/reference/giveaways.md"


def run(*command):
    call_command(*command, stdout=(out := io.StringIO()))
    return out.getvalue()


@pytest.fixture
def proof(audited, clock, beacon, members):
    order = foresee(giveaway(prizes=3, people=20, required_chat="-1001"), beacon)
    members[order[1]] = False
    work(clock)
    return json.loads(run("exportdraw", "drop"))


@pytest.fixture
def verify(tmp_path):
    def verify(proof, *flags, encoding="utf-8"):
        text = proof if isinstance(proof, str) else json.dumps(proof)
        (tmp_path / "proof.json").write_text(text, encoding)
        return run("verifydraw", tmp_path / "proof.json", *flags)

    return verify


def by_quicknet():
    """The least that a proof has, with a real round. The test has no database."""
    digest = algorithm.digest_of("spring", 1, [1, 2, 5])
    randomness = algorithm.randomness_of(ROUNDS[1000])
    return {
        "pool": "spring",
        "prizes": 1,
        "tickets": [1, 2, 5],
        "digest": digest,
        "round": 1000,
        "signature": ROUNDS[1000],
        "randomness": randomness,
        "passed_over": [],
        "winners": algorithm.order_of([1, 2, 5], randomness, digest)[:1],
    }


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_proof_under_quicknet_verifies(verify, encoding):
    said = verify(by_quicknet(), encoding=encoding)
    assert "verifies" in said
    assert "another key" not in said


def test_a_proof_under_another_key_says_so(proof, verify, beacon):
    assert "test beacon" in proof["beacon"]
    with pytest.raises(CommandError, match="another key"):
        verify(proof)
    assert "another key" in verify(proof, "--key", beacon.key)
    del proof["public_key"]
    with pytest.raises(CommandError, match="signature is not the beacon's"):
        verify(proof)


def test_changing_anything_that_decides_the_result_fails(proof, verify, beacon):
    winners, tickets, passed = proof["winners"], proof["tickets"], proof["passed_over"]
    last = algorithm.order_of(tickets, proof["randomness"], proof["digest"])[-1]
    other = beacon.signature(proof["round"] + 1)
    changes = {
        "pool": ["drip", "drop\n3"],
        "prizes": [2, 4, "3"],
        "tickets": [
            tickets[:-1],
            [*tickets, 21],
            tickets[::-1],
            [*tickets, 20],
            [True, *tickets[1:]],
        ],
        "digest": ["0" * 64],
        "round": [proof["round"] + 1, 0, 2**64],
        "signature": [other, IDENTITY, None],
        "randomness": [algorithm.randomness_of(other), None],
        "winners": [winners[::-1], winners[:2], [*winners[:2], last], [*winners, last]],
        "passed_over": [
            [],
            passed * 2,
            *([*passed, {"ticket": n, "reason": "banned"}] for n in (winners[0], last, 99)),
        ],
        "sealed_at": [proof["round_at"]],
        "round_at": [proof["sealed_at"]],
    }
    for field, values in changes.items():
        for value in values:
            with pytest.raises(CommandError, match="does not verify"):
                verify(proof | {field: value}, "--key", beacon.key)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not JSON"),
        ("<!doctype html>", "line 1, column 1"),
        ("[" * 100_000, "not JSON text"),
        ("[]", "not the proof"),
        ("{}", "pool is wrong: Field required"),
        ('{"winners": [1], "winners": [2]}', "more than once"),
    ],
    ids=range(6),
)
def test_what_is_no_proof_is_named(verify, text, cause):
    with pytest.raises(CommandError, match=cause):
        verify(text)


def test_there_is_no_proof_before_the_seal(db):
    giveaway()
    make_pool(slug="plain")
    for slug, cause in (("drop", "not been sealed"), ("plain", "not a giveaway")):
        with pytest.raises(CommandError, match=cause):
            run("exportdraw", slug)


def test_the_manuals_lines_repeat_a_draw(proof, tmp_path, monkeypatch, capsys):
    (lines,) = re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    monkeypatch.chdir(tmp_path)
    Path("proof.json").write_text(json.dumps(proof))
    exec(lines, {})
    assert capsys.readouterr().out == f"{proof['winners']}\n"
    Path("proof.json").write_text(json.dumps(proof | {"passed_over": []}))
    with pytest.raises(AssertionError):
        exec(lines, {})


def test_every_order_is_as_likely_as_any_other():
    seeded, tickets = random.Random(15), [1, 2, 10, 1000]
    digest = algorithm.digest_of("spring", 1, tickets)
    orders = Counter(
        tuple(algorithm.order_of(tickets, seeded.randbytes(32).hex(), digest))
        for _ in range(24_000)
    )
    chi_squared = sum((orders[order] - 1000) ** 2 / 1000 for order in permutations(tickets))
    # With 23 degrees of freedom, a fair draw exceeds this once in a thousand seeds.
    assert chi_squared < 49.7
