# SPDX-License-Identifier: MIT
"""The devices, drivers and stages where a load may be scalar, and those where it may not."""

import pytest

from memory_case import trace

BUFFER = "layout(binding = 0, std430) buffer State { uint count; uint done[]; };"
COMPUTE = f"""#version 460
layout(local_size_x = 64) in;
{BUFFER}
void main() {{ done[gl_LocalInvocationID.x] = count; }}
"""
FRAGMENT = f"""#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_demote_to_helper_invocation : require
#extension GL_ARB_fragment_shader_interlock : require
layout(buffer_reference) buffer Counter {{ uint value; }};
layout(push_constant) uniform Push {{ Counter counter; }};
{BUFFER}
void main() {{ uint x = uint(gl_FragCoord.x); %s }}
"""


def is_scalar(shader):
    """Whether the shader's one load is."""
    loads = trace(shader.isa, "sL")
    assert loads in ("s", "L"), shader
    return loads == "s"


@pytest.mark.parametrize("device, options, scalar", [
    ("polaris10", [], True),
    # From RDNA on, a scalar load of an unbound page hangs the GPU.
    ("vega10", ["--sparse"], True),
    ("navi10", ["--sparse"], False),
    ("navi21", ["--sparse"], False),
    ("gfx1201", ["--sparse"], False),
    ("navi10", [], True),
])
def test_radv_devices(compile_glsl, device, options, scalar):
    assert is_scalar(compile_glsl(COMPUTE, *options, gpu=device)) == scalar


@pytest.mark.parametrize("device, env, scalar", [
    ("polaris10", {}, True),
    # radeonsi does not pad buffers, which all of GCN 5 but Renoir and Raven 2 would need.
    ("vega10", {}, False),
    ("renoir", {}, True),
    # OpenGL has no switch for sparse buffers.
    ("navi21", {}, False),
    ("navi21", {"AMD_NO_SPARSE": "1"}, True),
])
def test_radeonsi_devices(compile_glsl, device, env, scalar):
    assert is_scalar(compile_glsl(COMPUTE, driver="radeonsi", gpu=device, env=env)) == scalar


@pytest.mark.parametrize("device", ["pitcairn", "bonaire"])
def test_devices_that_read_past_the_end_of_a_buffer(compile_glsl, device):
    shader = compile_glsl(COMPUTE, driver="radeonsi", gpu=device)
    assert shader.missed("smem") and not shader.applied("smem")


def test_a_load_through_a_pointer_is_not_widened(compile_glsl):
    """A block is aligned to 16 unless it says otherwise, which shaders forget to do."""
    shader = compile_glsl("""
        #version 460
        #extension GL_EXT_buffer_reference : require
        layout(buffer_reference) buffer Point { uvec3 at; };
        layout(push_constant) uniform Push { Point point; };
        void main() { point.at += 1; }""")
    assert shader.applied("smem")
    assert sorted(text.split()[0] for text in shader.find("s_load")) == [
        "s_load_dword", "s_load_dwordx2"]


def test_llvm_back_end_gets_no_pass(compile_glsl):
    shader = compile_glsl(COMPUTE, emit="remarks", env={"RADV_DEBUG": "llvm"})
    assert shader.remarks == []


@pytest.mark.parametrize("body, scalar", [
    ("done[x] = counter.value;", True),
    ("if (x == 5) demote; done[x] = count;", True),
    # Helpers may be all that is left, and their pointers need not be valid.
    ("if (x == 5) demote; done[x] = counter.value;", False),
    # An earlier fragment's store is meant to be seen.
    ("beginInvocationInterlockARB(); done[x] = count; endInvocationInterlockARB();", False),
])
def test_fragment_shaders(compile_glsl, gpu, body, scalar):
    assert is_scalar(compile_glsl(FRAGMENT % body, stage="frag", gpu=gpu)) == scalar


def test_load_stays_below_discard(compile_glsl):
    shader = compile_glsl(FRAGMENT % "if (x == 5) discard; done[x] = counter.value;", stage="frag")
    leaves = next(i for i, opcode in enumerate(shader.opcodes) if opcode.startswith("s_cbranch"))
    assert trace("\n".join(shader.instructions[:leaves]), "sL") == ""


def test_vertex_shader(compile_glsl):
    source = f"#version 460\n{BUFFER}\nvoid main() {{ done[gl_VertexIndex] = count; }}"
    assert is_scalar(compile_glsl(source, stage="vert"))


@pytest.mark.parametrize("stage", ["rgen", "rchit", "rcall"])
def test_ray_tracing_stages(compile_glsl, stage):
    source = ("#version 460\n#extension GL_EXT_ray_tracing : require\n"
              f"{BUFFER}\nvoid main() {{ done[gl_LaunchIDEXT.x] = count; }}")
    shader = compile_glsl(source, stage=stage)
    assert shader.missed("smem") and not shader.applied("smem")
