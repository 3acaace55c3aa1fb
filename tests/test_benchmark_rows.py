"""The benchmark of everything has a row for every command and every call of the API."""

import ast
import shlex

import click
import pytest

import perfx as api
from benchmarks.uses import FAMILIES
from perfx.cli.main import cli
from tests.test_front_ends import command_names

USES = [use for family in FAMILIES for use in family.uses]


def test_every_command_has_a_row():
    rows = [f"{use.command} " for use in USES]
    missing = [name for name in command_names(cli) if not any(row.startswith(f"{name} ") for row in rows)]
    assert missing == ["explore"]  # benchmarks/keys.py times it.


def test_every_row_is_a_command_line_that_parses():
    for words in filter(None, (shlex.split(text) for use in USES for text in (use.command, use.before))):
        command = cli.get_command(click.Context(cli), words[0])
        command.make_parser(click.Context(command)).parse_args(words[1:])


@pytest.mark.parametrize(
    ("owner", "variables"), [(api.Store, {"store"}), (api.Experiment, {"first", "program"})]
)
def test_every_call_has_a_row(owner, variables):
    nodes = [node for use in USES for node in ast.walk(ast.parse(use.call))]
    timed = {
        node.attr
        for node in nodes
        if isinstance(node, ast.Attribute) and ast.unparse(node.value) in variables
    }
    assert {name for name in dir(owner) if not name.startswith("_")} - timed == set()
