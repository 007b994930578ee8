# SPDX-License-Identifier: MIT
"""The home "source": copies of memory, and choices between constant tables.

Most arrays here are too long for any other home, so that a refusal is one of legality.
"""

from array_case import refusal, rewrite

LENGTH = 80
READ = f"use(t[x % {LENGTH}u]); use(t[(x >> 8) % {LENGTH}u]);"
MINE = f"lane * {LENGTH}u"
OVERWRITE = f"for (uint j = zero; j < {LENGTH}u; j++) b[{MINE} + j] = j;"


def stores(value: str, elements: range = range(LENGTH)) -> str:
    return "".join(f"{{ const uint j = {j}u; t[j] = {value}; }}" for j in elements)


def unrolled(value: str = f"a[{MINE} + j]") -> str:
    return f"uint t[{LENGTH}];" + stores(value)


def looped(value: str = f"a[{MINE} + j]", end: str = f"{LENGTH}u",
           declare: str = f"uint t[{LENGTH}];") -> str:
    return f"{declare} for (uint j = 0u; j < {end}; j++) t[j] = {value};"


def table(name: str, seed: int) -> str:
    items = ", ".join(f"{(seed + j) * 2654435761 % 2**32}u" for j in range(LENGTH))
    return f"const uint {name}[{LENGTH}] = uint[]({items});"


TABLES = table("P", 1) + table("Q", 100) + table("R", 200)
PARTIAL = "uint count = min(n, 80u);"
READ_PART = "use(t[x % count]);"


def weights(element: str) -> str:
    rows = (", ".join(f"{element}({(row * 19 + j) * 2654435761 % 2 ** 32}u)" for j in range(19))
            for row in range(6))
    return "".join(f"const {element} W{i}[19] = {{{row}}};" for i, row in enumerate(rows))


def fetched(element: str) -> str:
    choices = "".join(f"if (u % 7u == {i}u) {{ t = W{i}; o[lane] = u; }} else " for i in range(5))
    return f"""{element} t[19]; u += gl_WorkGroupID.x; {choices} t = W5;
               EACH {{ use(a[x >> 20] + uvec2(t[int(i) - 3]).y); }}"""


