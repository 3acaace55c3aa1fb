"""The flags that a search may try, against real compilers."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from perfx.analyses.search.flags import flag_choices, split_flags
from tests.servers import program

SUMS = """
double one(double a, double b, double c) { return a * b + c; }
double two(double a, double b, double c, double d) { double t = a * b, u = c * d; return t - u; }
"""


def output(*words):
    environment = os.environ | {"LC_ALL": "C"}
    return subprocess.run(words, input=SUMS, capture_output=True, text=True, env=environment).stdout


@pytest.mark.parametrize(
    ("compiler", "base", "native"),
    [
        ("arm-linux-gnueabihf-gcc", "-O3", "cortex-a53"),
        ("arm-linux-gnueabihf-gcc", "-O3 -mfpu=vfpv4", "cortex-a53"),
        ("aarch64-linux-gnu-gcc", "-O3", "neoverse-n1"),
    ],
)
def test_safe_flags_neither_bring_nor_remove_fused_multiply_add(compiler, base, native):
    start = [program(compiler), *base.split()]

    def fused(flags):
        words = " ".join(flags).replace("native", native).split()
        assembly = output(*start, *words, "-S", "-x", "c", "-", "-o", "-")
        assert "two:" in assembly
        return len(re.findall(r"\b(?:vfn?m[as]|fn?madd|fn?msub)\b", assembly))

    def candidates(*, unsafe):
        described = output(*start, "-Q", "--help=optimizers"), output(*start, "-dM", "-E", "-x", "c", "-")
        flags = [choice.flags[0] for choice in flag_choices(base, *described, unsafe=unsafe)]
        assert split_flags(flags[0]) == flags[:1]
        return [[flags[0]], [flag for flag in flags if "expensive" in flag]]

    assert {fused(flags) for flags in candidates(unsafe=False)} == {fused([])}
    assert {fused(flags) for flags in candidates(unsafe=True)} != {fused([])}


def tried(perfx, runs, script):
    """The flags of a short search with a compiler that this script stands in front of."""
    Path("my-gcc").write_text(f"#!/bin/sh\n{script}\n")
    Path("my-gcc").chmod(0o755)
    Path("a.c").write_text("int main(void) { return 0; }\n")
    perfx("tune", "a.c", "--cc", Path("my-gcc").resolve(), "--budget", 9, "--seed", 0, "--confirm", 0)
    return " ".join(run.parameters["flags"] for run in runs("a-flags"))


def test_a_gcc_that_speaks_german_offers_its_passes(perfx, runs, monkeypatch):
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    gcc = program("gcc")
    german = f"{gcc} \"$@\" | sed 's/enabled/eingeschaltet/; s/disabled/ausgeschaltet/'; exit"
    script = f'case "$LC_ALL $*" in "C "*) ;; *--help=*) {german};; esac; exec {gcc} "$@"'
    assert "-fno-" in tried(perfx, runs, script)


def test_clang_is_not_given_flto_where_it_cannot_link_with_it(perfx, runs):
    script = f'case " $* " in *" -c "*) ;; *-flto*) exit 1;; esac; exec {program("clang")} "$@"'
    assert "-flto" not in tried(perfx, runs, script)
