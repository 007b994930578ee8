# SPDX-License-Identifier: MIT
"""The homes in registers: bits, relative and selects."""

from array_case import Case, refusal, rewrite

# Too much shared memory for any array to join it.
NO_LDS = "shared uint big[16384];"
USE_LDS = "big[x % 16384u] = 1u; if (zero == 1u) use(big[lane]);"

FLAGS = """bool t[32]; for (int j = 0; j < 32; j++) t[j] = j % 3 == 0;
           EACH {{ t[{store}] = x > u; use(t[{load}]); }}"""
SMALL = """uint t[8]; for (uint j = 0u; j < 8u; j++) t[j] = j;
           EACH {{ t[x & 7u] = x >> 28; {extra} use(t[x >> 8 & 7u]); use(t[x >> 12 & 7u]); }}"""
WORDS = """uint t[{n}]; for (uint j = 0u; j < {n}u; j++) t[j] = a[lane * {n}u + j];
           EACH {{ t[{store}] += x; use(t[{load}]); }}"""
UNIFORM = """uint t[16]; for (uint j = 0u; j < 16u; j++) t[j] = k[j].y;
             EACH {{ {store} use(x + t[u >> 28]); use(t[u >> 8 & 15u]); }}"""
WINDOW = """uint t[48]; for (uint j = 0u; j < 32u; j++) t[j] = x * j;
            for (uint j = 32u; j < 48u; j++) t[j] = x + j;
            EACH {{ use(t[{index}]); }}"""


def selected(first: str, second: str) -> str:
    return SMALL.format(extra=f"uint v = t[x >> 29]; t[x >> 4 & 7u] = x > u ? {first} : {second};")


def member(name: str, length: int) -> Case:
    """Stock keeps the whole struct in scratch memory, where an index out of range does harm."""
    return rewrite(name, "selects", f"""
        S t; for (uint j = 0u; j < {length}u; j++) t.few[j] = j << 20;
        for (uint j = zero; j < 100u; j++) t.many[j] = lane + j;
        EACH {{ int j = int(x) >> 27, m = int(x << 8) >> 27;
                t.few[j] = clamp(j, 0, {length - 1}) << 20 | x >> 12;
                expect(t.few[m] >> 20 == clamp(m, 0, {length - 1}));
                expect(t.few[clamp(j, 0, {length - 1})] % 1048576u == x >> 12); }}
        expect(t.many[x % 100u] == lane + x % 100u);""" + USE_LDS, has="scratch_",
                   declare=NO_LDS + f"struct S {{ uint few[{length}]; uint many[100]; }};")


