"""The main finding above the table, and the inspector beside it."""

from functools import partial

from rich.text import Text

from perfx.explorer.theme_colours import ThemeColours
from perfx.explorer.widgets.lines import explorer_of, set_titles
from perfx.explorer.widgets.slow_lines import SlowLines
from perfx.tables.sheet import Sheet


class FindingLine(SlowLines):
    def __init__(self) -> None:
        super().__init__(id="finding")

    def on_resize(self) -> None:
        self.follow()

    def follow(self) -> None:
        workspace, colours = explorer_of(self).workspace, explorer_of(self).colours
        if not workspace or not self.size or not len(workspace.sheet.rows):
            self.want(None)
            return
        sheet, groups = workspace.sheet, workspace.groups
        row = int(groups.first[workspace.row]) if groups else workspace.row
        key = (sheet, None if sheet.table.one_cohort else row, self.size, colours)
        self.want(key, partial(_finding, sheet, row, *self.size, colours))


class Inspector(SlowLines):
    def __init__(self) -> None:
        super().__init__(id="inspector", classes="pane")

    def on_resize(self) -> None:
        self.follow()

    def follow(self) -> None:
        workspace, colours = explorer_of(self).workspace, explorer_of(self).colours
        set_titles(self, "Inspector", "enter for more")
        if not workspace or not self.size or not len(workspace.sheet.rows):
            self.want(None)
            return
        subject = (workspace.sheet, workspace.row, *self.size, colours)
        self.want(subject, partial(_inspected, *subject))


def _finding(sheet: Sheet, row: int, width: int, height: int, colours: ThemeColours) -> list[Text]:
    from perfx.explorer.inspection import finding_lines

    return finding_lines(sheet, row, width, height, colours)


def _inspected(sheet: Sheet, row: int, width: int, height: int, colours: ThemeColours) -> list[Text]:
    from perfx.explorer.inspection import inspector_lines

    return inspector_lines(sheet, row, width, height, colours)
