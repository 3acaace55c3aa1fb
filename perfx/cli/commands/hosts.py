from typing import Any

import click

from perfx.cli.answering import print_answer
from perfx.cli.options import json_option, open_store, store_option
from perfx.core.text import split_names


@click.group("hosts", invoke_without_command=True)
@json_option
@store_option
@click.pass_context
def command(context: click.Context, as_json: bool) -> None:
    """List, add, group, check and clean the machines that --on can name.

    \b
    Examples:
      perfx hosts add pi4 pi@192.168.1.20 --group boards
      perfx hosts add cluster slurm:short@login --setup 'module load gcc' --folder '$SCRATCH'
      perfx hosts check boards
      perfx hosts clean pi4
    """
    if context.invoked_subcommand is None:
        context.invoke(list_hosts, as_json=as_json)


@command.command("list")
@json_option
@store_option
def list_hosts(as_json: bool) -> None:
    """The saved hosts, and the aliases in your SSH config."""
    from perfx.operations import hosts

    print_answer(hosts.list_hosts(open_store()), as_json)


@command.command()
@click.argument("name")
@click.argument("destination", default="")
@click.option("--folder", default="", help="Where on it perfx keeps files and builds. Default: ~/.cache.")
@click.option("--setup", multiple=True, metavar="LINE", help="A shell line to run first: 'module load gcc'.")
@click.option("--group", "groups", multiple=True, help="A group that it belongs to.")
@store_option
def add(name: str, **options: Any) -> None:
    """Save a host. DESTINATION is what --on takes; by default, the name itself."""
    from perfx.operations.hosts import HostOptions, add_host

    print_answer(add_host(open_store(), name, HostOptions(**options)))


@command.command()
@click.argument("name")
@click.argument("hosts", nargs=-1)
@store_option
def group(name: str, hosts: tuple[str, ...]) -> None:
    """Make a group of exactly these saved hosts. With none, remove it."""
    from perfx.operations.hosts import group_hosts

    print_answer(group_hosts(open_store(), name, split_names(",".join(hosts))))


@command.command()
@click.argument("name")
@store_option
def remove(name: str) -> None:
    """Forget a saved host. Its runs stay."""
    from perfx.operations.hosts import remove_host

    print_answer(remove_host(open_store(), name))


@command.command()
@click.argument("names", nargs=-1)
@json_option
@store_option
def check(names: tuple[str, ...], as_json: bool) -> None:
    """Reach hosts, and list their Python, compilers, sensors and load. By default, all that are saved."""
    from perfx.operations.doctor import check_hosts

    print_answer(check_hosts(open_store(), names), as_json)


@command.command()
@click.argument("names", nargs=-1, required=True)
@store_option
def clean(names: tuple[str, ...]) -> None:
    """Remove the files and builds that perfx put on hosts. Nothing else is touched."""
    from perfx.operations.hosts import clean_hosts

    print_answer(clean_hosts(open_store(), names))
