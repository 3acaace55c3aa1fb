"""Running a tool in a point's built folder, with the terminal lent to it."""

import shlex

from textual.app import SuspendNotSupported

from perfx.core.errors import PerfxError
from perfx.explorer.app import Explorer
from perfx.explorer.handlers.profiling import shown_run
from perfx.explorer.handlers.running import start
from perfx.explorer.screens.prompt import Form
from perfx.operations.execute import exec_job, in_this_terminal

_ADVICE = "Such as `gdb --args {run}`, where {run} is the point's own command. Leave it empty for a shell."
_WAIT_FOR_ENTER = ["sh", "-c", "printf '\\nPress enter to return to perfx. '; read -r line"]


async def execute(app: Explorer) -> None:
    target = shown_run(app.opened)
    words = await app.ask(Form("Run a tool in this point's built folder", {"": ""}, _words, _ADVICE))
    if words is None:
        return

    def lend_terminal(command: list[str]) -> int:
        try:
            with app.suspend():
                status = in_this_terminal(command)
                if words:
                    in_this_terminal(_WAIT_FOR_ENTER)
        except SuspendNotSupported as error:
            raise PerfxError("This terminal cannot be lent to a tool. Use `perfx exec`.") from error
        return status

    def run(command: list[str]) -> int:
        return app.call_from_thread(lend_terminal, command)

    await start(app, lambda store: exec_job(store, target, words, run=run))


def _words(texts: dict[str, str]) -> list[str]:
    try:
        return shlex.split(texts[""])
    except ValueError as error:
        raise PerfxError(f"Cannot read the command: {error}.") from error
