"""The drop beside another checkout of Dibs, such as the last release: OTHER=/its/folder."""

import os
from functools import partial

from tests.benchmarks.intake import alternate, drop


def beside_another_checkout(rig, rounds):
    if not (other := os.environ.get("OTHER")):
        print("Beside another checkout: skipped, since OTHER names none")
        return
    theirs = {"template": rig.template(PYTHONPATH=other), "PYTHONPATH": other}
    for title, people, slots in (("The drop", 20_000, 1_000), ("Everybody wins", 5_000, 5_000)):
        run = partial(drop, rig, people, slots, 100)
        alternate(f"{title}, beside {other}", rounds, this=run, other=partial(run, **theirs))
    run = partial(drop, rig, 20_000, 1_000, 100, presses=True)
    alternate(
        f"The drop by presses, beside {other}", rounds, this=run, other=partial(run, **theirs)
    )
