# SPDX-License-Identifier: MIT
"""A sample of generated shaders: stock, memlift and lavapipe agree. tools/hunt runs more."""

import pytest

from harness import MEMLIFT

from .case import generate, is_portable
from .hunt import PASSES, hunt
from .reduce import reduce
from .runs import Setup
from .tree import statement


@pytest.fixture(autouse=True)
def every_pass_on(monkeypatch):
    monkeypatch.delenv("MEMLIFT", raising=False)


def checked(tally):
    assert not {seed: outcome.message for seed, (_, outcome) in tally.failures.items()}
    assert tally.skipped <= tally.cases // 50
    return tally


@pytest.mark.parametrize("first", [0, 150])
def test_stock_and_memlift_agree(first):
    tally = checked(hunt(Setup(MEMLIFT), range(first, first + 150)))
    assert all(tally.changed[name] >= 10 for name in PASSES)


def test_the_simulator_and_lavapipe_agree():
    seeds = [seed for seed in range(1000, 1240) if is_portable(seed)]
    checked(hunt(Setup(MEMLIFT, lavapipe=True), seeds))


def test_a_seed_always_gives_the_same_script():
    assert generate(7).text() == generate(7).text() != generate(8).text()


def test_a_difference_is_found_and_reduced():
    """The subgroup size is one thing that lavapipe and RADV do not share."""
    case = next(each for each in map(generate, range(0, 400, 4)) if "return;" not in each.text())
    planted = statement("v3 = gl_SubgroupSize;")
    case.tree.parts.insert(-2, [planted])
    setup = Setup(MEMLIFT, lavapipe=True)
    outcome, = setup.run([case.text()])
    assert outcome.failures == {("stock", " differs in ")}

    before = len(list(case.tree.members()))
    reduce(case, setup, outcome)
    left = list(case.tree.members())
    assert planted in left and len(left) <= 3 < before
