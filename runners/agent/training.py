"""Profile-guided builds: an instrumented build, a training run, and the build that uses its profile."""

from __future__ import annotations

import glob
import os
import re
import shutil
from typing import Sequence

from .messages import BuildSpec
from .processes import Groups

USE = "-fprofile-use"
"""With no path after it, this flag asks for the recipe's `train` step."""
_GENERATE = "-fprofile-generate"
_ASKS = re.compile(rf"{USE}(?![\w=-])")
_MERGER = "llvm-profdata"


class TrainingFailed(Exception):
    pass


def needs_training(build: BuildSpec) -> bool:
    texts = [*build["words"], *build["variables"].values()]
    return bool(build["train"] and build["words"]) and any(_ASKS.search(text) for text in texts)


class Training:
    """`profile` is an empty folder. Both builds must be in one place, by which GCC names profiles."""

    def __init__(self, build: BuildSpec, variables: dict[str, str], profile: str, groups: Groups) -> None:
        self._build, self._variables, self._profile, self._groups = build, variables, profile, groups

    def collect(self, folder: str) -> None:
        """Build with instruments in the folder, and run the training there."""
        words, variables = self._with_flag(_GENERATE)
        # Many makefiles link without CFLAGS.
        variables["LDFLAGS"] = f"{variables.get('LDFLAGS', '')} {_GENERATE}".strip()
        self._call("build", words, folder, variables)
        shutil.rmtree(self._profile)  # The build may have run its own test programs.
        os.mkdir(self._profile)
        self._call("train", self._build["train"], folder, variables)
        if not os.listdir(self._profile):
            raise TrainingFailed("`train` wrote no profile. It must run the program that `build` makes.")
        if raw := glob.glob(f"{glob.escape(self._profile)}/*.profraw"):
            merge = [self._merger(folder), "merge", "-o", f"{self._profile}/default.profdata", *raw]
            self._call(_MERGER, merge, folder, variables)

    def final_command(self) -> tuple[list[str], dict[str, str]]:
        """The words and variables of the build that uses the profile."""
        return self._with_flag(USE)

    def _with_flag(self, flag: str) -> tuple[list[str], dict[str, str]]:
        def changed(text: str) -> str:
            return _ASKS.sub(lambda _: f"{flag}={self._profile}", text)

        own = {name: changed(value) for name, value in self._build["variables"].items()}
        return list(map(changed, self._build["words"])), {**self._variables, **own}

    def _merger(self, folder: str) -> str:
        """Clang's raw profiles can be read only by the tool of its own release."""
        for compiler in [*self._build["compilers"], "clang"]:
            answer = self._groups.call([compiler, f"-print-prog-name={_MERGER}"], folder, self._variables, 60)
            if answer.ok and os.path.isabs(path := answer.output.strip()):
                return path
        return _MERGER

    def _call(self, step: str, words: Sequence[str], folder: str, variables: dict[str, str]) -> None:
        ending = self._groups.call(words, folder, variables, self._build["timeout"])
        if not ending.ok:
            raise TrainingFailed(f"With {_GENERATE}, {ending.explain(step, self._build['timeout'])}")
