# SPDX-License-Identifier: MIT
"""Generated shaders reach every home of the arrays pass, and stock and memlift agree on them."""

import itertools
import re

from harness import MEMLIFT

from .case import generate
from .hunt import hunt
from .runs import Setup

HOMES = ["source", "bits", "relative", "selects", "lds", "stack", "window"]


def test_every_home_is_reached(monkeypatch):
    monkeypatch.delenv("MEMLIFT", raising=False)

    def with_array(prefix):
        """The first seeds with the kind of array that arrays.py names so."""
        name = re.compile(rf"\b{prefix}\d+_\[")
        return itertools.islice(
            (seed for seed in itertools.count(2000) if name.search(generate(seed).text())), 20)

    tally = hunt(Setup(MEMLIFT), sorted({seed for kind in "afstw" for seed in with_array(kind)}))
    assert not {seed: outcome.message for seed, (_, outcome) in tally.failures.items()}
    assert [home for home in HOMES if not tally.changed[f"arrays/{home}"]] == []
