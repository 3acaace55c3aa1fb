"""Every command can be reached from Python and from the explorer too."""

import inspect
from pkgutil import resolve_name
from typing import get_args

import click
import pytest

import perfx as api
from perfx.cli.main import cli
from perfx.explorer.actions import ACTIONS

# By command: its method in the Python API, and its handler in the explorer.
COUNTERPARTS = {
    "about": ("Experiment.about", "experiments:about"),
    "annotate": ("Experiment.annotate", "selecting:annotate"),
    "attach": ("Store.attach", "running:attach_recipe"),
    "bench": ("Store.bench", "running:bench"),
    "bisect": ("Store.bisect", "revisions:bisect"),
    "compare": ("Store.compare", "comparing:compare"),
    "delete": ("Store.delete", "experiments:delete"),
    "describe": ("Experiment.describe_columns", "experiments:profile_columns"),
    "doctor": ("Store.doctor", "hosts:examine"),
    "exclude": ("Store.exclude", "undoing:exclude"),
    "explain": ("Experiment.explain", "explaining:explain"),
    "exec": ("Store.exec", "executing:execute"),
    "profile": ("Store.profile", "profiling:profile"),
    "export": ("Experiment.export", "exporting:export"),
    "history": ("Experiment.history", "history:overview"),
    "hosts add": ("Store.add_host", "hosts:manage"),
    "hosts check": ("Store.check_hosts", "hosts:manage"),
    "hosts clean": ("Store.clean_hosts", "hosts:manage"),
    "hosts group": ("Store.group_hosts", "hosts:manage"),
    "hosts list": ("Store.hosts", "hosts:manage"),
    "hosts remove": ("Store.remove_host", "hosts:manage"),
    "import": ("Store.import_files", "importing:import_file"),
    "init": ("Store.init", "running:attach_recipe"),
    "jobs": ("Store.jobs", "hosts:slurm_jobs"),
    "list": ("Store.listing", "experiments:choose"),
    "merge": ("Store.merge", "experiments:merge"),
    "model": ("Experiment.model", "modelling:train"),
    "plot": ("Experiment.plot", "plotting:show"),
    "reduce": ("Store.reduce", "tuning:reduce"),
    "rename": ("Experiment.rename", "experiments:rename"),
    "report": ("Experiment.report", "exporting:export"),
    "rerun": ("Store.rerun", "running:rerun"),
    "run": ("Store.run", "running:run_recipe"),
    "samples": ("Store.add_samples", "experiments:add_samples"),
    "scale": ("Experiment.scale", "scaling:scale"),
    "score": ("Experiment.score", "scoring:score"),
    "show": ("Store.show", "moving:open_row"),
    "table": ("Experiment.points", "experiments:choose"),
    "tune": ("Store.tune", "tuning:tune"),
    "undo": ("Store.undo", "undoing:undo"),
}
EXCEPTIONS = {"explore": "It opens the explorer, which needs a terminal of its own."}

# The options that a method does not take by their own name, each with the reason.
OTHERWISE_IN_PYTHON = {
    "It only shapes printed text": {
        "*": "--json --format",
        "bench": "--style --show-output --time-unit --sort",
        "explain": "--limit",
        "history": "--plots",
        "plot": "--width --height",
        "profile": "--top",
        "show": "--features --all",
    },
    "It writes what the method returns": {
        "bench": "--export-json --export-csv --export-markdown",
        "plot": "--output",
    },
    "It is an argument of another name": {
        "*": "--no-lock --parameter-list",
        "bench": "--parameter-scan --parameter-step-size -N",
        "export": "--output",
        "init": "--from",
        "report": "--output",
    },
    "It is another method": {
        "*": "--store",
        "annotate": "--credit",
        "model": "--use --list --delete",
        "profile": "--import --unit",
        "tune": "--replay --where",
        "undo": "--list",
    },
    "Python never asks": {"delete": "--yes"},
}


def command_names(group):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from (f"{name} {inner}" for inner in command_names(command))
        else:
            yield name


def test_every_command_is_listed():
    assert sorted(command_names(cli)) == sorted([*COUNTERPARTS, *EXCEPTIONS])


@pytest.mark.parametrize("command", COUNTERPARTS)
def test_a_command_has_a_method_and_an_action(command):
    method, handler = COUNTERPARTS[command]
    owner, name = method.split(".")
    assert callable(getattr(getattr(api, owner), name))
    assert handler in {action.handler for action in ACTIONS if action.listed}


def keywords_of(method):
    for parameter in inspect.signature(method).parameters.values():
        if parameter.kind is parameter.VAR_KEYWORD:
            yield from get_args(parameter.annotation)[0].__annotations__
        else:
            yield parameter.name


@pytest.mark.parametrize("name", COUNTERPARTS)
def test_every_option_of_a_command_is_an_argument_of_its_method(name):
    command = cli
    for word in name.split():
        command = command.get_command(click.Context(command), word)
    keywords = set(keywords_of(resolve_name(f"perfx:{COUNTERPARTS[name][0]}")))
    excused = " ".join(by.get(key, "") for by in OTHERWISE_IN_PYTHON.values() for key in ("*", name)).split()
    for option in command.params:
        if isinstance(option, click.Option) and not set(option.opts) & set(excused):
            assert keywords & {option.name, *(word.lstrip("-").replace("-", "_") for word in option.opts)}


def test_every_action_has_its_handler_and_no_key_has_two():
    for action in ACTIONS:
        assert callable(resolve_name(f"perfx.explorer.handlers.{action.handler}"))
    keys = [(key, action.pane) for action in ACTIONS for key in action.keys.split()]
    assert len(keys) == len(set(keys))
