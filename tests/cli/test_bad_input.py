# SPDX-License-Identifier: MIT
"""Bad shaders, bad usage, crashes, hangs and limits."""

import json
import os
import resource
import select
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import MEMLIFT, environment, memlift, memlift_json
from samples import ASSEMBLY, ENDLESS, STAGES, TRIPLE


def with_line(line):
    """TRIPLE, with this as its second line."""
    return TRIPLE.replace("\n", f"\n{line}\n", 1)


@pytest.fixture
def spirv(write):
    path = write("whole.comp", TRIPLE)
    subprocess.run(["glslang", "-V", "--quiet", path, "-o", f"{path}.spv"], check=True)
    return Path(f"{path}.spv").read_bytes()


def check_failures(write, cases, *args):
    """Compiles the bad files of name: (content, what the error says) with a good one last."""
    paths = [write(name, content) for name, (content, _) in cases.items()]
    done = memlift("compile", "--format=json", *args, *paths, write("good.comp", TRIPLE), status=1)
    *bad, good = json.loads(done.stdout)["shaders"]
    assert good["executables"]
    for result, (_, message) in zip(bad, cases.values(), strict=True):
        assert message in result["error"]
        assert result["error"] in done.stderr


def test_bad_files_name_the_file_and_the_cause(write, spirv):
    check_failures(
        write,
        {
            "empty.comp": (b"", "empty.comp: error: the file is empty"),
            "empty.spv": (b"", "empty.spv: error: the file is empty"),
            "syntax.comp": (TRIPLE.replace("3.0", "nothing"), "syntax.comp:5: error: 'nothing'"),
            "cut.comp": (TRIPLE[:-12], "error: syntax error"),
            "nomain.comp": (
                TRIPLE.replace("main", "other"),
                "nomain.comp: error: Linking compute stage: Missing entry",
            ),
            "stage.glsl": (TRIPLE, "stage.glsl: error: cannot tell the shader stage"),
            "image.comp": (
                b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
                "image.comp: error: the file holds binary",
            ),
            "text.spv": (TRIPLE, "text.spv: error: not SPIR-V"),
            "cut.spv": (spirv[:-8], "cut.spv: error: invalid SPIR-V"),
            "odd.spv": (spirv[:-1], "odd.spv: error: invalid SPIR-V: cut short"),
            "header.spv": (spirv[:20], "header.spv: error: invalid SPIR-V"),
            "typo.spvasm": (
                ASSEMBLY.replace("OpTypeVoid", "OpTypeViod"),
                "typo.spvasm:7:9: error:",
            ),
            "invalid.spvasm": (
                ASSEMBLY.replace("OpReturn\n", "", 1),
                "invalid.spvasm: error: invalid SPIR-V",
            ),
            "gl.shader_test": ("[compute shader]\n" + TRIPLE, "--driver radeonsi"),
            "set.comp": (
                TRIPLE.replace("binding = 0", "set = 40, binding = 0"),
                "set.comp: error: set 40",
            ),
            "lds.comp": (
                with_line("shared float s[20000];")
                .replace("3.0", "s[int(data[1])]")
                .replace("{\n", "{ s[int(data[0])] = 1;\n"),
                "lds.comp: error: the shader declares 80000 bytes of shared memory",
            ),
        },
    )


def test_bad_files_in_radeonsi(write, spirv):
    check_failures(
        write,
        {
            "syntax.comp": (TRIPLE.replace("3.0", "nothing"), "syntax.comp:5:"),
            "line.shader_test": (
                "[require]\nGLSL >= 4.50\n[compute shader]\n\nnonsense\n",
                "line.shader_test:5:",
            ),
            "lacks.shader_test": (
                "[require]\nGL_XY_none\n[compute shader]\n" + TRIPLE,
                "lacks GL_XY_none",
            ),
            "arb.shader_test": (
                "\n\n[vertex program]\n!!ARBvp1.0\n",
                "arb.shader_test:2: error: [vertex program]",
            ),
            "none.shader_test": ("[test]\n", "none.shader_test: error: there is no section"),
            "a.spv": (spirv, "a.spv: error: radeonsi takes GLSL"),
            "a.rgen": (STAGES["rgen"][1], "takes no raygen shaders"),
        },
        "--driver=radeonsi",
    )


