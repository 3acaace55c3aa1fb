import click

from perfx.cli.answering import print_answer
from perfx.cli.options import json_option, show_activity, store_option


@click.command("doctor")
@json_option
@store_option
def command(as_json: bool) -> None:
    """Say what this machine can measure, and what makes it noisy. It changes nothing.

    \b
    Examples:
      perfx doctor
      perfx hosts check pi4        the same of another machine's sensors
    """
    from perfx.operations.doctor import doctor

    show_activity()
    print_answer(doctor(), as_json)
