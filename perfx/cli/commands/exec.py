import click

from perfx.cli import measuring, status_line
from perfx.cli.answering import print_answer
from perfx.cli.options import open_store, store_option
from perfx.cli.output import say


@click.command("exec")
@click.argument("uid")
@click.argument("words", nargs=-1, metavar="[-- COMMAND…]")
@click.option("--on", default="", metavar="HOST", help="local, user@host or a saved host.")
@measuring.trust_option
@measuring.dry_run_option
@store_option
def command(uid: str, words: tuple[str, ...], on: str, trust: bool, dry_run: bool) -> None:
    """Run a debugger or any tool in a point's built folder, with its variables.

    The word {run} stands for the point's timed command. The exit status is the tool's.

    \b
    Examples:
      perfx exec 7113588d -- gdb --args {run}
      perfx exec 7113588d@3fa2c1d -- objdump -d prog
      perfx exec 7113588d --on pi4          a shell there
    """
    from perfx.operations.execute import exec_job, in_this_terminal

    def run_tool(command_line: list[str]) -> int:
        status_line.end()  # It would be drawn over the tool's own output.
        return in_this_terminal(command_line)

    store = open_store()
    job = exec_job(store, uid, words, on=on, run=run_tool)
    if dry_run:
        print_answer(job.dry_run())
        return
    measuring.ask_for_consent(store, job, trust=trust)
    answer = job.run().answer
    for message in answer.messages:
        say(message)
    raise click.exceptions.Exit(answer.data["status"])
