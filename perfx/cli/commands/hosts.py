import click

from perfx.cli.options import json_option, open_store, store_option
from perfx.cli.output import print_json, say
from perfx.core.text import printable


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
    from perfx.measuring.hosts import saved_hosts, ssh_aliases

    saved = saved_hosts(open_store())
    if as_json:
        fields = ("name", "folder", "setup", "groups")
        print_json(
            [{k: getattr(host, k) for k in fields} | {"destination": host.target} for host in saved.values()]
        )
        return
    width = max(map(len, saved), default=0)
    for host in saved.values():
        facts = {"groups": ", ".join(host.groups), "folder": host.folder, "setup": "; ".join(host.setup)}
        details = "".join(f"  · {topic} {text}" for topic, text in facts.items() if text)
        click.echo(printable(f"{host.name:{width}}  {host.target}{details}"))
    if not saved:
        say("No host is saved. Add one with `perfx hosts add NAME user@host`, or give --on user@host.")
    if aliases := [alias for alias in ssh_aliases() if alias not in saved]:
        say(f"From your SSH config, ready for --on: {', '.join(aliases)}")


@command.command()
@click.argument("name")
@click.argument("destination", default="")
@click.option("--folder", default="", help="Where on it perfx keeps files and builds. Default: ~/.cache.")
@click.option("--setup", multiple=True, metavar="LINE", help="A shell line to run first: 'module load gcc'.")
@click.option("--group", "groups", multiple=True, help="A group that it belongs to.")
@store_option
def add(name: str, destination: str, folder: str, setup: tuple[str, ...], groups: tuple[str, ...]) -> None:
    """Save a host. DESTINATION is what --on takes; by default, the name itself."""
    from perfx.measuring.hosts import add_host

    add_host(open_store(), name, destination, folder=folder, setup=setup, groups=groups)
    say(f"Saved {name}. Try it: perfx hosts check {name}")


@command.command()
@click.argument("name")
@click.argument("hosts", nargs=-1)
@store_option
def group(name: str, hosts: tuple[str, ...]) -> None:
    """Make a group of exactly these saved hosts. With none, remove it."""
    from perfx.cli.options import split_names
    from perfx.measuring.hosts import group_hosts

    group_hosts(open_store(), name, split_names(",".join(hosts)))


@command.command()
@click.argument("name")
@store_option
def remove(name: str) -> None:
    """Forget a saved host. Its runs stay."""
    from perfx.measuring.hosts import remove_host

    remove_host(open_store(), name)


@command.command()
@click.argument("names", nargs=-1)
@json_option
@store_option
def check(names: tuple[str, ...], as_json: bool) -> None:
    """Reach hosts, and list their Python, compilers, sensors and load. By default, all that are saved."""
    from msgspec.structs import asdict

    from perfx.cli.results import print_survey
    from perfx.measuring.doctor import surveys
    from perfx.measuring.hosts import resolve_hosts, saved_hosts

    store = open_store()
    hosts = resolve_hosts(store, names or saved_hosts(store) or ["local"])
    found = surveys(hosts)
    rows = []
    for host, survey in zip(hosts, found, strict=True):
        if isinstance(survey, str):
            rows.append({"name": host.name, "reachable": False, "error": survey})
            say(survey)
            continue
        rows.append({"name": host.name, "reachable": True, **asdict(survey)})
        if not as_json:
            print_survey(survey)
    if as_json:
        print_json(rows)
    raise click.exceptions.Exit(int(not all(row["reachable"] for row in rows)))


@command.command()
@click.argument("names", nargs=-1, required=True)
@store_option
def clean(names: tuple[str, ...]) -> None:
    """Remove the files and builds that perfx put on hosts, and nothing else."""
    from perfx.core.units import format_quantity
    from perfx.measuring.hosts import clean_host, resolve_hosts

    store = open_store()
    for host in resolve_hosts(store, names):
        say(f"Freed {format_quantity(clean_host(store, host), 'B')} on {host.name}.")
