# SPDX-License-Identifier: MIT
"""A shader's code depends neither on other threads nor on what the shader cache holds."""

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

ENVIRONMENT = {"AMD_NO_SPARSE": "1", "radeonsi_debug_disassembly": "true", "GALLIUM_THREAD": "0",
               "mesa_glthread": "false"}
NO_CACHE = {"RADV_DEBUG": "nocache", "MESA_SHADER_CACHE_DISABLE": "true"}


@pytest.fixture(params=["radv", "radeonsi"])
def code(request, write):
    """code(threads, setting, variables) gives a hash for each of some shaders that are changed."""
    is_radv = request.param == "radv"
    cases = [case for case in MEMORY if case.is_rewrite and (case.gl or is_radv)] + ARRAYS
    paths = [write(f"{i}_{case.name}.comp", case.source()) for i, case in enumerate(cases)]

    def compile_all(threads, setting, variables):
        lines = memlift("exec", "--noop", "--", BUILD / "tests/threads", threads,
                        RADV if is_radv else "radeonsi", *paths,
                        env=ENVIRONMENT | variables | {"MEMLIFT": setting}).stdout.splitlines()
        assert len(lines) == len(paths)
        return lines
    return compile_all


def test_threads_get_the_code_of_one_thread(code):
    alone = code(1, "", NO_CACHE)
    for threads in (2, 8, 16):
        assert code(threads, "", NO_CACHE) == alone


def test_settings_do_not_share_a_cache(code, tmp_path):
    cache = {"MESA_SHADER_CACHE_DIR": str(tmp_path / "cache"), "MESA_SHADER_CACHE_DISABLE": "false"}
    stock = code(1, "off", cache)
    assert len(list((tmp_path / "cache").rglob("*"))) > 3
    assert not set(code(1, "", cache)) & set(stock)
