# SPDX-License-Identifier: MIT
"""Runs the memlift command for the tests, and reads what it says.

The build is build-test/, or the folder that MEMLIFT_BUILD names.
"""

import json
import os
import re
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("MEMLIFT_BUILD", ROOT / "build-test")).resolve()
MEMLIFT = BUILD / "memlift"
PIGLIT = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "memlift", "piglit")

Json = dict[str, Any]

# One GPU of each generation that the passes are tested on.
GPUS = ["vega10", "navi21", "navi31", "gfx1201"]


def environment(**variables: str) -> dict[str, str]:
    """The caller's environment, without the variables that steer the drivers."""
    steering = ("MEMLIFT", "RADV_DEBUG", "RADV_PERFTEST", "AMD_DEBUG", "NO_COLOR")
    return {k: v for k, v in os.environ.items() if k not in steering} | variables


def memlift(
    *args: object,
    status: int | None = 0,
    env: dict[str, str] | None = None,
    timeout: float = 600,
    **kwargs: Any,
) -> subprocess.CompletedProcess[str]:
    """Runs `memlift ARGS...` and checks its exit status, unless status is None.

    env holds variables to add. Other arguments, such as input and cwd, go to subprocess.run().
    """
    kwargs.setdefault("stdin", None if "input" in kwargs else subprocess.DEVNULL)
    done = subprocess.run(
        [MEMLIFT, *map(str, args)],
        env=environment(**env or {}),
        capture_output=True,
        encoding="utf-8",
        errors="surrogateescape",
        timeout=timeout,
        **kwargs,
    )
    assert status in (None, done.returncode), f"exit status {done.returncode}\n{done.stderr}"
    return done


def memlift_json(*args: object, **kwargs: Any) -> Any:
    """The parsed output of `memlift ARGS... --format json`."""
    return json.loads(memlift(*args, "--format", "json", **kwargs).stdout)


@dataclass(repr=False)
class Shader:
    """One executable of `memlift compile --format json`; docs/formats.md has the fields."""

    executable: Json
    # Dicts with applied, pass, rewrite, line, subject, message, advice and more.
    remarks: list[Json]

    @property
    def stats(self) -> Any:
        """By the driver's names: "VGPRs", "LDS size", "Scratch size", "Latency"..."""
        return self.executable["stats"]

    @property
    def isa(self) -> str:
        return str(self.executable["isa"])

    @property
    def nir(self) -> str:
        return str(self.executable["nir"])

    @property
    def instructions(self) -> list[str]:
        """Each instruction's text, without its encoding, and with repeats written out."""
        found: list[str] = []
        for line in self.isa.splitlines():
            if repeat := re.fullmatch(r"\t\(then repeated (\d+) times\)", line):
                found += found[-1:] * int(repeat[1])
            elif line.startswith("\t"):
                found.append(line.partition(";")[0].strip())
        return found

    @property
    def opcodes(self) -> list[str]:
        return [instruction.split()[0] for instruction in self.instructions]

    def find(self, pattern: str) -> list[str]:
        """The instructions that start with a match of the regular expression."""
        return [text for text in self.instructions if re.match(pattern, text)]

    def count(self, pattern: str) -> int:
        return len(self.find(pattern))

    def applied(self, pass_name: str, rewrite: str | None = None) -> list[Json]:
        """The remarks of a pass that say it did something."""
        return self._remarks(True, pass_name, rewrite)

    def missed(self, pass_name: str, rewrite: str | None = None) -> list[Json]:
        return self._remarks(False, pass_name, rewrite)

    def _remarks(self, applied: bool, pass_name: str, rewrite: str | None) -> list[Json]:
        return [
            r
            for r in self.remarks
            if r["applied"] == applied
            and r["pass"] == pass_name
            and rewrite in (None, r["rewrite"])
        ]

    def __repr__(self) -> str:
        remarks = [f"{r['line']}: {r['pass']}/{r['rewrite']}: {r['message']}" for r in self.remarks]
        return "\n".join([self.executable["name"], *remarks, self.executable.get("isa", "")])


def compile_files(
    paths: Iterable[Path],
    *args: object,
    gpu: str = "navi21",
    driver: str = "radv",
    setting: str = "",
    emit: str = "isa,remarks",
    env: dict[str, str] | None = None,
) -> list[Shader]:
    """A Shader for each file, in one run. setting is the value of MEMLIFT, such as "off".

    Remarks take a second compile with RADV, so leave them out of emit where they are not needed.
    """
    output = memlift_json(
        "compile",
        "--gpu",
        gpu,
        "--driver",
        driver,
        "--emit",
        emit,
        *args,
        *paths,
        env={"MEMLIFT": setting, **(env or {})},
    )
    return [
        Shader(result["executables"][-1], result.get("remarks", [])) for result in output["shaders"]
    ]


def compile_file(path: Path, *args: object, **kwargs: Any) -> Shader:
    """The Shader for one file: of several stages, the last. See compile_files()."""
    return compile_files([path], *args, **kwargs)[0]
