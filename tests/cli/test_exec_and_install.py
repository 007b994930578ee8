# SPDX-License-Identifier: MIT
"""memlift exec, and an installed memlift with its man page, completion and headers."""

import json
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from harness import BUILD, MEMLIFT, ROOT, environment, memlift
from samples import THREE, TRIPLE

CLIENT = [sys.executable, Path(__file__).with_name("which_drivers.py")]


def output_of(*command, **variables):
    return subprocess.run(
        command, env=environment(**variables), check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def check_client(program, home, *options, gpu="navi21"):
    # The client frees nothing.
    command = [program, "exec", *options, "--", *CLIENT]
    found = json.loads(output_of(*command, LSAN_OPTIONS="detect_leaks=0"))
    assert all(gpu in name.lower() for name in found["devices"])
    assert len(found["libraries"]) == 5
    assert all(Path(library).is_relative_to(home) for library in found["libraries"])


def test_exec_gives_vulkan_egl_and_gbm_the_fork():
    check_client(MEMLIFT, BUILD, "--noop", "--gpu", "gfx1100", gpu="navi31")
    check_client(MEMLIFT, BUILD, "--sim")


def test_exec_passes_on_arguments_streams_and_the_exit_status():
    done = memlift(
        "exec",
        "--noop",
        "--stock",
        "sh",
        "-c",
        'cat; echo "$MEMLIFT $1"; exit 7',
        "-",
        "--sim",
        input="in ",
        status=7,
    )
    assert done.stdout == "in off --sim\n"
    memlift("exec", "--", "sh", "-c", "kill $$", status=-signal.SIGTERM)
    assert "no-such-program" in memlift("exec", "--", "no-such-program", status=127).stderr


def test_exec_on_the_real_gpu_preloads_no_shim():
    variables = memlift("exec", "env", env={"LD_PRELOAD": ""}).stdout
    assert "LD_PRELOAD=\n" in variables and f"VK_DRIVER_FILES={BUILD}" in variables


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installation, moved to a path with a space in it."""
    staging = tmp_path_factory.mktemp("install")
    output_of("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", staging)
    (program,) = staging.rglob("bin/memlift")
    return program.parent.parent.rename(staging / "any prefix")


def test_nothing_is_installed_where_the_system_looks_for_mesa(prefix):
    files = [path.relative_to(prefix) for path in prefix.rglob("*") if not path.is_dir()]
    assert len(files) > 10 and all("memlift" in str(path) for path in files)


def test_the_installed_command_uses_only_its_own_files(prefix, write):
    program = prefix / "bin/memlift"
    for driver in ("radv", "radeonsi"):
        assert THREE in output_of(
            program, "compile", "--driver", driver, "--emit=isa", write("a.comp", TRIPLE)
        )
    check_client(program, prefix, "--noop")
    check_client(program, prefix, "--sim")
    assert str(ROOT) not in output_of(
        program, "exec", "--sim", "--", "printenv", "LD_LIBRARY_PATH", LD_LIBRARY_PATH=""
    )


def test_headers_compile_with_pkg_config(prefix, write, tmp_path):
    (tmp_path / "prefix").symlink_to(prefix)
    (pc,) = prefix.rglob("memlift.pc")
    query = ["pkg-config", f"--define-variable=prefix={tmp_path}/prefix", pc.stem]
    flags = output_of(*query, "--cflags", PKG_CONFIG_PATH=str(pc.parent)).split()
    assert Path(
        output_of(*query, "--variable=simulator", PKG_CONFIG_PATH=str(pc.parent)).strip()
    ).exists()
    for header in (ROOT / "include/memlift").iterdir():
        output_of(
            "cc",
            "-fsyntax-only",
            "-Wall",
            "-Werror",
            *flags,
            write("a.c", f"#include <memlift/{header.name}>\n"),
        )


@pytest.mark.parametrize("command", ["compile", "compare", "exec"])
def test_the_manuals_have_every_option(prefix, command):
    page = (prefix / "share/man/man1/memlift.1").read_text().replace("\\-", "-")
    manual = (ROOT / "docs/command.md").read_text()
    options = re.findall(r"^  (?:-., )?(-[-\w]+)", memlift(command, "--help").stdout, re.M)
    assert len(options) > 4
    assert [option for option in options[:-1] if option not in page or option not in manual] == []


@pytest.mark.parametrize(
    "line, expected",
    [
        ("com", "compile compare"),
        ("compare --th", "--threshold"),
        ("compile -fsh", "-fshader-stage"),
        ("compile --gpu navi3", "navi31 navi33"),
        ("compile --emit = an", "annotated"),
        ("compile fi", ""),
    ],
)
def test_completion(prefix, line, expected):
    script = (
        '. "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1));'
        '_memlift "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"'
    )
    assert (
        output_of(
            "bash",
            "-c",
            script,
            "-",
            prefix / "share/bash-completion/completions/memlift",
            prefix / "bin/memlift",
            *line.split(),
        ).strip()
        == expected
    )
