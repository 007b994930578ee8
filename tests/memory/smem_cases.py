# SPDX-License-Identifier: MIT
"""When a uniform load of writable memory becomes a scalar load. memory_case.py has the notation."""

from memory_case import A, B, C, Case, LANES, rewrite, refusal

MEMORY_MODEL = """
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
"""

# The consumer comes first in the text, so no store precedes its load in program order. Its first
# load brings the line into the scalar cache.
HAND_OVER = """
    uint seen = a[1] - 94;
    if (%(consumer)s) {
        if (atomicLoad(b[0], %(scope)s, gl_StorageSemanticsBuffer, %(acquire)s) == 1)
            seen = a[0];
        o[lane %% 64] = seen;
    } else {
        a[0] = 7;
        atomicStore(b[0], 1u, %(scope)s, gl_StorageSemanticsBuffer, %(release)s);
    }
"""

CASES: list[Case] = [
    # The store does not use the value, so only ACO's own wait can hold it back.
    rewrite("load_then_store",
            "uint x = a[0]; a[lane] = 1; if (lane < 64 + zero) a[64 + lane] = x;",
            isa="k*skSk?S", show="sLSk", gl=True,
            expect={"a": lambda i: 1, "a+64": lambda i: A}),
    refusal("store_then_load", "a[lane & zero] = 7; o[lane] = a[0];",
            isa="SLS", gl=True, expect={"o": lambda i: 7}),
    rewrite("load_then_atomic", "uint x = a[0]; atomicAdd(a[lane], 1); a[64 + lane] = x;",
            isa="k*skAS", show="sLSAk", expect={"a": lambda i: A + i + 1, "a+64": lambda i: A}),
    refusal("atomic_then_load", "atomicMax(a[lane & zero], 500); o[lane] = a[0];",
            isa="ALS", expect={"o": lambda i: 500}),
    rewrite("load_then_store_in_branch",
            "uint x = a[0]; if (lane < n) a[lane] = 1; a[64 + lane] = x;",
            isa="k*skSk?S", show="sLSk", expect={"a+64": lambda i: A}),
    rewrite("load_then_store_in_loop",
            "uint x = a[0]; for (uint i = 0; i < n; i++) a[lane + i] = 1; a[128 + lane] = x;",
            isa="k*skSk?S", show="sLSk", expect={"a+128": lambda i: A}),
    rewrite("load_then_barrier",
            "uint x = a[0]; memoryBarrierBuffer(); barrier(); a[lane] = 1; a[128 + lane] = x;",
            isa="k*skBSS", show="sLSBk", size=128, expect={"a+192": lambda i: A}),
    rewrite("load_then_texel_store",
            "uint x = a[0]; imageStore(t, int(lane), uvec4(1)); a[64 + lane] = x;",
            declare="layout(binding = 7, r32ui) uniform uimageBuffer t;",
            setup="imagebuffer 7 r32ui alias 0",
            isa="k*skSS", show="sLSk", expect={"a": lambda i: 1, "a+64": lambda i: A}),
    refusal("texel_store_then_load",
            "imageStore(t, int(lane & zero), uvec4(7)); a[64 + lane] = a[0];",
            declare="layout(binding = 7, r32ui) uniform uimageBuffer t;",
            setup="imagebuffer 7 r32ui alias 0", isa="SLS", gl=True,
            expect={"a+64": lambda i: 7}),

    rewrite("store_then_restrict_load", "b[0] = 7; a[64 + lane] = a[0];",
            restrict="a", isa="SsS", gl=True, expect={"a+64": lambda i: A}),
    refusal("store_then_load_bound_twice", "b[0] = 7; a[64 + lane] = a[0];",
            alias=True, isa="SLS", gl=True, advice=True, expect={"a+64": lambda i: 7}),
    rewrite("divergent_store_then_restrict_load", "b[lane & zero] = 7; a[64 + lane] = a[0];",
            restrict="a", isa="SsS", expect={"a+64": lambda i: A}),
    refusal("divergent_store_then_load", "b[lane & zero] = 7; a[64 + lane] = a[0];",
            alias=True, isa="SLS", expect={"a+64": lambda i: 7}),
    refusal("store_then_load_of_one_restrict_buffer", "a[lane & zero] = 7; o[lane] = a[0];",
            restrict="a", isa="SLS", gl=True, expect={"o": lambda i: 7}),

    rewrite("shared_store_then_load",
            "tile[lane] = lane; uint x = a[0]; a[lane] = x + tile[lane & zero | lane];",
            declare="shared uint tile[64];", isa="sS", gl=True, expect={"a": lambda i: A + i}),
    refusal("shared_load", "tile[lane] = lane + 5; barrier(); a[lane] = tile[n];",
            declare="shared uint tile[64];", isa="DdS", show="sLSDd", expect={"a": lambda i: 8}),
    refusal("divergent_address", "a[64 + lane] = a[lane];",
            isa="LS", gl=True, expect={"a+64": lambda i: A + i}),
    refusal("divergent_after_loop",
            "uint i = 0; while (i * i < lane) i++; a[64 + lane] = a[i];",
            isa="LS", expect={"a+64": lambda i: A + next(r for r in range(9) if r * r >= i)}),
    refusal("divergent_descriptor", "o[lane] = many[nonuniformEXT(lane & 1)].v[0]; "
            "many[0].v[64 + lane] = 1; many[1].v[64 + lane] = 1;",
            declare="layout(binding = 7) buffer Many { uint v[]; } many[2];",
            setup="ssbo 7.0 alias 0\nssbo 7.1 alias 1", isa="LSSS",
            expect={"o": lambda i: B if i & 1 else A}),

    rewrite("disjoint_range", "a[8 + lane] = 1; o[lane] = a[n & 7];",
            isa="SsS", expect={"o": lambda i: A + 3}),
    refusal("ranges_that_touch", "a[7 + (lane & zero)] = 1; o[lane] = a[(n + 4) & 7];",
            isa="SLS", expect={"o": lambda i: 1}),
    rewrite("loop_with_disjoint_store",
            "for (uint i = 0; i < n; i++) a[64 + lane] = a[i & 7];",
            isa="s+S", expect={"a+64": lambda i: A + 2}),
    refusal("store_on_back_edge", "for (uint i = 0; i < n; i++) a[(lane & zero) + i + 1] = a[i];",
            isa="LS", gl=True, expect={"a": lambda i: A if i < 4 else A + i}),
    # Another wave's `wave` is not this one's, though it is the same value in NIR.
    refusal("store_of_another_wave",
            "uint wave = gl_SubgroupID; a[wave + 1] = 7; memoryBarrierBuffer(); barrier();"
            "uint v = a[wave]; if (lane >= 64) o[lane - 64] = v;",
            header=MEMORY_MODEL, size=128, isa="SLS", expect={"o": lambda i: 7}),

    rewrite("pointer_load_then_store", "uint x = p.v[0]; q.v[lane] = 1; o[lane] = x;",
            alias=True, isa="k*skSS", show="sLSk", expect={"o": lambda i: A, "a": lambda i: 1}),
    # ACO would like to sink the first load, to start the second sooner.
    rewrite("pointer_load_then_store_then_load",
            "uint v = p.v[0]; q.v[lane] = 1; o[lane] = v + q.v[lane + 64];",
            alias=True, isa="s(SL|LS)S", expect={"o": lambda i: 2 * A + 64 + i}),
    refusal("pointer_store_then_load", "q.v[lane & zero] = 7; o[lane] = p.v[0];",
            alias=True, isa="SLS", expect={"o": lambda i: 7}),
    rewrite("pointer_chain", "Words next = Links(p).to[0]; q.v[lane] = next.v[next.v[0] & 3];",
            setup="ssbo 0 subdata address 0 2+8", isa="s{2,}S", expect={"b": lambda i: C + 4}),
    # The alignment is overstated, and a scalar load would drop the offset's low bits.
    refusal("pointer_plus_bytes", "o[lane] = Word(uint64_t(p) + n).v; q.v[lane] = 1;",
            isa="LSS", expect={"o": lambda i: (A + 1) << 8}),
    # A scalar load ignores the lanes, so the branch has to stay.
    rewrite("pointer_in_branch_that_no_lane_takes",
            "uint x = 5; if (lane > n + 100) x = null.v[0]; q.v[lane] = x;",
            isa=r"\?sS", show="sLS?", expect={"b": lambda i: 5}),

    refusal("acquire_from_another_workgroup", HAND_OVER % {
                "consumer": "gl_WorkGroupID.x == 1", "scope": "gl_ScopeQueueFamily",
                "acquire": "gl_SemanticsAcquire | gl_SemanticsMakeVisible",
                "release": "gl_SemanticsRelease | gl_SemanticsMakeAvailable"},
            header="#pragma use_vulkan_memory_model" + MEMORY_MODEL,
            qualifiers={"a": "nonprivate"}, groups=2, isa="[sL]LLSSS|[sL]SSLLS",
            expect={"o": lambda i: 7}),
    refusal("acquire_from_another_wave", HAND_OVER % {
                "consumer": "lane >= 64", "scope": "gl_ScopeWorkgroup",
                "acquire": "gl_SemanticsAcquire", "release": "gl_SemanticsRelease"},
            header=MEMORY_MODEL, size=2 * LANES, isa="[sL]LLSSS|[sL]SSLLS",
            expect={"o": lambda i: 7}),
    # GLSL's older model leaves the acquire to the atomic.
    refusal("flag_from_another_wave", HAND_OVER % {
                "consumer": "lane >= 64", "scope": "gl_ScopeWorkgroup",
                "acquire": "gl_SemanticsRelaxed", "release": "gl_SemanticsRelease"},
            header=MEMORY_MODEL, size=2 * LANES, isa="[sL]LLSSS|[sL]SSLLS",
            expect={"o": lambda i: 7}),
    refusal("volatile", "a[64 + lane] = a[0];", qualifiers={"a": "volatile"}, isa="LS", gl=True,
            expect={"a+64": lambda i: A}),
    refusal("coherent", "a[64 + lane] = a[0];", qualifiers={"a": "coherent"}, isa="LS", gl=True,
            expect={"a+64": lambda i: A}),
    refusal("atomic_load", "a[64 + lane] = atomicLoad(a[0], gl_ScopeDevice, 0, 0);",
            header=MEMORY_MODEL, isa="LS", expect={"a+64": lambda i: A}),

    rewrite("partly_out_of_range", "o[lane] = a[254 + zero] + a[255 + zero] + a[256 + zero];"
            "a[lane] = 1;", robust=True, isa="s+SS", expect={"o": lambda i: 2 * A + 509}),
    refusal("single_byte", "o[lane] = uint(bytes[n + 1]); bytes[64 + lane] = uint8_t(lane);",
            header="#extension GL_EXT_shader_8bit_storage : require",
            declare="layout(binding = 7) buffer Bytes { uint8_t bytes[]; };",
            setup="ssbo 7 alias 0", isa="LSS", expect={"o": lambda i: A + 1}),
    # NIR merges the two across the store, and must do so upwards.
    rewrite("merged_across_store",
            "uint x = a[0]; a[2 + lane] = 1; uint y = a[1]; a[lane & 1] = 9; o[lane] = x + y;",
            isa="s+Ss?SS", expect={"o": lambda i: 2 * A + 1}),
    # NIR sinks a load that may be reordered to its only use.
    rewrite("used_in_later_branch",
            "uint x = a[0]; a[lane] = 1; if (lane >= zero) a[64 + lane] = x;",
            isa="sSS", expect={"a+64": lambda i: A}),
    # Neither NIR's CSE nor ACO's value numbering may take the second for the first.
    rewrite("loaded_again_after_store",
            "uint x = a[0]; a[lane & zero] = 7; o[lane] = x + a[0];",
            isa="sSLS", expect={"o": lambda i: A + 7}),
]
