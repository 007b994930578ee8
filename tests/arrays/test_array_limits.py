# SPDX-License-Identifier: MIT
"""The stages and GPUs where the arrays pass must hold back, its remarks, and what it gains."""

import dataclasses
import re
from statistics import geometric_mean

import pytest

import lds_cases
import register_cases
import source_cases
import window_cases
from array_case import STAGES, rewrite
from harness import ROOT, Shader, compile_files, memlift_json

CASES = {case.name: case for group in (lds_cases, register_cases, source_cases, window_cases)
         for case in group.CASES}
ALONE = {"MEMLIFT": "no-smem,no-buffers,no-images,no-addresses"}
KERNELS = ["avoiding_walk", "blake2s_block", "bvh_overlap", "counting_sort", "kd_nearest",
           "move_to_front", "optimal_parse", "packet_overlap", "palette_expand", "plucked_string",
           "prefix_decode", "sort_fragments", "stack_machine", "tile_histogram"]


def homes(shader):
    return {remark["rewrite"] for remark in shader.applied("arrays")}


@pytest.mark.parametrize("stage, gpu", [
    *((stage, "navi21") for stage in STAGES), ("geom", "vega10"), ("frag", "vega10"),
    ("tese", "navi31"), ("rchit", "navi31"), ("mesh", "gfx1201"), ("rahit", "gfx1201")])
def test_other_stages(stage, gpu, write):
    names = ["uniform_index", "uniform_values", "copy_of_uniform_vectors", "table_by_branch",
             "flags", "few_elements_in_reach", "neighbours", "hot_loop", "deep_stack"]
    paths = [write(f"{name}.{stage}", CASES[name].source(stage)) for name in names]

    relative = set() if gpu == "vega10" else {"relative"}
    results = memlift_json("compile", "--gpu", gpu, "--emit", "isa,remarks", *paths)["shaders"]
    assert [homes(Shader({}, result["remarks"])) for result in results] == [
        relative, relative, {"source"}, {"source"}, {"bits"}, {"selects"}, {"window"}, set(), set()]
    for result, unit in zip(results, "vs"):
        isa = "".join(executable["isa"] for executable in result["executables"])
        assert (f"{unit}_movreld" in isa) == (f"{unit}_movrels" in isa) == bool(relative)


@pytest.mark.parametrize("stage", ["vert", "tese", "geom", "frag"])
def test_relative_indexing_in_the_stages_of_radeonsi(stage, compile_glsl):
    source = CASES["uniform_index"].source(stage).replace("gl_VertexIndex", "gl_VertexID")
    assert compile_glsl(source, stage=stage, driver="radeonsi").count("v_movreld")


def test_relative_indexing_on_both_sides_of_culling(write):
    """NGG runs the shader for the position first, and again for the vertices that survive."""
    vertex = write("a.vert", CASES["uniform_index"].source("vert").replace(
        "restrict buffer", "readonly buffer").replace(
        "void main() {", "layout(location = 0) out float shade; void main() {").replace(
        "gl_Position = vec4(sum);", "gl_Position = vec4(sum, x, ~sum, 9); shade = t[u & 15u];"))
    fragment = write("a.frag", """
        #version 460
        layout(location = 0) in float shade;
        layout(location = 0) out float color;
        void main() { color = shade; }""")

    def stores(debug):
        [pipeline] = memlift_json("compile", "--link", "--emit", "isa", vertex, fragment,
                                  env={"RADV_DEBUG": debug})["shaders"]
        return Shader(pipeline["executables"][0], []).count("v_movreld")

    assert stores("") == 2 * stores("nonggc") > 0


def test_relative_indexing_around_a_call(compile_glsl):
    case = dataclasses.replace(CASES["uniform_index"], declare="""
        #extension GL_EXT_ray_tracing : require
        layout(location = 0) callableDataEXT uint argument;""")
    case.body += """argument = sum; executeCallableEXT(0, 0); t[k[1].x] = argument;
                    EACH { t[u & 15u] ^= x; use(t[u >> 28]); }"""
    shader = compile_glsl(case.source("rgen"), stage="rgen")
    assert homes(shader) == {"relative"} and shader.count("v_movrels") >= 4


@pytest.mark.parametrize("gpu", ["pitcairn", "bonaire", "polaris10", "navi10"])
def test_relative_indexing_on_older_generations(gpu, write):
    """On the first two, RADV folds a workgroup of this size into a loop."""
    paths = [write(f"{name}.comp", dataclasses.replace(CASES[name], size=(512, 1)).source())
             for name in ("uniform_index", "uniform_values")]
    vector, scalar = (shader.isa for shader in compile_files(paths, gpu=gpu, emit="isa"))
    assert "v_movreld_b32" in vector and "v_movrels_b32" in vector
    assert "s_movreld_b32" in scalar and "s_movrels_b32" in scalar


