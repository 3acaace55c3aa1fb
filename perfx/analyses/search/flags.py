"""Compiler flags as a space to search."""

import re
from collections.abc import Sequence
from shlex import join
from typing import NamedTuple

import numpy as np

from perfx.analyses.search.space import Space
from perfx.core.columns import Ints, Mask
from perfx.core.template import split_words

_POOL = 5000
_RARELY, _SOMETIMES, _OFTEN = 0.02, 0.15, 0.4
_SAME_ROUNDING = "-ffp-contract=off"
_FUSES = re.compile(r"\b(__FP_FAST_FMA|__FMA__|__ARM_FEATURE_FMA)\b")
_DECIDE_FUSING = ("expensive-optimizations",)
"""GCC's pass that fuses multiplications with additions runs only under this switch."""
_TAKES_A_WORD = ("-mllvm", "-Xclang", "-Xlinker", "-Xassembler", "-Xpreprocessor")

# GCC lists switches of meaning, ABI and hardening among its optimizers. These families only switch passes.
_GCC_PASSES = re.compile(
    r"(?:align-|branch-count|caller-saves|code-hoisting|combine-stack|compare-elim|conserve-stack|cprop-"
    r"|crossjumping|cse-|dce|defer-pop|devirtualize|dse|early-inlining|expensive-|forward-propagate|gcse"
    r"|graphite-identity|guess-branch|hoist-|if-conversion|indirect-inlining|inline-(?!atomics)|ipa-|ira-"
    r"|ivopts|jump-tables|bit-tests|limit-function|live-range|loop-(?!parallelize)|lra-|modulo-sched"
    r"|move-loop|omit-frame|optimize-strlen|partial-inlining|peel-loops|peephole|plt|predictive-|ree"
    r"|rename-registers|reorder-|rerun-cse|sched-(?!spec-load|stalled)|sched2-|schedule-|shrink-wrap"
    r"|split-|ssa-|store-merging|thread-jumps|tracer|tree-|unroll-|unswitch-|variable-expansion"
    r"|version-loops|web)"
)
_GCC_SWITCH = re.compile(r"^\s+-f([\w-]+)\s+\[(en|dis)abled\]$", re.MULTILINE)
# The switches that most often change a program's speed, and so are tried more often than the rest.
_GCC_LIKELY = re.compile(
    "unroll-(all-)?loops|tracer|rename-registers|web|ipa-pta|tree-(loop|slp)-vectorize|if-conversion|ivopts"
    "|tree-pre|split-paths|guess-branch-probability|schedule-insns2|ira-loop-pressure|live-range-shrinkage"
    "|variable-expansion-in-unroller|plt"
)


class Choice(NamedTuple):
    flags: tuple[str, ...]
    """A point has at most one of these flags."""
    chance: float
    """The probability that a random point has one of them."""


_GCC_VALUES = [
    Choice(("-falign-loops=32", "-falign-loops=64"), _SOMETIMES),
    Choice(("-falign-functions=32", "-falign-functions=64"), _SOMETIMES),
    Choice(("-fvect-cost-model=unlimited", "-fvect-cost-model=cheap"), _SOMETIMES),
    Choice(("-finline-limit=300", "-finline-limit=2000"), _SOMETIMES),
    Choice(("--param=max-unroll-times=2", "--param=max-unroll-times=4"), _SOMETIMES),
    Choice(("--param=max-completely-peel-times=4", "--param=max-completely-peel-times=64"), _SOMETIMES),
    Choice(("-fprefetch-loop-arrays",), _SOMETIMES),
    Choice(("-fira-algorithm=priority",), _RARELY),
    Choice(("-fira-region=all", "-fira-region=one"), _RARELY),
    Choice(("-freorder-blocks-algorithm=simple",), _RARELY),
]
_CLANG = [
    Choice(tuple(flags.split("|")), _SOMETIMES)
    for flags in (
        "-fno-unroll-loops|-funroll-loops",
        "-fno-vectorize",
        "-fno-slp-vectorize",
        "-fno-jump-tables",
        "-fno-inline-functions",
        "-fno-plt",
        "-falign-functions=32|-falign-functions=64",
        "-falign-loops=32|-falign-loops=64",
        "-mllvm -inline-threshold=75|-mllvm -inline-threshold=1000",
        "-mllvm -unroll-threshold=75|-mllvm -unroll-threshold=1200",
        "-mllvm -unroll-runtime",
        "-mllvm -unroll-max-count=2|-mllvm -unroll-max-count=8",
        "-mllvm -force-vector-interleave=1|-mllvm -force-vector-interleave=4",
        "-mllvm -enable-loopinterchange",
        "-mllvm -enable-loop-distribute",
        "-mllvm -enable-loop-flatten",
        "-mllvm -enable-unroll-and-jam",
        "-mllvm -enable-gvn-hoist",
        "-mllvm -extra-vectorizer-passes",
        "-mllvm -enable-misched=false",
        "-mllvm -disable-lsr",
        "-mllvm -x86-cmov-converter=false",
    )
]
_CHANGE_RESULTS = [
    Choice(("-ffast-math", "-funsafe-math-optimizations"), _OFTEN),
    Choice(("-ffinite-math-only",), _SOMETIMES),
    Choice(("-fno-math-errno",), _SOMETIMES),
    Choice(("-fno-trapping-math",), _SOMETIMES),
    Choice(("-fallow-store-data-races",), _SOMETIMES),
]


