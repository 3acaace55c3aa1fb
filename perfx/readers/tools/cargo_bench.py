"""What `cargo bench` prints. One run may hold the lines of both libtest and criterion."""

import re

from perfx.core.dimension import Direction
from perfx.readers.results import split_name
from perfx.readers.source import Imported, Options, Source
from perfx.readers.tools.logs import log_lines, mark_crash
from perfx.readers.tools.points import Figure, Point, Points, figure_by_unit
from perfx.readers.tools.tool_json import tool_json_line
from perfx.readers.values import as_number

_RUNNING = re.compile(r" *Running (?:.*[ (/\\])?([\w-]+)-[0-9a-f]{16}(?:\.exe)?\b.*")
_TEST = re.compile(r"test (.*?\S) +\.\.\.(?: (.*))?")
_BENCH = re.compile(r"bench: +(\d[\d,]*(?:\.\d+)?) (\S+) \(\+/- *[\d,.]+\)(?: = (\d[\d,]*) MB/s)?(?!\S| =)")
_ESTIMATE = re.compile(r"(.*?)(time|thrpt): +\[ *\S+ [^\s%]+ +([\d.]+) ([^\s%]+) +\S+ [^\s%]+\]")
_STAGE = re.compile(r"Benchmarking (.*): (?:Warming up for|Collecting \d+ samples|Analyzing).*")


def read(source: Source, options: Options) -> Imported:
    output = _Output(source)
    for number, line in log_lines(source):
        output.read_line(number, line)
    output.end_binary()
    points = output.points
    mark_crash(points)
    return points.imported(options, arguments=points.parameter_names)


class _Output:
    def __init__(self, source: Source) -> None:
        self.points = Points("libtest", source)
        self.binary = ""
        self.own: list[Point] = []
        """The points of the binary that is running."""
        self.begun = ""
        """The benchmark that has begun, and has no result yet."""
        self.previous = ""
        self.unfinished = False
        """Whether libtest has announced tests, and not yet summed them up."""
        self.unnamed: dict[tuple[str, ...], str] = {}
        self.repeat = 0

    def read_line(self, number: int, line: str) -> None:
        if running := _RUNNING.fullmatch(line):
            self.end_binary()
            self.binary = running[1]
        elif re.fullmatch(r"running \d+ tests?", line):
            self.end_binary()
            self.unfinished = True
        elif line.startswith("test result: "):
            self.unfinished = False
            self.end_binary()
        elif stage := _STAGE.fullmatch(line):
            if stage[1].strip() != self.begun:
                self._begin(stage[1].strip())
        elif re.match(r'\{ *"type": *"bench"', line):
            given = tool_json_line(self.points.source, line, dict[str, object], number)
            self._add(str(given.get("name")), [Figure("time", as_number(given.get("median")), "ns", "lower")])
        elif test := _TEST.fullmatch(line):
            self._begin(test[1])
            self._outcome(number, test[2] or "")
        elif re.search(r"(time|thrpt): +\[ *\d", line) and "%" not in line.rpartition("[")[2]:
            self._estimate(number, line)
        elif self.begun:
            self._outcome(number, line)
        self.previous = line.strip() or self.previous

    def _outcome(self, number: int, text: str) -> None:
        """Read what follows a test's name. The test's own output may have pushed it to a later line."""
        if bench := _BENCH.search(text):
            better: Direction = "higher" if bench[2].endswith("/s") else "lower"
            figures = [figure_by_unit(as_number(bench[1].replace(",", "")), bench[2], better)]
            if bench[3]:
                figures.append(Figure("throughput", as_number(bench[3].replace(",", "")), "MB/s", "higher"))
            self._add(self.begun, figures)
        elif text.startswith("bench:"):
            raise self.points.source.error("this result is cut short, or has other output in it.", number)
        elif text == "FAILED":
            self._fail("It failed.")
        elif text == "ok" or text.startswith("ignored"):
            self.begun = ""  # It is a test, which `cargo bench` lists too.

    def _estimate(self, number: int, line: str) -> None:
        if not (estimate := _ESTIMATE.fullmatch(line)):
            raise self.points.source.error("this estimate is cut short, or has other output in it.", number)
        self.points.format = "criterion"
        value, unit = as_number(estimate[3]), estimate[4]
        if estimate[2] == "time":
            # A long name has the line above to itself.
            name = estimate[1].strip() or self.begun or self.previous
            if not name:
                raise self.points.source.error("this estimate has no benchmark's name before it.", number)
            self._add(name, [figure_by_unit(value, unit, "lower")])
        elif self.own:
            # With a measurement of cycles, this line has cycles per byte.
            point = self.own[-1]
            point.figures = [
                *point.figures,
                Figure("throughput", value, unit, "higher" if unit.endswith("/s") else "lower"),
            ]

    def _begin(self, name: str) -> None:
        self._fail("It began, but gave no result.")
        self.begun = name

    def _add(self, name: str, figures: list[Figure]) -> Point:
        self.begun = ""
        point = Point(split_name(name, "="), figures, repeat=self.repeat, features={"name": name})
        self.own.append(self.points.add(point))
        return point

    def _fail(self, message: str) -> None:
        if self.begun:
            point = self._add(self.begun, [])
            point.status, point.message = "failed", message

    def end_binary(self) -> None:
        if self.begun or (self.unfinished and self.own):
            self.points.messages.append("A run stops part-way, so later benchmarks may be missing.")
        self._fail("The output stops before its result.")
        if self.own:
            # Cargo names binaries on standard error. Without that, one is known by the benchmarks it has.
            names = tuple(point.features["name"] for point in self.own)
            binary = self.binary or self.unnamed.setdefault(names, f"#{len(self.unnamed) + 1}")
            for point in self.own:
                point.context = {"binary": binary}
        self.own, self.unfinished, self.repeat = [], False, self.repeat + 1
