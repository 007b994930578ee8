# SPDX-License-Identifier: MIT
"""A few lines of a shader with a private array `t`, and the home that it must get or be refused.

The body adds what it reads to a checksum with use(). `EACH { }` is a loop of n = 40 trips in which
`x` is a new random number for each invocation and `u` one for all of them. Buffer `a` holds random
words, `b` is the same memory under another binding, and uniform block `k` has random vectors.
`zero` is 0, which the compiler cannot know. Stock Mesa's results are the expected ones, except in a
body that checks its own with expect().
"""

from dataclasses import dataclass
from typing import Any

GROUPS = 2
WORDS = 32768

PRELUDE = """#version 460
#extension GL_ARB_gpu_shader_int64 : require
#ifdef VULKAN
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_nonuniform_qualifier : require
layout(buffer_reference, buffer_reference_align = 4) buffer Words {{ uint v[]; }};
layout(push_constant) uniform Push {{ Words pointer; uint pushed[24]; }};
#endif
layout(binding = 0, std430) {qualifiers} buffer A {{ uint a[]; }};
layout(binding = 1, std430) buffer B {{ uint b[]; }};
layout(binding = 2, std430) restrict buffer O {{ uint o[]; }};
layout(binding = 3, std140) uniform K {{ uvec4 k[32]; uint n, zero; }};
#define use(value) sum = sum * 31u + uint(value)
#define expect(condition) sum += uint(!(condition))
#define EACH for (uint i = 0u; advance(i); i++)
uint sum = 0u, x, u;
bool advance(uint i)
{{
   x = x * 0x21f0aaadu + 1u;
   x ^= x >> 15;
   u = u * 0x21f0aaadu + 1u;
   u ^= u >> 15;
   return i < n;
}}
{declare}
"""

COMPUTE = """layout(local_size_x = {0}, local_size_y = {1}) in;
#define lane (gl_WorkGroupID.x * {0}u * {1}u + gl_LocalInvocationIndex)
"""

MESH = "#extension GL_EXT_mesh_shader : require\nlayout(local_size_x = 64) in;\n"
RAY_STAGES = ["rgen", "rint", "rahit", "rchit", "rmiss", "rcall"]

# What the other stages need in place of COMPUTE, and the statement that gives out their result.
STAGES = {
    "frag": ("layout(location = 0) out uint result;\n#define lane uint(gl_FragCoord.x)",
             "result = sum;"),
    "vert": ("#define lane uint(gl_VertexIndex)", "gl_Position = vec4(sum);"),
    "tesc": ("layout(vertices = 4) out;\n#define lane uint(gl_InvocationID)",
             "gl_out[gl_InvocationID].gl_Position = vec4(sum);"),
    "tese": ("layout(triangles) in;\n#define lane floatBitsToUint(gl_TessCoord.x)",
             "gl_Position = vec4(sum);"),
    "geom": ("layout(points) in;\nlayout(points, max_vertices = 1) out;\n"
             "#define lane uint(gl_PrimitiveIDIn)", "gl_Position = vec4(sum); EmitVertex();"),
    "task": (f"{MESH}#define lane gl_LocalInvocationIndex",
             "o[lane] = sum; EmitMeshTasksEXT(1, 1, 1);"),
    "mesh": (f"{MESH}layout(points, max_vertices = 1, max_primitives = 1) out;\n"
             "#define lane gl_LocalInvocationIndex", "o[lane] = sum;"),
} | dict.fromkeys(RAY_STAGES, (
    "#extension GL_EXT_ray_tracing : require\n#define lane gl_LaunchIDEXT.x", "o[lane] = sum;"))


@dataclass
class Case:
    name: str
    home: str
    is_rewrite: bool
    body: str
    declare: str = ""
    # Of buffer a.
    qualifiers: str = ""
    size: tuple[int, int] = (64, 1)
    setup: str = ""
    # Regular expressions for instructions that must and must not be there.
    has: str = ""
    lacks: str = ""
    # Bytes of LDS, before they are rounded to the GPU's granule.
    lds: int | None = None
    # Whether radeonsi compiles it too.
    gl: bool = False

    def source(self, stage: str = "comp") -> str:
        start, end = STAGES.get(stage, (COMPUTE.format(*self.size), "o[lane] = sum;"))
        prelude = PRELUDE.format(qualifiers=self.qualifiers, declare=self.declare)
        return "\n".join([prelude, start, "void main() {",
                          "x = (lane + 1u) * 2654435761u; u = k[0].x;", self.body, end, "}\n"])

    @property
    def checks_itself(self) -> bool:
        return "expect(" in self.body

    def script(self) -> str:
        invocations = GROUPS * self.size[0] * self.size[1]
        probe = f"== fill {invocations} 0" if self.checks_itself else "!= 0"
        return "\n".join([
            "[compute shader]", self.source(), "[test]",
            f"ssbo 0 subdata uint 0 random {WORDS} 1", "ssbo 1 alias 0",
            f"ssbo 2 subdata uint 0 fill {invocations} {int(self.checks_itself)}",
            "ubo 3 subdata uvec4 0 random 32 2", "ubo 3 subdata uvec2 512 40 0",
            "push address 0 0", "push uint 8 random 24 3", self.setup,
            f"compute {GROUPS} 1 1", f"probe ssbo uint 2 0 {probe}\n"])


def rewrite(name: str, home: str, body: str, **fields: Any) -> Case:
    return Case(name, home, True, body, **fields)


def refusal(name: str, home: str, body: str, **fields: Any) -> Case:
    """A case where the array must not get this home."""
    return Case(name, home, False, body, **fields)
