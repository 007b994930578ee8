# SPDX-License-Identifier: MIT
"""A load runs where it did not before only if its descriptor is sure to be valid and bounded."""

import subprocess

import pytest

from harness import BUILD, memlift

# The guard of the second load is not known until the first is back. To wait once, it has to go.
SHADER = """
    #version 460
    layout(local_size_x = 64) in;
    layout(binding = 0) readonly buffer A { uint a[]; };
    layout(binding = 1) readonly buffer B { uint b[]; };
    layout(binding = 2) buffer O { uint o[]; };
    void main() {
        uint i = gl_LocalInvocationID.x, x = a[i];
        if (x > 5)
            x *= b[i];
        o[i] = x;
    }
"""
KINDS = ["plain", "partially-bound", "update-after-bind", "dynamic", "mutable", "descriptor-buffer",
         "heap"]


@pytest.fixture
def remarks(write, tmp_path):
    def compile_as(kind, source, **variables):
        spirv = tmp_path / "shader.spv"
        subprocess.run(["glslang", "-V", write("shader.comp", source), "-o", spirv], check=True)
        return memlift("exec", "--noop", "--", BUILD / "tests" / "with_layout", kind, spirv,
                       env={"MEMLIFT": "remarks", "RADV_EXPERIMENTAL": "heap", **variables}).stderr
    return compile_as


@pytest.mark.parametrize("kind", KINDS)
def test_guard_goes_only_for_a_plain_binding(remarks, kind):
    assert ("\tapplied\tbuffers\tpredicate\t" in remarks(kind, SHADER)) == (kind == "plain")


@pytest.mark.parametrize("kind", ["plain", "dynamic"])
def test_no_dynamic_bounds_takes_the_range_of_dynamic_buffers_only(remarks, kind):
    said = remarks(kind, SHADER, radv_no_dynamic_bounds="true")
    assert ("\tapplied\tbuffers\tpredicate\t" in said) == (kind == "plain")


@pytest.mark.parametrize("kind", KINDS)
def test_bindings_of_every_kind_may_be_one_buffer(remarks, kind):
    source = SHADER.replace("readonly ", "").replace("if (x > 5)", "o[i] = x; a[i] = 0;")
    said = remarks(kind, source.replace("b[i];", "b[i] + b[0];"))
    assert "\tmissed\tsmem\t" in said and "\tapplied\t" not in said
