"""The options of the commands that measure git revisions."""

import click

against_option = click.option(
    "--against", metavar="REV", help="Compare the working tree with this git revision, built apart."
)
format_option = click.option(
    "--format",
    "style",
    type=click.Choice(["text", "markdown", "json"]),
    default="text",
    help="Markdown suits a pull request.",
)
