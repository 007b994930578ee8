# SPDX-License-Identifier: MIT
"""Which buffer accesses go, move or lose their branch. memory_case.py has the notation."""

import functools
from collections.abc import Iterable

from memory_case import A, B, C, rewrite, refusal, with_few_waves

# Mesa takes a binding that is never written for read-only, and frees its loads by itself.
KEEP_A_WRITABLE = "a[192 + lane] = 0;"
MANY = "layout(binding = 7) restrict buffer Many { uint v[]; } many[2];"
ONE_BUFFER_TWICE = "ssbo 7.0 alias 0\nssbo 7.1 alias 0"

# Within a block, stock Mesa merges accesses as though every binding were restrict. So: a branch.
RELOAD = "uint x = a[lane]; if (lane >= zero) b[lane] = 1; a[64 + lane] = x + 2 * a[lane];"
OVERWRITE = "a[lane] = 1; %s a[lane] = 2;"
INVARIANT = "uint i = 0; do { b[lane] = a[lane] + i; } while (++i < n);" + KEEP_A_WRITABLE
IN_TURN = "a[lane] += 1; b[lane] *= 2;"
GUARDED = """
    uint sum = n;
    if (lane < n) sum += %(a)s[lane];
    if (lane < n + 9) sum += %(b)s[lane + 64];
    if (lane > n + 99) sum += %(c)s[lane + 128];
    o[lane] = sum;
"""
SUM = "uint sum = 0; %s o[lane] = sum;"
SEARCH = "for (uint i = lane;; i++) { uint v = %s; sum = sum * 3 + v; if ((v & 7) == 0) break; }"
SIDES = "uint x; if (lane < n) { %s x = %s * 3; c[lane] = x; } else { x = %s + 1; } o[lane] = x;"
LIMITED = "for (uint i = 0; i < n * 4; i++) { %s }"
AHEAD = r"\(LL+\)S"


def fold(values: Iterable[int]) -> int:
    return functools.reduce(lambda total, value: (total * 3 + value) % 2**32, values, 0)


