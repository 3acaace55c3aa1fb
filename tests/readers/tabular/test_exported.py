"""perfx's own CSV. tests/render/test_table_exports.py has the round trips of values."""

import pytest

from perfx.core.experiment import View
from perfx.readers.registry import recognise
from perfx.readers.source import Source
from perfx.render.csv_table import csv_table
from perfx.tables.sheet import make_sheet
from perfx.tables.table import Table
from tests.readers.tabular.reading import read

OLD_EXPORT = """\
uid,status,host,version,flags,time,time_spread,time_n,cpu [environment]
0123456789abcdef,ok,pi,'1.10,'-O2,2.5,0.1,3,BCM2709
1123456789abcdef,ok,pi,'1.9,'-O2,3.5,,1,BCM2709
"""


def as_csv(sheet):
    return "".join(csv_table(sheet))


def test_an_export_is_a_format_of_its_own():
    assert recognise(Source("t.csv", OLD_EXPORT.encode())).name == "perfx-csv"
    assert recognise(Source("t.csv", b"uid,status,host,time\n")).name == "table"


@pytest.mark.parametrize(
    "text",
    [OLD_EXPORT, "\ufeff" + OLD_EXPORT.replace("\n", "\r\n"), "Title\n\n" + OLD_EXPORT.replace(",", ";")],
)
def test_an_export_without_versions_keeps_a_parameter_of_that_name(text):
    table = read(text)
    assert (table.named("parameter"), table.named("environment")) == (["version", "flags"], ["host", "cpu"])
    assert [table.column(name) for name in ("version", "time", "time_n")] == [
        ["1.10", "1.9"],
        [2.5, 3.5],
        [3, 1],
    ]


@pytest.mark.parametrize("all_versions", [False, True])
def test_versions_their_order_and_workloads_come_back(all_versions):
    text = "rev,version,n,size,time_s\nslow,1,1,1,9\nslow,1,2,1,8\n007,1,1,1,5\n007,1,3,1,5\nfast,1,3,1,1\n"
    original = read(
        text, roles={"rev": "version", "version": "parameter", "n": "workload", "size": "parameter"}
    )
    view = View(all_versions=all_versions)
    sheet = make_sheet(Table(original.table.experiment, original.table.rows, view), view)

    copy = read(as_csv(sheet))
    assert copy.table.experiment.versions == original.table.experiment.versions
    assert [version.label for version in copy.table.experiment.versions] == ["slow", "007", "fast"]
    assert copy.named("parameter") == ["version", "n", "size"]
    assert [name for name, dimension in copy.dimensions.items() if dimension.is_workload] == ["n"]
    assert len(copy.runs) == (5 if all_versions else 3)
    assert not copy.messages
