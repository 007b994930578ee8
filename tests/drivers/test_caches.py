# SPDX-License-Identifier: MIT
"""What only a whole application shows: weak barriers, and the ends and aliases of its buffers."""

import json

import pytest

from conformance.main import main as conformance
from harness import BUILD, MEMLIFT, PIGLIT, memlift

SHADER = """
#version 460
layout(local_size_x = 1) in;
layout(binding = 0, std430) buffer A { uint a[]; };
layout(binding = 1, std430) buffer B { uint b[]; };
void main() { %s }
"""
COUNT = SHADER % "a[0] += 1;"

# VkAccessFlagBits.
VERTEX_READ, INPUT_ATTACHMENT_READ, SHADER_READ, TRANSFER_READ = 0x4, 0x10, 0x20, 0x800


def dispatch_twice(barrier, path, setting):
    return memlift("exec", "--sim", "--", BUILD / "tests/dispatch_twice", barrier, path,
                   env={"MEMLIFT": setting})


@pytest.fixture
def radeonsi(write, tmp_path):
    """Runs a piglit test with the passes off and on, and returns the passes that changed it."""
    def run(shader, commands):
        write("tests/own.shader_test",
              f"[require]\nGLSL >= 4.60\n[compute shader]{shader}[test]\n{commands}\n")
        for folder in ("bin", "lib"):
            (tmp_path / folder).symlink_to(PIGLIT / folder)
        results = tmp_path / "results.jsonl"
        assert conformance(["piglit", f"--piglit={tmp_path}", f"--memlift={MEMLIFT}",
                            f"--results={results}"]) == 0
        ours, stock = map(json.loads, results.read_text().splitlines())
        assert ours["status"] == stock["status"] == "pass"
        return ours["passes"]
    return run


@pytest.mark.parametrize(
    "barrier", [SHADER_READ, "image", VERTEX_READ, INPUT_ATTACHMENT_READ, TRANSFER_READ])
def test_a_barrier_that_serves_vector_loads_serves_scalar_loads(write, barrier):
    path = write("count.comp", COUNT)
    stock, ours = (dispatch_twice(barrier, path, setting) for setting in ("off", "remarks"))
    assert "\tapplied\tsmem\t" in ours.stderr
    assert ours.stdout == stock.stdout == "2\n"


def test_without_any_invalidation_the_scalar_cache_is_stale(write):
    """So the test above can fail. The simulator's vector cache is never stale."""
    assert dispatch_twice(0, write("count.comp", COUNT), "").stdout == "1\n"


@pytest.mark.parametrize("bit", ["SHADER_STORAGE", "SHADER_IMAGE_ACCESS", "TEXTURE_FETCH"])
def test_barriers_in_opengl(radeonsi, bit):
    commands = (f"ssbo 0 4\nssbo 0 subdata int 0 0\ncompute 1 1 1\n"
                f"memory barrier GL_{bit}_BARRIER_BIT\ncompute 1 1 1\nprobe ssbo uint 0 0 == 2")
    assert radeonsi(COUNT, commands) == ["smem"]


def test_one_page_at_two_addresses(write):
    """As with sparse aliasing, the descriptors' addresses differ and the memory does not."""
    body = "for (uint i = 0; i < gl_NumWorkGroups.x * 8; i++) { b[0] = a[0] + 1; a[1] = i; }"
    path = write("alias.comp", SHADER % body)
    assert dispatch_twice(SHADER_READ, path, "").stdout == "16\n"


def test_an_opengl_buffer_that_ends_within_a_dword(radeonsi):
    """radeonsi does not round the range up. The last dword is out of range, and may read as zero.

    Its GLSL has no narrower type, with which a load of those bytes would be in range.
    """
    body = "uint tail = a[1] & 0xffff; b[0] = a[0] + a[2] + uint(tail != 0 && tail != 7); a[0] = 1;"
    commands = ("ssbo 0 6\nssbo 1 4\nssbo 0 subdata int 0 5\nssbo 0 subdata int 2 0x70000\n"
                "compute 1 1 1\nprobe ssbo uint 1 0 == 5")
    assert "smem" in radeonsi(SHADER % body, commands)