@pytest.mark.parametrize("driver", ["radv", "radeonsi"])
def test_bad_includes(write, driver):
    write("one.h", '#include "two.h"\n')
    write("two.h", '#include "one.h"\n')
    write("wrong.h", "// two lines\nfloat x = nothing;\n")
    write("fine.h", "\n\n\n\n")
    for i in range(20):
        write(f"tree{i}.h", f'#include "tree{i + 1}.h"\n' * 2)
    write("tree20.h", "\n")
    check_failures(
        write,
        {
            "missing.comp": (
                with_line('#include "absent.h"'),
                "cannot include 'absent.h': no such file",
            ),
            "missing2.comp": (with_line("#include <absent.h>"), "missing2.comp:2:"),
            "cycle.comp": (with_line('#include "one.h"'), "include cycle"),
            "inside.comp": (with_line('#include "wrong.h"'), "wrong.h:2:"),
            "after.comp": (
                with_line('#include "fine.h"').replace("3.0", "nothing"),
                "after.comp:6:",
            ),
            "tree.comp": (with_line('#include "tree0.h"'), "10000 includes"),
        },
        "--driver",
        driver,
    )


def test_features_that_the_gpu_lacks(write):
    query = (
        with_line("#extension GL_EXT_ray_query : require")
        .replace("450", "460")
        .replace("{\n", "{ rayQueryEXT q; rayQueryProceedEXT(q);\n")
    )
    atomic = (
        with_line("#extension GL_EXT_shader_atomic_float : require")
        .replace("{\n", "{ atomicAdd(data[0], 1.0);\n")
        .replace("float data", "double data")
    )
    check_failures(
        write,
        {
            "query.comp": (query, "query.comp: error: this GPU lacks VK_KHR_ray_query"),
            "atomic.comp": (
                atomic,
                "atomic.comp: error: vega10 lacks the SPIR-V capability AtomicFloat64Add",
            ),
            "a.mesh": (STAGES["mesh"][1], "a.mesh: error: this GPU has no mesh shaders"),
        },
        "--gpu=vega10",
        "-j1",
    )


def test_a_feature_that_is_only_hidden_gets_a_warning(write):
    source = with_line("#extension GL_EXT_shader_explicit_arithmetic_types : require")
    path = write("a.comp", source.replace("3.0", "sin(float16_t(data[0]))"))
    done = memlift("compile", "--gpu=polaris10", "--emit=isa", path)
    assert "v_sin_f16" in done.stdout and "warning: RADV does not offer" in done.stderr
    assert "lacks" in memlift("compile", "--gpu=bonaire", path, status=1).stderr


def test_missing_inputs_and_bad_links(write, tmp_path):
    (tmp_path / "empty").mkdir()
    message = memlift("compile", "absent.comp", "empty", cwd=tmp_path, status=1).stderr
    assert "absent.comp: error: No such file" in message and "empty: error: no shaders" in message

    compute, fragment = write("a.comp", TRIPLE), write("a.frag", STAGES["frag"][1])
    assert "two fragment" in memlift("compile", "--link", fragment, fragment, status=1).stderr
    assert "cannot be linked" in memlift("compile", "--link", compute, fragment, status=1).stderr


@pytest.mark.parametrize(
    "args, message",
    [
        ("", "compile"),
        ("compiel", "compare"),
        ("compile", "needs a file"),
        ("compile --gpu navi99 x", "gfx1030"),
        ("compile --gpu", "needs a value"),
        ("compile --colour x", "--wave-size"),
        ("compile -Z x", "'-Z'"),
        ("compile -fshader=comp x", "-fshader-stage=STAGE"),
        ("compile -fshader-stage=pixel x", "frag"),
        ("compile --emit isa,asm x", "annotated"),
        ("compile --format xml x", "text, json, csv"),
        ("compile --format csv --emit isa x", "only statistics"),
        ("compile --driver radeonsi --emit annotated x", "no source lines"),
        ("compile --gpu vega10 --wave-size 32 x", "64 lanes"),
        ("compile -j 0 x", "from 1"),
        ("compile -D 1x x", "NAME=VALUE"),
        ("compile --spec 3 x", "ID=VALUE"),
        ("compare --threshold Speed=3 x", "InvThroughput"),
        ("compare --threshold nan x", "percentage"),
        ("compare a.csv", "two CSV"),
        ("exec", "needs a command"),
        ("exec --sim --noop true", "not both"),
    ],
)
def test_bad_usage_lists_what_is_valid(args, message):
    done = memlift(*args.split(), status=2)
    assert message in done.stderr and done.stdout == ""


