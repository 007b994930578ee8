# SPDX-License-Identifier: MIT
"""Threads that compile at once, on one device, get the code that one thread gets."""

import pytest

import addresses_cases
import buffers_cases
import images_cases
import lds_cases
import register_cases
import smem_cases
from harness import BUILD, memlift

RADV = next(BUILD.glob("subprojects/*/src/amd/vulkan/libvulkan_radeon.so"), None)
MEMORY = smem_cases.CASES + buffers_cases.CASES + images_cases.CASES + addresses_cases.CASES
ARRAYS = [case for case in lds_cases.CASES + register_cases.CASES
          if case.name in ("hot_loop", "deep_stack", "flags", "uniform_index", "vectors")]

# No cache may answer for the compiler.
ENVIRONMENT = {"RADV_DEBUG": "nocache", "MESA_SHADER_CACHE_DISABLE": "true", "AMD_NO_SPARSE": "1",
               "radeonsi_debug_disassembly": "true", "GALLIUM_THREAD": "0", "mesa_glthread": "false"}


@pytest.mark.parametrize("driver", ["radv", "radeonsi"])
def test_threads_get_the_same_code(write, driver):
    cases = [case for case in MEMORY if case.is_rewrite and (case.gl or driver == "radv")] + ARRAYS
    paths = [write(f"{i}_{case.name}.comp", case.source()) for i, case in enumerate(cases)]

    def code(threads, setting=""):
        return memlift("exec", "--noop", "--", BUILD / "tests/threads", threads,
                       RADV if driver == "radv" else driver, *paths,
                       env=ENVIRONMENT | {"MEMLIFT": setting}).stdout.splitlines()

    alone = code(1)
    assert len(alone) == len(cases) and not set(alone) & set(code(4, "off"))
    for threads in (2, 8, 16):
        assert code(threads) == alone
