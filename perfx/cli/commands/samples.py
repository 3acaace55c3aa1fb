import click

from perfx.cli.answering import print_answer
from perfx.cli.options import open_store, store_option


@click.command("samples")
@store_option
def command() -> None:
    """Add the sample experiments that the store lacks.

    \b
    Example:
      perfx samples && perfx table 7z-flags
    """
    from perfx.operations.experiments import add_missing_samples

    print_answer(add_missing_samples(open_store()))