def test_a_hang_costs_one_shader(write):
    check_failures(
        write,
        {"endless.comp": (ENDLESS, "endless.comp: error: the compiler was stopped after 3 s")},
        "--timeout=3",
        "-j1",
    )


def test_macros_that_expand_without_end(write):
    macros = "".join(f"#define M{i + 1} M{i} M{i}\n" for i in range(40))
    check_failures(write, {"a.comp": (with_line(macros + "M40"), "macros were still expanding")})


def first_worker(command):
    """Waits until the command's worker has loaded the driver, and returns its pid."""
    while command.poll() is None:
        for children in Path(f"/proc/{command.pid}/task").glob("*/children"):
            for pid in children.read_text().split():
                if "libvulkan_radeon" in Path(f"/proc/{pid}/maps").read_text():
                    return int(pid)
        time.sleep(0.01)
    raise AssertionError("no worker was started")


def test_a_crash_costs_one_shader_and_shows_the_drivers_last_words(write):
    args = [MEMLIFT, "compile", "-j1", write("endless.comp", ENDLESS), write("good.comp", TRIPLE)]
    with subprocess.Popen(
        args, env=environment(), text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as command:
        worker = first_worker(command)
        Path(f"/proc/{worker}/fd/2").write_text("Assertion `x' failed.\n")
        os.kill(worker, signal.SIGABRT)
        output, errors = command.communicate()
    assert command.returncode == 1 and "good.comp: compute" in output
    assert "endless.comp: error: the compiler crashed (Aborted)\nAssertion `x' failed." in errors


def test_workers_do_not_outlive_the_command(write):
    with subprocess.Popen(
        [MEMLIFT, "compile", write("a.comp", ENDLESS)], env=environment()
    ) as command:
        worker = os.pidfd_open(first_worker(command))
        command.kill()
    with open(worker, "rb") as handle:
        assert select.select([handle], [], [], 10)[0]


@pytest.mark.skipif("ASAN_OPTIONS" in os.environ, reason="the shadow memory is beyond any cap")
def test_limits_hold_under_a_memory_cap(write, tmp_path):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (256 << 20, 256 << 20))

    with open(tmp_path / "huge.comp", "wb") as huge:
        huge.truncate(1 << 40)
    paths = [
        tmp_path / "huge.comp",
        "/dev/zero",
        write("endless.comp", ENDLESS),
        write("a.comp", TRIPLE),
    ]
    huge, zero, endless, good = memlift_json("compile", "-j1", *paths, status=1, preexec_fn=cap)[
        "shaders"
    ]
    assert "limit of 32 MiB" in huge["error"] and "limit of 32 MiB" in zero["error"]
    assert "out of memory" in endless["error"]
    assert good["executables"]


@pytest.mark.parametrize("command", ["compile", "compare"])
def test_a_failed_run_leaves_the_output_whole(write, tmp_path, command):
    output, good, bad = write("out.txt", "precious"), write("a.comp", TRIPLE), write("b.comp", "?")
    memlift(command, "-o", output, bad, status=1)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.comp", "b.comp", "out.txt"]
    assert "out.txt.partial" in memlift(command, "-o", output, good, bad, status=1).stderr
    assert (
        output.read_text() == "precious" and "VGPRs" in (tmp_path / "out.txt.partial").read_text()
    )

    assert "is an input" in memlift(command, "-o", good, good, status=2).stderr
    assert "cannot write" in memlift(command, "-o", tmp_path / "no/out.txt", good, status=1).stderr
    assert "No space" in memlift(command, "-o", "/dev/full", good, status=1).stderr
