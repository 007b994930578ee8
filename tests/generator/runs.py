# SPDX-License-Identifier: MIT
"""Runs many scripts in one `memlift run`, stock beside memlift, and judges the differences."""

import json
import os
import re
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .buffers import ALIASED

DIFFERENCE = re.compile(r"(\w+) (\S+) differs in ")
KINDS_OF_FAILURE = (" differs in ", "the driver stopped", "the driver exited", "not done after")

# One script's rows of `memlift run --format json`.
Rows = list[dict[str, Any]]


@dataclass
class Outcome:
    # For each driver that failed, the kind of failure. Reducing a case must keep it.
    failures: set[tuple[str, str]] = field(default_factory=set)
    message: str = ""
    skipped: bool = False
    # The two differ, and it is stock whose result is wrong.
    stock_is_wrong: bool = False
    rewrites: set[str] = field(default_factory=set)


def outcome_of(rows: Rows) -> Outcome:
    outcome = Outcome()
    # Where stock itself crashes, there is nothing to compare with.
    if any(row["driver"] == "stock" and "Segmentation fault" in row["message"] for row in rows):
        return Outcome(skipped=True)

    for row in rows:
        outcome.rewrites.update(row["rewrites"])
        # A crash of lavapipe's own says nothing about memlift or the simulator.
        if row["status"] == "skip" or (row["status"], row["driver"]) == ("fail", "lavapipe"):
            outcome.skipped = True
        elif row["status"] == "fail":
            kind = next((k for k in KINDS_OF_FAILURE if k in row["message"]), "other")
            outcome.failures.add((row["driver"], kind))
            outcome.message += f"{row['driver']}: {row['message']}"
    return outcome


@dataclass(frozen=True)
class Setup:
    memlift: Path
    simulator_seed: int = 1
    lavapipe: bool = False
    # The value of MEMLIFT, if not the caller's.
    switches: str | None = None
    # Whether to leave out Aliased, as GLSL authors do.
    plain_aliases: bool = False

    def arguments(self) -> list[str]:
        return ["--compare", "--remarks", "--seed", str(self.simulator_seed),
                *["--reference", "lavapipe"] * self.lavapipe]

    def as_run(self, script: str) -> str:
        return script.replace(ALIASED, "") if self.plain_aliases else script

    def rows(self, scripts: Sequence[str], arguments: Sequence[str]) -> list[Rows]:
        found: dict[str, Rows] = {f"{n}.vk_shader_test": [] for n in range(len(scripts))}
        if not scripts:
            return []
        with tempfile.TemporaryDirectory() as folder:
            for name, script in zip(found, scripts):
                Path(folder, name).write_text(script)
            done = subprocess.run(
                [self.memlift.absolute(), "run", *arguments, "--format", "json", *found],
                cwd=folder, stdout=subprocess.PIPE, check=False,
                env=os.environ | ({} if self.switches is None else {"MEMLIFT": self.switches}))

        rows = json.loads(done.stdout or "[]")
        if not any(row["status"] == "fail" for row in rows):
            done.check_returncode()
        for row in rows:
            found[row["script"]].append(row)
        return list(found.values())

    def checksums(self, scripts: Sequence[str], arguments: Sequence[str]) -> list[list[list[str]]]:
        """For each script and driver, the values that failed probes observed."""
        return [[re.findall(r"observed: (\w+)", row["message"]) for row in rows]
                for rows in self.rows(scripts, arguments)]

    def run(self, scripts: Sequence[str]) -> list[Outcome]:
        """Stock has faults of its own, so a difference goes to a third opinion."""
        outcomes = [outcome_of(rows) for rows in
                    self.rows([self.as_run(script) for script in scripts], self.arguments())]
        disputed = [(script, outcome) for script, outcome in zip(scripts, outcomes)
                    if {kind for _, kind in outcome.failures} == {" differs in "}]
        probed = [script + "".join(f"probe {kind} crc32 {binding} == 0\n"
                                   for kind, binding in DIFFERENCE.findall(outcome.message))
                  for script, outcome in disputed]

        sides = self.checksums([self.as_run(script) for script in probed], self.arguments())
        if self.plain_aliases:
            references = self.checksums(probed, self.arguments())
        else:
            references = self.checksums([re.sub(r"subgroup_size \d+", "", script)
                                         for script in probed], ["--icd", "lavapipe"])
        for (_, outcome), sums, reference in zip(disputed, sides, references):
            stock, memlift, right = sums[-2], sums[-1], reference[-1]
            # Without Aliased, memlift need not be right where stock is not.
            if stock != right and (memlift == right or self.plain_aliases):
                outcome.failures, outcome.stock_is_wrong = set(), True
        return outcomes