CASES = [
    rewrite("flags", "bits", FLAGS.format(store="x & 31u", load="x >> 8 & 31u"), gl=True),
    rewrite("flags_out_of_range", "bits",
            FLAGS.format(store="int(x) >> 25", load="int(x << 8) >> 25")),
    rewrite("flags_in_two_dimensions", "bits", """
        bool t[6][10]; for (int j = 0; j < 6; j++) for (int m = 0; m < 10; m++) t[j][m] = j < m;
        EACH { t[x & 7u][x >> 4 & 15u] = x > u; use(t[x >> 8 & 7u][3]);
               use(t[int(x) >> 29][x >> 12 & 15u]); }"""),
    rewrite("nibbles", "bits", SMALL.format(extra="")),
    refusal("one_wide_value", "bits", SMALL.format(extra="if (x % 3u == 0u) t[x >> 4 & 7u] = x;")),
    rewrite("own_value_behind_a_select", "bits", selected("v", "x >> 28")),
    refusal("wide_value_behind_a_select", "bits", selected("v", "x")),
    refusal("wide_value_before_a_select", "bits", selected("x", "v")),
    refusal("negative_values", "bits", SMALL.format(extra="t[x >> 4 & 7u] = (x & 3u) - 1u;")),
    rewrite("value_below_a_guard", "bits",
            SMALL.format(extra="uint v = x >> 26; if (v < 16u) t[x >> 4 & 7u] = v;")),
    refusal("value_above_a_guard", "bits", SMALL.format(extra="if (x >= 16u) t[x >> 4 & 7u] = x;")),
    refusal("value_on_the_other_side_of_a_guard", "bits",
            SMALL.format(extra="if (x < 16u) o[lane] = u; else t[x >> 4 & 7u] = x;")),
    refusal("value_below_a_signed_guard", "bits",
            SMALL.format(extra="if (int(x) < 16) t[x >> 4 & 7u] = x;")),
    rewrite("swapped_values", "bits", """
        uint t[8]; for (uint j = 0u; j < 8u; j++) t[j] = j;
        EACH { uint v = t[x & 7u]; t[x & 7u] = t[x >> 29]; t[x >> 29] = v; use(v); }"""),
    rewrite("direct_stores_around_an_indexed_one", "bits", """
        uint t[4]; t[3] = 0u;
        EACH { t[0] = x & 3u; t[1] = x >> 30; t[2] = u & 3u; use(t[x >> 4 & 3u]);
               t[x >> 8 & 3u] = x >> 10 & 3u; use(t[x >> 6 & 3u]); t[3] = 1u;
               use(t[x >> 12 & 3u]); use(t[x >> 14 & 3u]); }"""),
    rewrite("direct_stores_in_branches", "bits", """
        uint t[16]; for (uint j = 0u; j < 16u; j++) t[j] = j & 3u;
        EACH { if (x > u) { t[15] = 2u; t[1] = x & 3u; o[lane] = x; } use(t[x >> 4 & 15u]); }"""),
    rewrite("byte_vectors", "bits", """
        u8vec2 t[8]; for (uint j = 0u; j < 8u; j++) t[j] = u8vec2(j, x >> j);
        EACH { t[x & 7u].y = uint8_t(x >> 8); use(t[x >> 29].x); use(t[x >> 29].y); }""" + USE_LDS,
            declare=NO_LDS),

    rewrite("uniform_index", "relative", WORDS.format(n=16, store="u & 15u", load="u >> 28"),
            has="v_movreld", gl=True),
    rewrite("uniform_index_out_of_range", "relative",
            WORDS.format(n=13, store="int(u) >> 26", load="int(u << 8) >> 26")),
    refusal("divergent_index", "relative", WORDS.format(n=16, store="u & 15u", load="x >> 28")),
    refusal("seventeen_dwords", "relative", WORDS.format(n=17, store="u % 17u", load="u >> 28")),
    refusal("index_from_a_divergent_loop", "relative", """
        uint t[16]; for (uint j = 0u; j < 16u; j++) t[j] = a[lane * 16u + j];
        EACH { uint j = zero; while (a[j + lane] > x && j < n) j++;
               t[j] += x; use(t[u & 15u]); }"""),
    rewrite("uniform_index_in_a_divergent_branch", "relative", """
        uvec2 t[8]; for (uint j = 0u; j < 8u; j++) t[j] = uvec2(x * j, x + j);
        EACH { if (x > u) t[u & 7u].y = x; else t[u >> 8 & 7u] = t[u >> 29].yx;
               use(t[u >> 4 & 7u].x); use(t[u >> 4 & 7u].y); use(t[2].y); }"""),
    rewrite("uniform_values", "relative", UNIFORM.format(store="t[u & 15u] += u;"),
            has="s_movreld", lacks="v_movrel", gl=True),
    rewrite("uniform_values_out_of_range", "relative",
            UNIFORM.format(store="t[int(u) >> 26] ^= u;"), lacks="v_movrel"),
    rewrite("uniform_values_in_a_divergent_branch", "relative",
            UNIFORM.format(store="if (x > u) t[u & 15u] += u;"), has="v_movreld"),
    rewrite("uniform_values_in_a_divergent_loop", "relative", UNIFORM.format(
        store="for (uint m = 0u; m < x >> 29; m++) t[(m + u) & 15u] += u;")),
    rewrite("index_that_only_seems_uniform", "relative", """
        uint t[16], s[2]; for (uint j = 0u; j < 16u; j++) t[j] = x * j;
        for (uint m = zero;; m++) { s[0] = m; s[1] = m + 5u; if (m >= x >> 29) break; }
        EACH { t[s[u & 1u]] += x; use(t[s[u >> 31]]); use(t[u & 15u]); }""",
            has="v_cndmask"),
    rewrite("uniform_floats", "relative",
            UNIFORM.format(store="t[u & 15u] = floatBitsToUint(float(u >> 8) * 3.0);")),

    rewrite("few_elements_in_reach", "selects", WINDOW.format(index="(x >> 30) + 20u"), gl=True),
    refusal("many_elements_in_reach", "selects", WINDOW.format(index="x % 48u")),
    member("small_member_of_a_large_struct", 3),
    member("member_picked_by_the_bits_of_its_index", 7),
]
