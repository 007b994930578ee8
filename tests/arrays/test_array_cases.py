# SPDX-License-Identifier: MIT
"""Compiles and runs the cases of every home.

One test takes all the cases, since starting a driver costs more than compiling one, and reports
every case that fails.
"""

import pytest

import lds_cases
import register_cases
import source_cases
import window_cases
from harness import compile_files, memlift_json

GROUPS = {"registers": register_cases.CASES, "lds": lds_cases.CASES, "source": source_cases.CASES,
          "window": window_cases.CASES}
each_group = pytest.mark.parametrize("group", GROUPS)

LDS = "ds_"
SCRATCH = "scratch_"
# For each home, the instructions that show it and those that it does away with.
SIGNS = {
    "bits": ("[sv]_bfe|v_lshr", SCRATCH),
    "relative": ("[sv]_movrels", f"{LDS}|{SCRATCH}"),
    "selects": ("v_cndmask", ""),
    "lds": (LDS, SCRATCH),
    "stack": (SCRATCH, ""),
    "window": (SCRATCH, LDS),
    "source": ("(s_)?(buffer|global)_load|s_load", f"{LDS}|{SCRATCH}|v_movrel"),
}


def faults(case, shader, gpu):
    homes = {remark["rewrite"] for remark in shader.applied("arrays")
             if remark["subject"].partition(".")[0] == "t"}
    if not case.is_rewrite or (case.home == "relative" and gpu == "vega10"):
        if case.home in homes or (case.home == "relative" and shader.count("[sv]_movrel")):
            yield f"got {case.home}"
        if not homes and not shader.missed("arrays"):
            yield "has no remark"
        return

    if case.home not in homes:
        yield f"got {homes or 'no home'}"
    has, lacks = SIGNS[case.home]
    for pattern in filter(None, (has, case.has)):
        if not shader.count(pattern):
            yield f"lacks {pattern}"
    for pattern in filter(None, (lacks, case.lacks)):
        if shader.count(pattern):
            yield f"has {shader.find(pattern)[0]}"

    granule = 512 if gpu == "vega10" else 1024
    if case.lds and shader.stats["LDS size"] != -(-case.lds // granule) * granule:
        yield f"takes {shader.stats['LDS size']} bytes of LDS"


@pytest.fixture
def check(write):
    def check_cases(cases, gpu, **kwargs):
        paths = [write(f"{case.name}.comp", case.source()) for case in cases]
        shaders = compile_files(paths, gpu=gpu, **kwargs)
        wrong = [f"{case.name} {fault}" for case, shader in zip(cases, shaders, strict=True)
                 for fault in faults(case, shader, gpu)]
        assert cases and not wrong, "\n".join(wrong)
    return check_cases


@each_group
def test_machine_code(group, gpu, check):
    check(GROUPS[group], gpu)


@each_group
def test_radeonsi(group, check):
    check([case for case in GROUPS[group] if case.gl], "navi21", driver="radeonsi")


@pytest.fixture
def run(write):
    def run_cases(cases, *options, requires=""):
        paths = [write(f"{case.name}.vk_shader_test", requires + case.script()) for case in cases]
        runs = memlift_json("run", "--seed", "1,2", *options, *paths, status=None)
        assert {run["script"] for run in runs} == set(map(str, paths))
        assert not (wrong := [run["message"] for run in runs if run["status"] != "pass"]), wrong[0]
    return run_cases


@each_group
@pytest.mark.parametrize("wave_size", [32, 64])
def test_values_equal_stock(group, wave_size, run):
    cases = [case for case in GROUPS[group] if not case.checks_itself]
    # The home "source" does not depend on the wave size, and its cases are the slowest.
    run(cases[:4] if (group, wave_size) == ("source", 32) else cases, "--compare",
        requires=f"[require]\nsubgroup_size {wave_size}\n")


def test_values_where_stock_goes_astray(run):
    run([case for cases in GROUPS.values() for case in cases if case.checks_itself])
