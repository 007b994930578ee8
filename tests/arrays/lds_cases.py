# SPDX-License-Identifier: MIT
"""The homes in LDS: lds and stack."""

from typing import Any

from array_case import Case, refusal, rewrite

ROW = 64 * 4


def fill(name: str, length: int, value: str = "x * j + 1u") -> str:
    return f"for (uint j = 0u; j < {length}u; j++) {name}[j] = {value};"


def shuffle(name: str = "t", length: int = 16, store: str = "x % {}u",
            load: str = "(x >> 8) % {}u") -> str:
    return (f"EACH {{ {name}[{store.format(length)}] = x; use({name}[{load.format(length)}]); "
            f"use({name}[(x >> 16) % {length}u]); }}")


def typed(name: str, element: str, value: str, fold: str, **fields: Any) -> Case:
    return rewrite(name, "lds", f"""
        {element} t[8]; for (uint j = 0u; j < 8u; j++) {{ x += j; t[j] = {value}; }}
        EACH {{ t[x & 7u] = {value}; t[x >> 4 & 7u] = t[x >> 12 & 7u];
                {element} v = t[x >> 29]; use({fold}); }}""", **fields)


def update(name: str, statements: str, **fields: Any) -> Case:
    return rewrite(name, "lds", f"uint t[16]; {fill('t', 16)} EACH {{ {statements} }}"
                   "for (uint j = zero; j < 16u; j++) use(t[j]);", **fields)


def stack(length: int, push: str = "x % 8u < 5u", guard: str = "true", then: str = "") -> str:
    """Grows to about 20 entries in most invocations."""
    return f"""
        uint t[{length}]; int top = 0; t[0] = 1u; {then}
        EACH {{ x += a[(x >> 20) + lane];
                if ({push}) {{ t[++top] = x; t[++top] = ~x; }}
                else if (top > 0 || !{guard}) use(t[top--]); }}
        use(t[top]);"""


def pairs(pop: str) -> str:
    return f"""
        S t[32]; int top = 0; t[0] = S(1u, 2u);
        EACH {{ x += a[(x >> 20) + lane];
                if (x % 8u < 5u) {{ t[++top] = S(x, ~x); t[++top] = S(x + u, x * 3u); }}
                else if (top > 0) {{ {pop} }} }}
        use(t[top].value);"""


PAIR = "struct S { uint key, value; };"
HOT = "uint t[16];" + fill("t", 16) + shuffle()
WILD = "uint t[16];" + fill("t", 16) + shuffle(store="int(x) >> 24", load="int(x << 8) >> 20")

