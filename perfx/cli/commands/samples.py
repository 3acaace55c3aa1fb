import click

from perfx.cli.options import open_store, store_option
from perfx.cli.output import say


@click.command("samples")
@store_option
def command() -> None:
    """Add the sample experiments that the store lacks.

    \b
    Example:
      perfx samples && perfx table 7z-flags
    """
    from perfx.operations.samples import add_samples

    added = add_samples(open_store())
    say(f"Added {', '.join(added)}." if added else "The store already has every sample.")
