# SPDX-License-Identifier: MIT
"""The Vulkan CTS, run by the user's deqp-vk through RADV."""

import re
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from .suite import Command, Suite

START = re.compile(r"Test case '(.*)'\.\.")
VERDICT = re.compile(r"  (Pass|QualityWarning|CompatibilityWarning|Waiver|NotSupported|Fail|"
                     r"ResourceError|InternalError|Crash|Timeout|DeviceLost) \(")
STATUSES = {"Pass": "pass", "QualityWarning": "pass", "CompatibilityWarning": "pass",
            "Waiver": "skip", "NotSupported": "skip"}

# These never draw. The first give their buffers vertex usage, and the second need two families.
WANTS_GRAPHICS_QUEUE = re.compile(r".*\.robustness\..*\.comp|.*_compute_only_queue\b.*")
GRAPHICS_ON_COMPUTE = {"RADV_NO_GRAPHICS_QUEUE": "0", "RADV_GRAPHICS_ON_COMPUTE": "1"}


class Cts(Suite):
    batch_size = 500

    def __init__(self, deqp: Path, memlift: Path, simulate: bool) -> None:
        self.deqp, self.memlift, self.simulate = deqp.absolute(), memlift, simulate

    def arguments(self, scratch: Path) -> list[str]:
        return [str(self.deqp), f"--deqp-log-filename={scratch}/log.qpa",
                "--deqp-log-images=disable", "--deqp-log-shader-sources=disable",
                "--deqp-log-flush=disable"]

    def group(self, case: str) -> object:
        """By name too, so that the slow groups are spread over the jobs."""
        return tuple(case.split(".")[1:3]), bool(WANTS_GRAPHICS_QUEUE.fullmatch(case))

    def cases(self, patterns: Sequence[str]) -> list[str]:
        wild = [pattern for pattern in patterns if "*" in pattern]
        names = dict.fromkeys(pattern for pattern in patterns if "*" not in pattern)
        if wild:
            with tempfile.TemporaryDirectory() as scratch:
                listing = subprocess.run(
                    [self.memlift.absolute(), "exec", "--noop", "--",
                     *self.arguments(Path(scratch)), "--deqp-runmode=stdout-caselist",
                     f"--deqp-case={','.join(wild)}"],
                    cwd=self.deqp.parent, stdout=subprocess.PIPE, text=True, check=True).stdout
            names |= dict.fromkeys(re.findall(r"^TEST: (.*)$", listing, re.MULTILINE))
        return list(names)

    def command(self, cases: Sequence[str], scratch: Path) -> Command:
        """The second side to run a batch finds its SPIR-V in the suite's cache."""
        (scratch / "cases.txt").write_text("".join(f"{case}\n" for case in cases))
        arguments = [*self.arguments(scratch), f"--deqp-caselist-file={scratch}/cases.txt",
                     "--deqp-shadercache=enable", "--deqp-shadercache-truncate=disable",
                     f"--deqp-shadercache-filename={scratch}/shaders.bin"]
        if self.simulate and WANTS_GRAPHICS_QUEUE.fullmatch(cases[0]):
            return Command(arguments, GRAPHICS_ON_COMPUTE, self.deqp.parent)
        return Command(arguments + ["--deqp-compute-only=enable"] * self.simulate, {},
                       self.deqp.parent)

    def starts(self, line: str, waiting: Sequence[str]) -> str | None:
        start = START.match(line)
        return start[1] if start and start[1] in waiting else None

    def ends(self, line: str) -> str | None:
        verdict = VERDICT.match(line)
        return STATUSES.get(verdict[1], "fail") if verdict else None