def searched(i: int) -> int:
    return fold(range(A + i, (A + i + 7) // 8 * 8 + 1))


def guarded_sum(i: int) -> int:
    return 3 + (A + i) * (i < 3) + (B + 64 + i) * (i < 12)


CASES = with_few_waves([
    rewrite("redundant_load", RELOAD, restrict="a", isa="LSS",
            expect={"a+64": lambda i: 3 * (A + i)}),
    refusal("load_again_bound_twice", RELOAD, alias=True, isa="LSLS", gl=True,
            advice=True, expect={"a+64": lambda i: A + i + 2}),
    refusal("load_again_after_barrier",
            "uint x = a[lane]; memoryBarrierBuffer(); barrier(); a[lane ^ 64] = lane;"
            "memoryBarrierBuffer(); barrier(); o[lane] = x + a[lane];",
            restrict="a", size=128, isa="LSLS", expect={"o": lambda i: A + i + 64 + i}),
    refusal("load_again_volatile", RELOAD, qualifiers={"a": "restrict volatile"}, isa="LSLS",
            expect={"a+64": lambda i: 3 * (A + i)}),
    refusal("load_again_coherent", RELOAD, qualifiers={"a": "restrict coherent"}, isa="LSLS",
            expect={"a+64": lambda i: 3 * (A + i)}),
    refusal("load_again_after_atomic",
            "uint x = a[lane]; atomicAdd(a[lane + zero], 5); o[lane] = a[lane] - x;",
            restrict="a", isa="LALS", expect={"o": lambda i: 5}),
    # The index differs by 2^30, so the offset in bytes is the same.
    refusal("load_again_after_wrapped_store",
            "uint i = lane + zero; uint x = a[i]; b[lane] = 1; a[i + 0x40000000u] = 5;"
            "o[lane] = x + a[i];", restrict="a", isa="LSSL?S", robust=True,
            expect={"o": lambda i: A + i + 5}),
    refusal("load_again_in_descriptor_array",
            "uint x = many[zero].v[lane]; many[zero * n].v[lane] = 1;"
            "o[lane] = x + many[zero].v[lane];", declare=MANY,
            setup="ssbo 7.0 alias 0\nssbo 7.1 16", isa="LSLS", expect={"o": lambda i: A + i + 1}),
    refusal("load_again_through_second_variable",
            "uint x = a[lane]; same[lane] = 1; a[64 + lane] = x + a[lane];",
            declare="layout(binding = 0) buffer Same { uint same[]; };", isa="LSLS",
            expect={"a+64": lambda i: A + i + 1}),
    refusal("load_again_after_pointer_store",
            "uint x = a[lane]; if (lane >= zero) p.v[lane] = 1; a[64 + lane] = x + a[lane];",
            isa="LSLS", expect={"a+64": lambda i: A + i + 1}),
    # A store out of range is dropped, and the load after it gives zero.
    refusal("no_forwarding_out_of_range",
            "a[224 + lane] = 5; b[lane] = 1; o[lane] = a[224 + lane];", restrict="ab", robust=True,
            isa="SSLS|SLSS", expect={"o": lambda i: 5 * (i < 32)}),

    rewrite("dead_store", OVERWRITE % "o[lane] = a[64 + (lane + zero & 63)];", isa="LSS", gl=True,
            expect={"a": lambda i: 2, "o": lambda i: A + 64 + i}),
    refusal("store_that_is_read", OVERWRITE % "o[lane] = a[lane + zero & 63];", isa="SLSS", gl=True,
            expect={"a": lambda i: 2, "o": lambda i: 1}),
    refusal("store_that_is_read_bound_twice", OVERWRITE % "if (lane >= zero) o[lane] = b[lane];"
            + "b[64 + lane] = 0;", alias=True, isa="SLSSS", gl=True, expect={"o": lambda i: 1}),
    refusal("store_that_is_read_through_a_pointer",
            "p.v[lane] = 1; o[lane] = q.v[lane]; p.v[lane] = 2;", alias=True, isa="SLSS",
            expect={"o": lambda i: 1}),
    refusal("store_that_is_released", OVERWRITE % "memoryBarrierBuffer(); atomicAdd(b[0], 1);",
            restrict="ab", isa="SAS", expect={"a": lambda i: 2}),
    refusal("store_that_another_wave_reads",
            "a[lane] = 1; memoryBarrierBuffer(); barrier(); o[lane] = a[lane ^ 64];"
            "memoryBarrierBuffer(); barrier(); a[lane] = 2;",
            restrict="a", size=128, isa="SLSS", expect={"o": lambda i: 1, "a": lambda i: 2}),
    refusal("store_that_is_overwritten_on_one_path",
            "a[lane] = 1; uint x = b[lane]; if (x < 1003) a[lane] = 2; b[64 + lane] = x;",
            restrict="a", isa="SLSS|LSSS", expect={"a": lambda i: 1 + (i < 3)}),
    refusal("store_that_is_overwritten_in_part",
            "pairs[lane] = uvec2(1); uint x = b[lane]; pairs[lane].x = 2; b[64 + lane] = x;",
            declare="layout(binding = 7) restrict buffer Pairs { uvec2 pairs[]; };",
            setup="ssbo 7 alias 2", isa="SLSS|LSS+", expect={"c": lambda i: 2 - i % 2}),

    rewrite("loop_invariant_load", INVARIANT, restrict="a", isa=r"L\(S\)S", show="LS()", gl=True,
            expect={"b": lambda i: A + i + 2}),
    refusal("loop_load_bound_twice", INVARIANT, alias=True, isa=r"\(LS\)S", show="LS()", gl=True,
            advice=True, expect={"a": lambda i: A + i + 3}),
    refusal("accumulator_in_memory",
            "for (uint i = 0; i < n; i++) a[lane] = a[lane] + b[i * 64 + lane];",
            isa=".*L.*S.*", expect={"a": lambda i: A + 3 * B + 192 + 4 * i}),
    refusal("uniform_accumulator_in_memory",
            "if (lane == 0) for (uint i = 0; i < n; i++) a[0] = a[0] + b[i];",
            isa=r".*\(.*L.*S.*\).*", show="LS()",
            expect={"a": lambda i: A + (i or 3 * B + 3)}),
    refusal("loop_that_never_runs",
            "uint sum = 9; for (uint i = 0; i < zero; i++) sum = sum * 3 + null.v[lane];"
            "q.v[lane] = sum;", isa=r"\(L+\)S", show="LS()",
            expect={"b": lambda i: 9}),

    rewrite("loads_issue_together", IN_TURN, restrict="ab", isa="LLSS", gl=True,
            expect={"a": lambda i: A + i + 1, "b": lambda i: 2 * (B + i)}),
    refusal("loads_in_turn_bound_twice", IN_TURN, alias=True, isa="LSLS", gl=True,
            advice=True, expect={"a": lambda i: 2 * (A + i + 1)}),
    refusal("loads_in_turn_around_barrier",
            "uint x = a[lane]; b[lane ^ 64] = x; memoryBarrierBuffer(); barrier();"
            "o[lane] = x + b[lane];", restrict="ab", size=128, isa="LSBLS", show="LSB",
            expect={"o": lambda i: 2 * (A + i) + 64}),
    rewrite("loads_pass_stores_to_other_offsets", "a[lane] += 1; a[lane + 64] *= 2;", isa="LLSS",
            expect={"a": lambda i: A + i + 1, "a+64": lambda i: 2 * (A + 64 + i)}),
    refusal("loads_in_turn_at_unknown_offsets", "a[lane] += 1; a[lane + zero] *= 2;", isa="LSLS",
            expect={"a": lambda i: 2 * (A + i + 1)}),
    rewrite("loads_pass_stores_through_one_pointer",
            "Words mine = Words(uint64_t(p) + lane * 16); mine.v[0] += 1; mine.v[130] *= 2;",
            setup="ssbo 0 2048", isa="LLSS", expect={"a": lambda i: A + i + (i % 4 == 0)}),
    refusal("loads_in_turn_through_two_pointers", "p.v[lane] += 1; q.v[lane] *= 2;", alias=True,
            isa="LSLS", expect={"a": lambda i: 2 * (A + i + 1)}),
    refusal("pointer_load_stays_before_store",
            "uint x = p.v[lane]; q.v[lane] = 99; if (lane >= zero) o[lane] = x;", alias=True,
            isa="LSS", expect={"o": lambda i: A + i, "a": lambda i: 99}),
    # Stock ACO moves the first two loads down to the third, having checked only the second.
    refusal("load_in_clause_stays_before_store",
            "uint at = lane * 4; uint v = Word(uint64_t(p) + at).v;"
            "v += Fixed(uint64_t(p) + at).v[64]; Word(uint64_t(q) + at).v = 99;"
            "v += Fixed(uint64_t(p) + at).v[128]; if (lane == 5) o[0] = v;",
            declare="layout(buffer_reference, buffer_reference_align = 4) readonly buffer Fixed"
                    "{ uint v[]; };", alias=True, isa="L+SL*S",
            expect={"o": lambda i: (3 * (A + 5) + 192) * (i == 0)}),
    refusal("neighbours_across_offset_zero",
            "int i = int(lane + zero) - 1; o[lane] = b[i] + b[i + 1];",
            robust=True, isa="LLS", expect={"o": lambda i: 2 * (B + i) - 1 if i else B}),
    refusal("neighbours_across_offset_zero_by_or",
            "int i = int(2 * lane + zero) - 1; int j = int(zero) << 1;"
            "o[lane] = b[i + j] + b[i + (j | 1)];",
            robust=True, isa="LLS", expect={"o": lambda i: 2 * (B + 2 * i) - 1 if i else B}),

    rewrite("guarded_loads", GUARDED % {"a": "a", "b": "b", "c": "c"}, isa="LLLw+S", show="LSw",
            gl=True, expect={"o": guarded_sum}),
    refusal("guarded_pointer_loads", GUARDED % {"a": "p.v", "b": "q.v", "c": "null.v"},
            isa=".*", expect={"o": guarded_sum}),
    refusal("guarded_descriptor_in_array",
            GUARDED % {"a": "a", "b": "b", "c": "many[n * 0x1000000].v"}, declare=MANY,
            setup=ONE_BUFFER_TWICE, isa=r".*\?[^L]*LS", show="LS?", expect={"o": guarded_sum}),
    refusal("guarded_load_after_store",
            "uint x = 0; if (lane < n) x = a[lane]; b[lane] = 1; if (lane < n + 9) x += a[lane];"
            "a[64 + lane] = x;", alias=True, isa="LSLS",
            expect={"a+64": lambda i: (A + i) * (i < 3) + (i < 12)}),
    refusal("guarded_stores",
            "uint x = c[lane]; if (lane < n) a[lane] = x; if (lane < n + 9) b[lane] = x;",
            isa=r"L\?+S\?+S", show="LS?",
            expect={"a": lambda i: (C if i < 3 else A) + i,
                    "b": lambda i: (C if i < 12 else B) + i}),
    rewrite("loads_on_both_sides", SIDES % ("", "a[lane]", "a[lane * 2]"),
            qualifiers={"a": "readonly"}, isa="LSS", gl=True,
            expect={"o": lambda i: 3 * (A + i) if i < 3 else A + 2 * i + 1}),
    # Either address is not mapped for the lanes of the other side.
    rewrite("pointer_loads_on_both_sides",
            "uint64_t at = uint64_t(p) + lane * 4, far = uint64_t((lane + 61) / 64 + zero) << 40;"
            "uint x; if (lane < n) { x = Word(at + far).v * 3; } else"
            "{ x = Word(at + far - (1ul << 40) + lane * 4).v + 1; } o[lane] = x;", isa="LS",
            expect={"o": lambda i: 3 * (A + i) if i < 3 else A + 2 * i + 1}),
    refusal("both_sides_with_two_descriptors", SIDES % ("", "a[lane]", "b[lane]"),
            restrict="c", isa="L[LS]+S",
            expect={"o": lambda i: 3 * (A + i) if i < 3 else B + i + 1}),
    refusal("both_sides_after_a_store",
            SIDES % ("b[lane] = 5;", "a[lane + zero]", "a[lane + 64]") + KEEP_A_WRITABLE,
            alias=True, restrict="c", isa="L?SL[LS]+",
            expect={"o": lambda i: 15 if i < 3 else A + i + 65}),

    # Each lane has its own number of iterations, from none to more than two rounds.
    rewrite("prefetch", SUM % "for (uint i = 0; i < lane % 11; i++) sum = sum * 3 + a[i + lane];",
            isa=AHEAD, show="LS()",
            expect={"o": lambda i: fold(A + i + j for j in range(i % 11))}),
    rewrite("prefetch_with_exit_at_the_end",
            SUM % "uint i = 0; do sum = sum * 3 + a[i + lane]; while (++i < n + 3);",
            isa=AHEAD, show="LS()", gl=True,
            expect={"o": lambda i: fold(A + i + j for j in range(6))}),
    rewrite("prefetch_of_a_gather",
            SUM % "for (uint i = 0; i < lane % 7; i++) sum = sum * 3 + b[a[i + lane] - 90];",
            isa=r"\(L{4,}\)S", show="LS()",
            expect={"o": lambda i: fold(B + 10 + i + j for j in range(i % 7))}),
    rewrite("prefetch_of_a_guarded_load",
            SUM % (LIMITED % "if (i <= lane) sum = sum * 3 + a[lane - i];"), isa=AHEAD, show="LS()",
            expect={"o": lambda i: fold(A + i - j for j in range(min(i + 1, 12)))}),
    refusal("no_prefetch_of_a_guarded_pointer",
            SUM % (LIMITED % "if (i + 64 <= lane + zero) sum += null.v[lane + i];"),
            isa=r"\(L\)S", show="LS()", expect={"o": lambda i: 0}),
    refusal("no_prefetch_of_a_search_with_a_limit",
            SUM % (LIMITED % "uint v = a[lane + i]; sum = sum * 3 + v; if ((v & 7) == 0) break;"),
            isa=r"\(L\)S", show="LS()", expect={"o": searched}),
    # The first word ends the search, and the next is not mapped.
    refusal("no_prefetch_of_a_search_through_a_pointer",
            SUM % (LIMITED % "sum += Word(uint64_t(p) + (uint64_t(i) << 40) + lane * 4).v;"
                             "if (sum >= 100) break;"),
            isa=r"\(L\)S", show="LS()", expect={"o": lambda i: A + i}),
    refusal("no_prefetch_of_a_pointer_after_an_exit",
            SUM % (LIMITED % "sum += a[lane + i]; if (i + lane >= zero) break;"
                             "sum += null.v[i + lane];"),
            isa=".*", expect={"o": lambda i: A + i}),
    refusal("no_prefetch_with_exit_on_loaded_value", SUM % (SEARCH % "a[i]"),
            isa=r"\(L\)S", show="LS()", expect={"o": searched}),
    refusal("no_prefetch_of_pointer_with_exit_on_loaded_value", SUM % (SEARCH % "p.v[i]"),
            isa=r"\(L\)S", show="LS()", expect={"o": searched}),
    # From the fourth iteration on, which no lane reaches, the address is not mapped.
    rewrite("prefetch_up_to_the_last_pointer",
            SUM % "for (uint i = 0; i < min(lane, n); i++)"
                  "sum = sum * 3 + Word(uint64_t(p) + (uint64_t(i & i >> 1) << 40) + lane * 4).v;",
            isa=AHEAD, show="LS()", expect={"o": lambda i: fold([A + i] * min(i, 3))}),
    refusal("no_prefetch_of_what_the_loop_stores",
            "for (uint i = 0; i < n; i++) a[i * 64 + 64 + lane] = a[i * 64 + lane] + 1;",
            restrict="a", isa=r"\(LS\)", show="LS()", expect={"a+192": lambda i: A + i + 3}),
    refusal("no_prefetch_bound_twice",
            "for (uint i = 0; i < n; i++) b[i * 64 + 64 + lane] = a[i * 64 + lane] + 1;"
            "a[lane] = 0;", alias=True, isa=r"\(LS\)S", show="LS()",
            expect={"a+192": lambda i: A + i + 3}),
])