CASES = [
    rewrite("hot_loop", "lds", HOT, lds=16 * ROW, lacks="s_barrier", gl=True),
    refusal("cold_code", "lds", "uint t[4];" + fill("t", 4) + "use(t[x & 3u]);"),
    refusal("would_cost_the_waves", "lds", "uint t[100];" + fill("t", 100) + shuffle(length=100)),
    refusal("does_not_fit", "lds", HOT + "big[x % 1024u] = 1u; if (zero == 1u) use(big[lane]);",
            size=(1024, 1), declare="shared uint big[1024];"),

    rewrite("out_of_range", "lds", WILD),
    rewrite("out_of_range_beside_shared_memory", "lds", f"""
        uint s[8]; {fill('s', 8)} mine[gl_LocalInvocationIndex] = x; barrier();
        {WILD} barrier(); {shuffle('s', 8)}
        use(mine[(gl_LocalInvocationIndex + 1u) % 128u]); use(mine[0]);""",
            declare="shared uint mine[129];", size=(128, 1), lds=528 + 24 * 2 * ROW, gl=True),
    rewrite("shared_stores_out_of_range", "lds", f"""
        uint t[16]; {fill('t', 16)} mine[0] = zero; barrier();
        mine[1u + x % 1024u] = 7u; atomicAdd(mine[1u + (x >> 10) % 1024u], 7u); barrier();
        {shuffle()} use(mine[zero]);
        barrier(); mine[zero + 4u + lane % 64u] = x; barrier(); use(mine[zero + 9u]);""",
            declare="shared uint mine[4];", gl=True),
    rewrite("shared_store_below_a_guard", "lds",
            HOT + "if (x < 4u) mine[x] = 7u; barrier(); use(mine[zero] * zero);",
            declare="shared uint mine[4];", lds=16 + 16 * ROW),
    rewrite("out_of_range_in_one_dimension", "lds", """
        uint t[4][4]; for (uint j = 0u; j < 16u; j++) t[j / 4u][j % 4u] = x * j;
        EACH { t[x & 3u][int(x) >> 28] = x; use(t[int(x << 8) >> 28][x >> 4 & 3u]); }"""),
    rewrite("index_in_range_is_not_clamped", "lds", HOT, lacks="v_med3|v_min|v_max"),
    rewrite("index_below_a_guard_is_not_clamped", "lds", "uint t[16];" + fill("t", 16) + """
        EACH { uint j = x % 23u; if (j < 16u) { t[j] = x; use(t[x >> 28]); } }""",
            lacks="v_med3|v_min|v_max"),
    rewrite("index_at_a_guard_is_clamped", "lds", "uint t[16];" + fill("t", 16) + """
        EACH { uint j = x % 23u; if (j <= 16u) { t[j] = x; use(t[x >> 28]); } }"""),
    rewrite("counter_that_starts_negative", "lds", "uint t[16];" + fill("t", 16) + """
        EACH { [[dont_unroll]] for (int j = int(x) >> 29; j < 4; j++) t[j] += x + j;
               use(t[x >> 8 & 3u]); }"""),
    rewrite("counter_that_wraps", "lds", "uint t[16];" + fill("t", 16) + """
        EACH { uint m = zero;
               for (int j = int(x & 3u); j < 16; j += 0x7ffffffe) {
                  t[j] += x; if (++m > 1u) break;
               }
               use(t[x >> 8 & 3u]); }"""),

    rewrite("copy_within_the_array", "lds", "uint t[16];" + fill("t", 16) + """
        EACH { uint from = x & 7u, to = x >> 29;
               for (uint j = 0u; j < 4u; j++) t[to + j] = t[from + j];
               t[x >> 8 & 15u] = x; use(t[x >> 12 & 15u]); }"""),
    rewrite("copy_of_a_row_onto_a_row", "lds", """
        uint t[4][4]; for (uint j = 0u; j < 16u; j++) t[j / 4u][j % 4u] = x * j;
        EACH { t[x & 3u] = t[x >> 30]; t[x >> 4 & 3u][x >> 6 & 3u] = x;
               use(t[x >> 8 & 3u][x >> 10 & 3u]); }"""),
    rewrite("fill", "lds", "uint t[16];" + fill("t", 16) + """
        EACH { for (uint j = x & 7u; j < x >> 28; j++) t[j] = u; use(t[x >> 8 & 15u]); }"""),

    typed("vectors", "uvec3", "uvec3(x, ~x, x * 3u)", "v.x * v.y + v.z", lds=24 * ROW),
    typed("wide", "uint64_t", "uint64_t(x) * 0x100000fful", "v >> 20", lds=16 * ROW),
    typed("halves", "i16vec3", "i16vec3(x, x >> 8, x >> 16)", "v.x * 9 + v.y * 3 + v.z"),
    typed("structs", "S", "S(x, x > u, float(x))", "v.word + uint(v.flag) + uint(v.real / 2)",
          declare="struct S { uint word; bool flag; float real; };"),
    rewrite("matrices", "lds", "mat2 t[4];" + fill("t", 4, "mat2(x & 255u, 1, j, 2)") + """
        EACH { t[x & 3u][x >> 31] = vec2(x >> 4 & 255u, i); vec2 v = t[x >> 12 & 3u][x >> 14 & 1u];
               use(v.x + 3 * v.y); }"""),
    rewrite("write_mask", "lds", "uvec2 t[8];" + fill("t", 8, "uvec2(x, j)") + """
        EACH { t[x & 7u].y = x; t[x >> 4 & 7u].x = ~x; uvec2 v = t[x >> 29]; use(v.x * v.y); }"""),
    rewrite("bytes", "lds", "uint t[48];" + fill("t", 48, "j") + """
        EACH { t[x % 48u] = x >> 24; use(t[int(x) >> 24]); }""", lds=12 * ROW, has="ds_.*_[ub]8"),
    rewrite("shorts", "lds", "uint t[23];" + fill("t", 23, "j") + """
        EACH { t[x % 23u] = x >> 16; use(t[int(x) >> 24]); }""", lds=12 * ROW, has="ds_.*_[ub]16"),
    rewrite("booleans", "lds", "bvec3 t[12];" + fill("t", 12, "bvec3(j > 3u)") + """
        EACH { t[x % 12u] = bvec3(x & 1u, x & 2u, x & 4u); t[x >> 8 & 7u] = t[x >> 12 & 7u];
               bvec3 v = t[x >> 29]; use(v.x); use(v.y); use(v.z); }"""),

    rewrite("one_invocation", "lds", HOT, size=(1, 1), lds=16 * 4),
    rewrite("small_workgroup", "lds", HOT, size=(3, 4), lds=16 * 16 * 4),
    rewrite("partial_wave", "lds", HOT, size=(10, 9), lds=16 * 96 * 4),
    rewrite("several_waves", "lds", HOT, size=(16, 16), lds=16 * 4 * ROW),
    rewrite("quad_derivatives", "lds", HOT + "use(gl_LocalInvocationIndex);", size=(16, 8),
            declare="#extension GL_NV_compute_shader_derivatives : require\n"
                    "layout(local_size_x = 16, local_size_y = 8) in;\n"
                    "layout(derivative_group_quadsNV) in;"),
    rewrite("zeroed_shared_memory", "lds", HOT + "use(mine[x % 3u]); barrier(); mine[0] = x;",
            declare="#extension GL_EXT_null_initializer : require\nshared uint mine[3] = {};",
            lds=16 + 16 * ROW),

    rewrite("never_live_together", "lds", f"""
        uint t[16], s[16]; {fill('t', 16)} {shuffle()} {fill('s', 16)} {shuffle('s')}""",
            size=(128, 1), lds=16 * 2 * ROW),
    rewrite("live_together", "lds", f"""
        uint t[8], s[8]; {fill('t', 8)} {fill('s', 8)} {shuffle('s', 8)} {shuffle('t', 8)}""",
            lds=16 * ROW),
    rewrite("live_around_a_loop", "lds", f"""
        uint t[8], s[8];
        for (uint round = zero; round < 2u; round++) {{
           if (round == 0u) {{ {fill('t', 8)} }} {shuffle('t', 8)}
           if (round == 0u) {{ {fill('s', 8)} }} {shuffle('s', 8)}
        }}""", lds=16 * ROW),

    update("add", "t[x & 15u] += x;", has="ds_add_u32", gl=True),
    update("every_operation", """
        t[x & 15u] ^= x; t[x >> 2 & 15u] |= u & x; t[x >> 4 & 15u] &= x | u;
        t[x >> 6 & 15u] = min(t[x >> 6 & 15u], x); t[x >> 8 & 15u] = max(t[x >> 8 & 15u], u);
        t[x >> 10 & 15u] = min(int(t[x >> 10 & 15u]), int(x));
        t[x >> 12 & 15u] = max(int(t[x >> 12 & 15u]), int(u));""", has="ds_max_i32"),
    update("add_to_another_element", "t[x & 15u] = t[x >> 28] + x;", lacks="ds_add"),
    update("add_after_a_store", "uint v = t[x & 15u]; t[x >> 28] = u; t[x & 15u] = v + x;",
           lacks="ds_add"),
    update("add_in_a_later_loop", """
        uint j = x & 15u, v = t[j]; for (uint m = zero; m < 3u; m++) t[j] = v + m + 1u;
        v = t[x >> 28]; for (uint m = zero; m < 3u; m++) t[x >> 28] = v + x;""", lacks="ds_add"),
    rewrite("update_of_bytes", "lds", "uint t[48];" + fill("t", 48, "255u - j") + """
        EACH { t[x % 48u] &= x >> 24; use(t[x >> 27]); }""", lds=12 * ROW, lacks="ds_and"),
    rewrite("add_of_floats", "lds", "float t[16];" + fill("t", 16, "float(j)") + """
        EACH { t[x & 15u] += float(x >> 24); use(t[x >> 28]); }""", lacks="ds_add"),

    rewrite("deep_stack", "stack", stack(64), lds=8 * ROW, gl=True),
    rewrite("stack_overflow", "stack", stack(40, push="x % 8u < 7u")),
    rewrite("stack_underflow", "stack", stack(64, push="x % 8u < 3u", guard="false",
                                              then=fill("t", 64))),
    rewrite("stack_of_structs", "stack", pairs("S s = t[top--]; use(s.key); use(s.value);"),
            declare=PAIR),
    rewrite("stack_member_stored_between_loads", "stack",
            pairs("use(t[top].key); t[top].value += sum; use(t[top].value); top--;"), declare=PAIR),
    rewrite("stack_members_at_two_depths", "stack",
            pairs("use(t[top--].key); use(t[top].value);"), declare=PAIR),
    rewrite("two_entries_popped_at_once", "stack", stack(64).replace(
        "use(t[top--]);", "{ use(t[top] - t[top - 1]); use(t[top - int(sum & 1u)]); top--; }")),
    refusal("not_a_stack", "stack", "uint t[64];" + fill("t", 64) + shuffle(length=64)),
]
