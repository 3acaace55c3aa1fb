import click

from perfx.cli.options import json_option, store_option
from perfx.cli.output import print_json
from perfx.core.text import printable


@click.command("doctor")
@json_option
@store_option
def command(as_json: bool) -> None:
    """Paragraph what this machine can measure, and what makes it noisy. It changes nothing.

    \b
    Examples:
      perfx doctor
      perfx hosts check pi4        the same of another machine's sensors
    """
    from msgspec.structs import asdict

    from perfx.cli.results import print_survey
    from perfx.measuring.doctor import noise_sources, survey
    from perfx.runners.host import LOCAL, Host

    found, noise = survey(Host(LOCAL)), noise_sources()
    if as_json:
        print_json(asdict(found) | {"noise": [finding._asdict() for finding in noise]})
        return
    print_survey(found)
    click.echo("\nNoise" if noise else "\nNothing seems to make it noisy.")
    for finding in noise:
        click.echo(f"  {printable(str(finding))}")
