"""The Point tab: the cursor's runs, each with its change and any difference in environment."""

from pathlib import Path

from rich.text import Text

from perfx.core.text import printable
from perfx.core.uid import id_text
from perfx.explorer.theme_colours import ThemeColours
from perfx.render.plots.request import Request
from perfx.render.point_details import entry_lines, reproduce_command
from perfx.storage.address import Address
from perfx.storage.store import Store
from perfx.tables.history import entries_of
from perfx.tables.loading import point_runs


def point_summary(path: Path, request: Request, height: int, colours: ThemeColours) -> list[Text]:
    table = request.table
    address = Address(table.experiment.name, id_text(table.uids[request.row]))
    with Store(path) as store:
        entries = entries_of(table, point_runs(store, address))
    blocks = []
    for entry in entries:
        result, *notes = (f" {printable(line)}" for line in entry_lines(entry))
        failed = entry.run.status not in ("ok", "running")
        style = colours.warning if entry.run.disturbed else ""
        remarks = notes if entry is entries[-1] else notes[:1]
        blocks.append(
            [
                Text(result, colours.bad if failed else style),
                *(Text(note, colours.warning) for note in remarks),
            ]
        )
    # The latest run always shows, with the first beside it; those between give way.
    while len(blocks) > 2 and sum(map(len, blocks)) > height - 1:
        del blocks[1]
    hidden = len(entries) - len(blocks)
    footer = f" {reproduce_command(*address)}" + (f" · enter shows {hidden} more runs" if hidden else "")
    return [
        *[line for block in blocks for line in block][: max(2, height - 1)],
        Text(printable(footer), colours.faint),
    ]
