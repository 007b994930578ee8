# SPDX-License-Identifier: MIT
"""Runs the C test programs of this folder, which build their shaders with nir_builder."""

import subprocess
from pathlib import Path

import pytest

from harness import BUILD

HERE = Path(__file__).resolve().parent
PROGRAMS = BUILD / "tests"


@pytest.mark.parametrize("name", sorted(source.stem for source in HERE.glob("*_test.c")))
def test_program(name):
    result = subprocess.run([PROGRAMS / name], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "\nok 1 " in result.stdout
