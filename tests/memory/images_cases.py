# SPDX-License-Identifier: MIT
"""Which image accesses keep their order, and which are freed. memory_case.py has the notation."""

from memory_case import X, Y, Z, rewrite, refusal, with_few_waves

# Mesa takes a binding that is never written for read-only, and frees its loads by itself.
KEEP_Y_WRITABLE = "put(y, 3, 0);"
IN_TURN = "put(x, 0, get(x, 0) + 1); put(y, 0, get(y, 0) * 2);"
RELOAD = "uint v = get(x, 0); put(y, 0, 1); put(x, 1, v + 2 * get(x, 0));"
GUARDED = """
    uint sum = n;
    if (lane < n) sum += %s;
    if (lane < n + 9) sum += %s;
    o[lane] = sum;
"""
TEXTURES = "layout(binding = 7) uniform usampler2D t; layout(binding = 8) uniform usampler2D u;"
TEXTURE_SETUP = "texture 7 alias 4\ntexture 8 alias 5"


def guarded_sum(i: int) -> int:
    return 3 + (X + i) * (i < 3) + (Y + 64 + i) * (i < 12)


CASES = with_few_waves([
    refusal("load_store_load_store", "put(y, 0, get(x, 0)); put(z, 0, get(y, 0));",
            isa="IwTIwT", show="ITw", gl=True, expect={"z": lambda i: X + i}),
    refusal("descriptor_loaded_twice",
            "put(many[zero], 0, get(x, 0)); put(z, 0, get(many[zero * n], 0));",
            declare="layout(binding = 7, r32ui) uniform restrict uimage2D many[2];",
            setup="image 7.0 alias 5\nimage 7.1 2d r32ui 1 1", isa="IwTIwT", show="ITw", gl=True,
            expect={"z": lambda i: X + i}),
    refusal("store_load_store_bound_twice", "put(x, 0, 7); put(z, 0, get(y, 0));" + KEEP_Y_WRITABLE,
            alias=True, isa="TIwTT", show="ITw", gl=True, expect={"z": lambda i: 7}),
    refusal("shared_stores_merge_around_image_access",
            "tile[2 * lane] = n; put(x, 0, get(x, 1)); tile[2 * lane + 1] = lane; barrier();"
            "o[lane] = tile[lane];", declare="shared uint tile[128];", isa="Dd", show="Dd", gl=True,
            expect={"o": lambda i: i // 2 if i & 1 else 3, "x": lambda i: X + 64 + i}),

    rewrite("load_passes_store_to_restrict_image", IN_TURN, restrict="xy", isa="IITT", gl=True,
            expect={"x": lambda i: X + i + 1, "y": lambda i: 2 * (Y + i)}),
    refusal("load_after_store_bound_twice", IN_TURN, alias=True, isa="ITIT", gl=True,
            advice=True, expect={"x": lambda i: 2 * (X + i + 1)}),
    rewrite("load_passes_store_to_other_texel",
            "put(x, zero, get(x, zero) + 1); put(x, zero + 1, get(x, zero + 1) * 2);",
            isa="IITT", gl=True,
            expect={"x": lambda i: X + i + 1, "x+64": lambda i: 2 * (X + 64 + i)}),
    refusal("load_after_store_to_unknown_texel",
            "put(x, 0, get(x, 0) + 1); put(x, zero, get(x, zero) * 2);",
            isa="ITIT", gl=True, expect={"x": lambda i: 2 * (X + i + 1)}),
    # Two views of one image may start at different layers or levels.
    refusal("other_texel_of_other_binding", "put(x, 0, get(x, 0) + 1); put(y, 1, get(y, 1) * 2);",
            isa="ITIT", expect={"y+64": lambda i: 2 * (Y + 64 + i)}),
    # Two views of one buffer, a row apart: different coordinates, the same texel.
    refusal("other_texel_of_other_view",
            "int i = int(lane); imageStore(t, i + 64, imageLoad(t, i) + 1);"
            "imageStore(u, i, imageLoad(u, i) * 2);",
            declare="layout(binding = 7, r32ui) uniform uimageBuffer t;"
                    "layout(binding = 8, r32ui) uniform uimageBuffer u;",
            setup="imagebuffer 7 r32ui alias 0\nimagebuffer 8 r32ui alias 0 256", isa="LSLS",
            expect={"a+64": lambda i: 2 * (101 + i)}),
    refusal("texel_load_after_buffer_store",
            "a[lane] += 1; imageStore(t, int(lane), imageLoad(t, int(lane)) * 2);",
            declare="layout(binding = 7, r32ui) uniform uimageBuffer t;",
            setup="imagebuffer 7 r32ui alias 0", isa="LSLS", gl=True,
            expect={"a": lambda i: 2 * (101 + i)}),
    refusal("load_after_atomic",
            "put(x, 1, get(x, 1) + 1); imageAtomicAdd(x, at(zero), 5); o[lane] = get(x, 0);",
            restrict="x", isa="ITAIS", expect={"o": lambda i: X + i + 5}),
    refusal("coherent_loads_in_turn", IN_TURN,
            qualifiers={"x": "restrict coherent", "y": "restrict coherent"}, isa="ITIT",
            expect={"y": lambda i: 2 * (Y + i)}),

    rewrite("repeated_load", RELOAD, restrict="x", isa="ITT", gl=True,
            expect={"x+64": lambda i: 3 * (X + i)}),
    refusal("repeated_load_bound_twice", RELOAD, alias=True, isa="ITIT", gl=True,
            advice=True, expect={"x+64": lambda i: X + i + 2}),
    refusal("repeated_volatile_load", RELOAD, qualifiers={"x": "restrict volatile"}, isa="ITIT",
            expect={"x+64": lambda i: 3 * (X + i)}),
    refusal("load_of_other_coordinate", "put(x, 2, get(x, 0) + 2 * get(x, zero + 1));", isa="IIT",
            expect={"x+128": lambda i: 3 * (X + i) + 128}),
    refusal("repeated_load_after_barrier",
            "ivec2 p = ivec2(lane % 64, lane / 64); uint v = imageLoad(x, p).x;"
            "memoryBarrierImage(); barrier(); imageStore(x, p ^ ivec2(0, 1), uvec4(1));"
            "memoryBarrierImage(); barrier(); o[lane] = v + imageLoad(x, p).x;",
            restrict="x", size=128, isa="ITIS", expect={"o": lambda i: X + i + 1}),
    # The format has no second channel, and rows 8 and 9 are not there.
    refusal("no_forwarding",
            "imageStore(t, at(lane & 9), uvec4(lane, 7, 7, 7));"
            "uvec4 v = imageLoad(t, at(lane & 9)); o[lane] = v.x + v.y;",
            declare="layout(binding = 7, r8ui) uniform restrict uimage2D t;",
            setup="image 7 2d r8ui 64 4", robust=True, isa="TIS",
            expect={"o": lambda i: 0 if i & 8 else i}),

    rewrite("loop_invariant_load",
            "uint i = 0; do { put(x, i, get(y, 0) + i); } while (++i < n);" + KEEP_Y_WRITABLE,
            restrict="y", isa=r"I\(T\)T", show="IT()", expect={"x+128": lambda i: Y + i + 2}),
    refusal("loop_load_bound_twice",
            "uint i = 0; do { put(x, 0, get(y, 0) + i); } while (++i < n);" + KEEP_Y_WRITABLE,
            alias=True, isa=r"\(IT\)T", show="IT()", expect={"x": lambda i: X + i + 3}),
    rewrite("prefetch",
            "uint sum = 0; for (uint i = 0; i < lane % 5; i++) sum = sum * 2 + get(x, i);"
            "o[lane] = sum;", isa=r"\(II+\)", show="I()",
            expect={"o": lambda i: sum(X + 64 * j + i << i % 5 - 1 - j for j in range(i % 5))}),
    rewrite("loads_on_both_sides",
            "uint v; if (lane < n) { v = get(x, 0) * 3; c[lane] = v; } else { v = get(x, 2) + 1; }"
            "o[lane] = v;", restrict="x", isa="ISS",
            expect={"o": lambda i: 3 * (X + i) if i < 3 else X + i + 129}),
    refusal("no_prefetch_of_what_the_loop_stores",
            "for (uint i = 0; i < n; i++) put(x, i + 1, get(x, i) + 1);", restrict="x",
            isa=r"\(IT\)", show="IT()", expect={"x+192": lambda i: X + i + 3}),
    rewrite("guarded_loads", GUARDED % ("get(x, 0)", "get(y, 1)"), isa="IIw+S", show="ISw",
            gl=True, expect={"o": guarded_sum}),
    rewrite("guarded_texel_fetches",
            GUARDED % ("texelFetch(t, at(0), 0).x", "texelFetch(u, at(1), 0).x"),
            declare=TEXTURES, setup=TEXTURE_SETUP, isa="IIw+S", show="ISw",
            expect={"o": guarded_sum}),
    refusal("divergent_descriptor",
            "put(many[nonuniformEXT(lane & 1)], 0, get(z, 0));"
            "o[lane] = get(many[nonuniformEXT(lane & 1)], 0);",
            declare="layout(binding = 7, r32ui) uniform restrict uimage2D many[2];",
            setup="image 7.0 alias 4\nimage 7.1 alias 5", isa=r"I\(T\)\(I\)", show="IT()",
            expect={"o": lambda i: Z + i}),
    refusal("guarded_descriptor_in_array",
            "uint v = get(x, 0); if (lane > n + 99) v += get(many[n * 0x1000000], 0); o[lane] = v;",
            declare="layout(binding = 7, r32ui) uniform uimage2D many[2];",
            setup="image 7.0 alias 5\nimage 7.1 alias 5", isa=r"I\?+IS", show="IS?",
            expect={"o": lambda i: X + i}),
])