def test_helper_lanes_load_what_reaches_a_derivative(compile_glsl):
    source = """
        #version 460
        layout(binding = 0) buffer A { vec4 a[]; };
        layout(binding = 1) uniform K { uint n; };
        layout(location = 0) out float result;
        void main() {
           float t[16];
           for (int j = 0; j < 16; j++) t[j] = a[uint(gl_FragCoord.x) * 4 + j / 4][j % 4];
           float sum = 0;
           for (uint i = 0; i < n; i++) { sum += t[i]; t[i ^ 5] = sum; }
           result = dFdx(t[n]);
        }"""
    shader = compile_glsl(source, stage="frag", emit="isa,nir,remarks")
    assert homes(shader) == {"relative"}
    assert "load_ssbo" in shader.nir and "skip-helpers" not in shader.nir


def test_no_lds_with_a_variable_workgroup_size(compile_glsl):
    fixed = CASES["hot_loop"].source()
    variable = re.sub(r"layout\(local_size_x.*", "layout(local_size_variable) in;", fixed).replace(
        "#version 460", "#version 460\n#extension GL_ARB_compute_variable_group_size : require")
    assert homes(compile_glsl(fixed, driver="radeonsi")) == {"lds"}
    assert not compile_glsl(variable, driver="radeonsi").count("ds_")


@pytest.mark.parametrize("size, expected", [(256, {"lds"}), (512, set())])
def test_no_lds_where_a_lane_runs_several_invocations(size, expected, compile_glsl):
    case = dataclasses.replace(CASES["hot_loop"], size=(size, 1),
                               body=CASES["hot_loop"].body.replace("16", "8"))
    assert homes(compile_glsl(case.source(), gpu="bonaire", emit="remarks")) == expected
    assert homes(compile_glsl(case.source(), gpu="polaris10", emit="remarks")) == {"lds"}


def test_lds_follows_the_stack_of_a_ray_query(compile_glsl):
    query = dataclasses.replace(CASES["hot_loop"], declare="""
        #extension GL_EXT_ray_query : require
        layout(binding = 4) uniform accelerationStructureEXT scene;""")
    query.body += """
        rayQueryEXT q; rayQueryInitializeEXT(q, scene, 0, 255, vec3(x), 0, vec3(1), 9);
        while (rayQueryProceedEXT(q)) {} use(rayQueryGetIntersectionTypeEXT(q, true));"""
    query.body = query.body.replace("EACH", "for (uint m = 0u; m < n; m++) EACH")
    stock, ours = (compile_glsl(query.source(), setting=setting) for setting in ("off", ""))
    assert homes(ours) == {"lds"}
    # The spare slot for stray stores takes one more granule.
    assert ours.stats["LDS size"] == stock.stats["LDS size"] + 16 * 64 * 4 + 1024


def test_ten_bytes_do_not_cost_a_wave(gpu, compile_glsl):
    """Shared memory ends on a granule here, so any more of it leaves one workgroup fewer."""
    def waves(words, setting):
        case = rewrite("", "lds", """
            uint8_t t[10]; for (uint j = 0u; j < 10u; j++) t[j] = uint8_t(x >> j);
            EACH { mine[x % WORDS] = a[x >> 20]; barrier(); use(mine[u % WORDS] + t[x % 10u]); }""",
                       declare=f"#define WORDS {words}u\nshared uint mine[WORDS];", size=(256, 1))
        return compile_glsl(case.source(), gpu=gpu, setting=setting).stats["Subgroups per SIMD"]

    assert waves(4096, "") == waves(4096, "off") > waves(4097, "off")


def test_a_stack_of_sixty_does_not_move_to_lds_whole(gpu, compile_glsl):
    source = (ROOT / "shaders/bvh_overlap.comp").read_text().replace("[24]", "[60]")
    stock, ours = (compile_glsl(source, gpu=gpu, setting=setting) for setting in ("off", ""))
    assert homes(ours) == {"stack"} and ours.stats["LDS size"] <= 16 * 64 * 4
    assert ours.stats["Subgroups per SIMD"] >= stock.stats["Subgroups per SIMD"]


def test_the_members_of_a_stack_entry_share_one_wait(compile_glsl):
    shader = compile_glsl(CASES["stack_of_structs"].source())
    memory = [text.split()[0] for text in shader.find("scratch_load|s_cbranch|s_waitcnt vmcnt")]
    assert homes(shader) == {"stack"}
    assert ("scratch_load_dword",) * 2 in zip(memory, memory[1:])


