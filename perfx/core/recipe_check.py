"""The mistakes that a recipe's types let through, found before anything is built."""

import re
from collections.abc import Mapping

from msgspec.structs import replace

from perfx.core.columns import Coded, Value, as_text
from perfx.core.commands import pinned_cpus, placeholders, render, unquoted, values_for, variables
from perfx.core.dimension import RESERVED_NAMES, STANDARD_METRICS
from perfx.core.errors import PerfxError, did_you_mean
from perfx.core.experiment import check_name
from perfx.core.recipe import STEPS, Metric, Recipe
from perfx.core.sbatch import sbatch_options
from perfx.core.space import allowed
from perfx.core.template import fill_text, names_used
from perfx.core.units import find_unit

_OPERATOR = re.compile(r"(?:^|\s)(?:(?:\|\|?|&&?|;|<|\n)(?=\s|$)|[\d&]?>>?|<(?=[\w./{]))|^\w+=")


def check_recipe(recipe: Recipe, known: Mapping[str, Value]) -> None:
    """`known` is a point of the experiment that it is for, whose parameters it need not list."""
    check_name(recipe.name)
    _check_names(recipe)
    borrowed = {name: [value] for name, value in known.items() if value is not None}
    recipe = replace(recipe, parameters=borrowed | recipe.parameters)
    _check_steps(recipe)
    if recipe.results:
        _check_results(recipe)
    for name in recipe.workloads or ():
        if name not in recipe.parameters and name not in known:
            hint = did_you_mean(name, recipe.parameters)
            raise PerfxError(f"In `workloads`: no parameter is called {name}. {hint}")
    for name, metric in recipe.metrics.items():
        _check_metric(name, metric)
    _compiled("expect", recipe.expect)
    allowed(recipe, {name: Coded.of(levels[:1]) for name, levels in recipe.parameters.items()}, 1)
    _check_point(recipe, {})
    for name, levels in recipe.parameters.items():
        for level in levels[1:]:
            if isinstance(level, str):  # Only text can hold an open quote.
                _check_point(recipe, {name: level})


def _check_point(recipe: Recipe, parameters: dict[str, Value]) -> None:
    for fill in (render, variables, pinned_cpus, sbatch_options):
        fill(recipe, parameters)
    for text in (recipe.binary, recipe.input, recipe.output, *recipe.objects):
        fill_text(text, values_for(recipe, parameters))


def _check_names(recipe: Recipe) -> None:
    for name, levels in recipe.parameters.items():
        if not levels or None in Coded.of(levels).levels:
            raise PerfxError(f"In `parameters.{name}`: give one or more values, none of them nan or inf.")
        if name in {*RESERVED_NAMES, *STANDARD_METRICS, *recipe.metrics, *recipe.settings}:
            raise PerfxError(f"In `parameters`: the name {name} is taken by a column or setting. Rename it.")
        # TOML puts every key below a table's header into that table.
        if name in Recipe.__struct_fields__ and len(levels) == 1 and name not in placeholders(recipe):
            raise PerfxError(f"`{name}` stands under [parameters]. Move it above the first [table].")
    for name, value in recipe.env.items():
        if not name or "=" in name or "\0" in name + as_text(value):
            raise PerfxError(f"In `env`: {name!r} cannot be an environment variable.")


def _check_steps(recipe: Recipe) -> None:
    if recipe.shell is None:
        _check_no_shell_syntax(recipe)
    if recipe.output not in ("", "pipe") and (recipe.metrics or recipe.expect):
        raise PerfxError("`output` cannot send to a file what `metrics` or `expect` must read.")
    if recipe.directory and (recipe.build or recipe.files):
        raise PerfxError("`directory` cannot go with `build` or `files`: each build has a folder of its own.")
    if recipe.repository and (recipe.directory or recipe.files):
        raise PerfxError("`repository` takes all of a repository's files. Leave out `files` and `directory`.")
    if recipe.build_on == "local" and not (recipe.build and recipe.binary):
        raise PerfxError('build_on = "local" needs `build`, and `binary`: the file to send.')
    if recipe.calibrate and recipe.calibrate.name not in placeholders(recipe) - names_used(recipe.build):
        raise PerfxError(
            f"In `calibrate`: use {{{recipe.calibrate.name}}} in `run` or `env`, not in `build`."
        )


def _check_results(recipe: Recipe) -> None:
    for key in ("metrics", "calibrate", "counters", "gpu", "suite"):
        if getattr(recipe, key):
            raise PerfxError(f"With `results`, the harness does all the measuring. Leave out `{key}`.")
    if recipe.output not in ("", "pipe"):
        raise PerfxError("`output` cannot send to a file what `results` must read.")
    if recipe.harness.pattern and recipe.harness.format != "auto":
        raise PerfxError("In `results`: give a format or a pattern, but not both.")


def _check_no_shell_syntax(recipe: Recipe) -> None:
    for step in STEPS:
        if operator := _OPERATOR.search(unquoted(getattr(recipe, step))):
            sign = operator[0].strip(" ")
            instead = "set it under [env]" if sign.endswith("=") else "quote it"
            raise PerfxError(f"In `{step}`: {sign!r} needs a shell. Add shell = true, or {instead}.")


def _check_metric(name: str, metric: Metric) -> None:
    place = f"metrics.{name}"
    if bool(metric.pattern) == bool(metric.json):
        raise PerfxError(f"In `{place}`: give either `pattern` or `json`.")
    if _compiled(place, metric.pattern).groups > 1:
        raise PerfxError(f"In `{place}`: only the number may be in a group. Write others as (?:…).")
    if name in RESERVED_NAMES:
        raise PerfxError(f"In `{place}`: every table has a column called {name}. Rename it.")
    if (standard := STANDARD_METRICS.get(name)) and metric.unit:
        unit = find_unit(metric.unit)
        if not unit or unit.base != standard.unit:
            hint = did_you_mean(metric.unit, [standard.unit])
            raise PerfxError(f"In `{place}`: {metric.unit} is no unit of {name}. {hint}")


def _compiled(place: str, pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error as error:
        raise PerfxError(f"In `{place}`: {pattern!r} is no regular expression: {error}.") from error