def _gcc_choices(optimizers: str) -> list[Choice]:
    """Turn each switch that `gcc BASE -Q --help=optimizers` prints the other way."""
    return _GCC_VALUES + [
        Choice(
            (f"-fno-{name}" if state == "en" else f"-f{name}",),
            _SOMETIMES if _GCC_LIKELY.fullmatch(name) else _RARELY,
        )
        for name, state in _GCC_SWITCH.findall(optimizers)
        if _GCC_PASSES.match(name)
    ]


def flag_choices(base: str, optimizers: str | None, macros: str, *, unsafe: bool) -> list[Choice]:
    """Return GCC's choices, or Clang's without `optimizers`, except for the flags that `base` sets.

    `macros` are those that the compiler defines under the base.
    """
    x86 = re.search(r"\b__(x86_64|i386)__\b", macros)
    # Fused multiply-add rounds differently. Only on x86 and 32-bit Arm does the usual target lack it.
    fuses = _FUSES.search(macros) or not (x86 or re.search(r"\b__arm__\b", macros))
    native = "-march=native" if x86 else "-mcpu=native"
    if not fuses and not unsafe:
        native += f" {_SAME_ROUNDING}"
    choices = [Choice((native,), _OFTEN), Choice(("-flto",), _OFTEN)]
    if x86:
        choices.append(Choice(("-mprefer-vector-width=128", "-mprefer-vector-width=512"), _SOMETIMES))
    choices += _CLANG if optimizers is None else _gcc_choices(optimizers)
    if unsafe:
        choices += _CHANGE_RESULTS
    elif fuses:
        choices = [choice for choice in choices if _subject(choice.flags[0]) not in _DECIDE_FUSING]
    settled = set(map(_subject, split_flags(base)))
    return [choice for choice in choices if _subject(choice.flags[0]) not in settled]


def flag_space(choices: Sequence[Choice], seed: int) -> Space:
    """Level 0 of each parameter is no flag. Random points stay near the base, since most flags do harm."""
    random, shape = np.random.default_rng(seed), (_POOL, len(choices))
    picked = 1 + random.integers([len(choice.flags) for choice in choices], size=shape)
    chances = np.array([choice.chance for choice in choices])
    pool = np.where(random.random(shape) < chances, picked, 0)
    levels = [["", *choice.flags] for choice in choices]
    return Space(
        levels,
        pool.astype(np.uint8),
        rule=lambda points: np.ones(len(points), bool),
        odds=chances / (1 - chances),
        opening=_opening(chances >= _OFTEN),
    )


def _opening(major: Mask) -> Ints:
    """The choices that gain most often, all together and then less each in turn, with no other flag."""
    points = np.tile(major, (1 + int(major.sum()), 1))
    points[np.arange(1, len(points)), np.flatnonzero(major)] = False
    opening: Ints = points[points.any(axis=1)].astype(np.uint8)
    return opening


def split_flags(text: str) -> list[str]:
    """Words that go together, such as `--param x=1`, are one flag."""
    flags: list[list[str]] = []
    for word in split_words(text):
        last = flags[-1][-1] if flags else None
        guards = word == _SAME_ROUNDING and last in ("-march=native", "-mcpu=native")
        if last is not None and (not word.startswith("-") or last in _TAKES_A_WORD or guards):
            flags[-1].append(word)
        else:
            flags.append([word])
    return list(map(join, flags))


def _subject(flag: str) -> str:
    """Return the name of what the flag switches or sets."""
    name = re.sub(r"^(?:--param[ =]|-mllvm -|-[fm](?:no-)?)", "", flag)
    return name.partition("=")[0]