def test_lds_has_no_bank_conflicts(write):
    """Random indices take as long in the timing model as indices that are equal in every lane."""
    def cycles(name, mask):
        case = CASES[name]
        script = case.script().replace("x = (lane + 1u)", f"x = ((lane & (zero + {mask}u)) + 1u)")
        [run] = memlift_json("run", "--sim", "--remarks", write("a.vk_shader_test", script))
        assert "arrays/lds" in run["rewrites"]
        return run["cycles"]

    for name in ("hot_loop", "vectors", "bytes", "partial_wave"):
        assert cycles(name, 0xffff) == pytest.approx(cycles(name, 0), rel=0.01), name


def test_lds_that_the_driver_clears(write):
    """RADV then ends the shader with a barrier, and zeroes all of its shared memory."""
    path = write("a.vk_shader_test", CASES["several_waves"].script())
    *_, plain = memlift_json("run", "--sim", "--compare", path)
    *_, cleared = memlift_json("run", "--sim", "--compare", path, env={"radv_clear_lds": "true"})
    assert cleared["instructions"] > plain["instructions"]


def test_switch_gives_stock_code(write):
    names = ["copy_in_a_loop", "flags", "uniform_index", "hot_loop", "deep_stack"]
    paths = [write(f"{name}.comp", CASES[name].source()) for name in names]
    stock, ours, without = (
        [shader.stats["Hash"] for shader in compile_files(paths, setting=setting, emit="stats")]
        for setting in ("off", ALONE["MEMLIFT"], ALONE["MEMLIFT"] + ",no-arrays"))
    assert without == stock and not set(ours) & set(stock)


@pytest.mark.parametrize("gpu", ["navi21", "navi31", "gfx1201"])
def test_advice_to_shrink_an_array_works(gpu, write):
    def compile_with(lengths):
        bodies = [f"uint t[{n}]; {lds_cases.fill('t', n)} {lds_cases.shuffle(length=n)}"
                  for n in lengths]
        return compile_files([write(f"{i}.comp", rewrite("", "lds", body).source())
                              for i, body in enumerate(bodies)], gpu=gpu, emit="stats,remarks")

    lengths, followed = [60, 66, 80, 100], []
    for length, shader in zip(lengths, compile_with(lengths)):
        for remark in shader.missed("arrays", "lds"):
            if advice := re.fullmatch(r"(\d+) bytes fewer keeps (\d+) waves", remark["advice"]):
                followed.append((length - int(advice[1]) // 4, int(advice[2])))

    assert followed
    assert [(homes(shader), shader.executable["occupancy"]["waves"])
            for shader in compile_with([length for length, _ in followed])] == [
        ({"lds"}, waves) for _, waves in followed]


def test_advice_to_fit_an_array_in_a_vector_works(compile_glsl):
    def compile_with(n):
        body = register_cases.WORDS.format(n=n, store=f"u % {n}u", load=f"(u >> 8) % {n}u")
        return compile_glsl(rewrite("", "relative", body).source("frag"), stage="frag")

    assert [remark["advice"] for remark in compile_with(20).missed("arrays")] == [
        "16 bytes fewer lets registers be indexed"]
    assert homes(compile_with(20 - 16 // 4)) == {"relative"}


def test_advice_to_declare_restrict_works(gpu, compile_glsl):
    case = CASES["store_beside_a_restrict_source"]
    plain = compile_glsl(dataclasses.replace(case, qualifiers="").source(), gpu=gpu)
    assert [remark["advice"] for remark in plain.missed("arrays", "source")] == [
        "declare `A` restrict"]
    assert "source" not in homes(plain)
    assert homes(compile_glsl(case.source(), gpu=gpu)) == {"source"}


def test_remarks_name_the_member_and_its_line(compile_glsl):
    source = CASES["small_member_of_a_large_struct"].source()
    shader = compile_glsl(source)
    [moved], [left] = shader.applied("arrays"), shader.missed("arrays")
    assert (moved["subject"], left["subject"]) == ("t.few", "t.many")
    assert "t.few[j]" in source.splitlines()[moved["line"] - 1]
    assert "stays in scratch memory" in left["message"]


def test_kernels_have_twice_the_estimated_throughput():
    paths = [ROOT / "shaders" / f"{kernel}.comp" for kernel in KERNELS]
    gains = sorted(shader["before"]["Inverse Throughput"] / shader["after"]["Inverse Throughput"]
                   for shader in memlift_json("compare", *paths, env=ALONE)["shaders"])
    # Also without the best one, on which stock does very badly.
    assert len(gains) == len(KERNELS) and gains[0] > 1.1 and geometric_mean(gains[:-1]) >= 2


def test_kernels_take_half_the_model_cycles():
    paths = [ROOT / "shaders" / f"{kernel}.vk_shader_test" for kernel in KERNELS]
    runs = memlift_json("run", "--sim", "--compare", *paths, env=ALONE)
    gains = sorted(stock["cycles"] / ours["cycles"] for stock, ours in zip(runs[::2], runs[1::2]))
    assert len(gains) == len(KERNELS) and gains[0] > 0.97 and geometric_mean(gains[:-1]) >= 2