CASES = [
    rewrite("unrolled_copy", "source", unrolled() + READ, gl=True),
    rewrite("copy_in_a_loop", "source", looped() + READ, gl=True),
    rewrite("converted_copy", "source",
            looped(f"uint(float(a[{MINE} + j] >> 12) * 0.5) + u") + READ),
    rewrite("reversed_copy", "source", unrolled(f"a[4000u + {MINE} - 2u * j] ^ u") + READ),
    rewrite("copy_of_uniform_vectors", "source",
            "uvec4 t[32] = k; use(t[x & 31u].w * t[x >> 27].y);"),
    rewrite("vectors_copied_to_scalars", "source", unrolled("k[j / 4u][j % 4u]") + READ),
    rewrite("copy_of_push_constants", "source", """
        uint t[24] = pushed;
        use(t[u % 24u]); use(t[u & 7u]); use(t[u >> 28]); use(t[u >> 8 & 15u]);"""),
    rewrite("copy_through_a_pointer", "source", unrolled("pointer.v[j]") + READ),
    rewrite("source_index_out_of_range", "source", """
        uvec4 t[16]; for (int j = 0; j < 16; j++) t[j] = k[j + 8];
        uvec4 v = t[int(x) >> 26] ^ t[int(x << 8) >> 27] + t[x >> 4 & 31u] * t[x & 15u];
        use(v.x * v.y + v.z * v.w);"""),

    refusal("small_copy_read_in_a_loop", "source", """
        uint t[4], s[8]; for (uint j = 0u; j < 4u; j++) t[j] = a[lane * 4u + j];
        for (uint j = 0u; j < 8u; j++) s[j] = x * j;
        EACH { uint v = s[i & 7u]; s[u & 7u] = v + t[u >> 30]; use(v); }"""),

    refusal("unevenly_spaced", "source", unrolled(f"a[{MINE} + (j == 70u ? 3u : j)]") + READ),
    refusal("one_other_operation", "source",
            unrolled(f"j == 70u ? a[{MINE} + j] ^ u : a[{MINE} + j] + u") + READ),
    refusal("one_other_operand", "source", unrolled(f"a[{MINE} + j] + (j == 70u ? n : u)") + READ),
    refusal("one_other_buffer", "source", unrolled("j == 70u ? c[j] : a[j]") + READ,
            declare="layout(binding = 4) buffer C { uint c[]; };", setup="ssbo 4 alias 0 256",
            gl=True),
    refusal("changed_after_the_copy", "source", unrolled() + "t[u % 80u] = x;" + READ),
    refusal("changed_after_the_loop", "source", looped() + "t[x % 80u] = x;" + READ),
    refusal("copied_twice", "source", unrolled() + f"if (x > u) {{ {stores('a[j]')} }}" + READ),
    refusal("one_element_copied_in_a_branch", "source",
            "uint t[80]; t[0] = a[99]; if (x > u) t[0] = a[0];"
            + stores("a[j]", range(1, LENGTH)) + READ),
    refusal("changed_during_the_copy", "source", "uint t[80];" + stores("a[j]", range(1, LENGTH))
            + "t[x % 80u] = x; t[0] = a[0];" + READ),
    refusal("depends_on_the_iteration", "source", "uint s = 0u;" + looped("s += a[j]") + READ),

    refusal("overwritten", "source", unrolled() + OVERWRITE + READ),
    refusal("overwritten_after_a_loop", "source", looped() + OVERWRITE + READ),
    refusal("overwritten_in_the_loop", "source",
            looped(f"a[{MINE} + j], b[{MINE} + j] = j") + READ),
    refusal("overwritten_later_in_the_reading_loop", "source", unrolled()
            + f"for (uint m = zero; m < 2u; m++) {{ {READ} {OVERWRITE} }}"),
    refusal("overwritten_though_readonly", "source", unrolled() + OVERWRITE + READ,
            qualifiers="readonly"),
    rewrite("store_beside_a_restrict_source", "source",
            unrolled() + "b[30000u + lane] = x;" + READ, qualifiers="restrict"),
    rewrite("overwritten_after_the_last_read", "source", unrolled() + READ + OVERWRITE),
    refusal("overwritten_by_others_after_a_barrier", "source",
            unrolled("a[gl_WorkGroupID.x * 80u + j]") + "barrier();" + READ
            + "b[gl_WorkGroupID.x * 80u + lane % 80u] = 7u;", size=(256, 1)),
    rewrite("barrier_beside_a_constant_source", "source", unrolled("a[j]") + "barrier();" + READ,
            qualifiers="restrict readonly", size=(256, 1)),
    refusal("volatile_source", "source", unrolled() + READ, qualifiers="volatile"),
    refusal("descriptor_from_a_divergent_loop", "source", f"""
        uint t[80];
        for (uint m = zero;; m++) {{ {stores("c[m & 1u].v[j]")} if (m >= lane % 2u) break; }}
        {READ}""", declare="layout(binding = 4) buffer C { uint v[]; } c[2];",
            setup="ssbo 4.0 alias 0\nssbo 4.1 alias 0 256"),

    rewrite("partial_copy", "source", PARTIAL + looped(end="count") + READ_PART),
    refusal("partial_copy_through_a_pointer", "source",
            PARTIAL + looped("pointer.v[j]", end="count") + READ_PART),
    refusal("partial_copy_over_an_earlier_one", "source", f"""
        uint t[{LENGTH}];
        for (uint m = zero; m < 2u; m++) {{
           {looped("a[m * 99u + j]", end="min(80u - m * n, 80u)", declare="")} {READ}
        }}"""),
    refusal("copy_that_overflows", "source",
            looped("uvec4(a[j], a[j + 99u], a[j + 199u], a[j + 299u])", end="n",
                   declare="uvec4 t[16];")
            + "uvec4 v = t[x >> 28]; use(v.x * v.y + v.z * v.w);"),

    rewrite("table_by_branch", "source",
            f"uint t[80]; if (x > u) {{ t = P; o[lane] = x; }} else t = Q; {READ}", declare=TABLES,
            gl=True),
    rewrite("table_by_select", "source", f"uint t[80] = x > u ? P : x > 99999999u ? Q : R; {READ}",
            declare=TABLES),
    rewrite("table_with_a_patch", "source",
            "uint t[80] = P; if (x > u) { for (int j = 0; j < 32; j++) t[j] = Q[j]; o[lane] = x; }"
            + READ, declare=TABLES),
    rewrite("table_replaced_after_a_read", "source",
            f"uint t[80] = P; {READ} t = Q; x = ~x; {READ}", declare=TABLES),
    rewrite("table_fetched_before_a_loop", "source", fetched("uint"), declare=weights("uint"),
            has="s_load_dwordx16|s_load_b512", gl=True),
    rewrite("table_of_vectors_fetched_before_a_loop", "source", fetched("uvec2"),
            declare=weights("uvec2"), has="s_load_dwordx16|s_load_b512"),
    refusal("table_with_two_patches", "source", """
        uint t[80] = P; if (x > u) { for (int j = 0; j < 32; j++) t[j] = Q[j]; o[lane] = x; }
        if (x % 2u == 0u) { for (int j = 32; j < 64; j++) t[j] = R[j]; o[lane] = u; }""" + READ,
            declare=TABLES),
    refusal("table_patched_in_a_loop", "source", """
        uint t[80] = P;
        for (uint m = zero; m < n / 16u; m++) {
           if ((x >> m) % 2u == 0u) { for (int j = 0; j < 32; j++) t[j] = Q[j]; o[lane] = x; }
           else { for (int j = 32; j < 64; j++) t[j] = R[j]; o[lane] = u; }
        }""" + READ, declare=TABLES),
    refusal("table_with_an_indexed_store", "source", "uint t[80] = P; t[x % 80u] = 5u;" + READ,
            declare=TABLES),
    refusal("table_with_a_variable", "source", "uint t[80] = P; t[7] = x;" + READ, declare=TABLES),
]
