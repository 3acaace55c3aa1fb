"""Every command and every call of the Python API, as the rows that `benchmarks.everything` times.

In a command or call, `{uid}` is a point of the experiment `first`, `{other}` one of `second`, and `{own}` one
of `program`, which every store is given. A call sees `store`, `first`, `program` and `frame`.
"""

from typing import Literal, NamedTuple

from benchmarks.shapes import SHAPES

Job = Literal["constant", "runs", "experiments", "store"]
"""What a use may take longer with: nothing, the runs of `first`, the experiments, or the file's size."""

_ALL = tuple(SHAPES)
_SWEEPS = ("small", "sgemm", "ten", "many")
_LARGEST_STORES = ("small", "ten", "many")


class Use(NamedTuple):
    """A command and the call that does the same. Either can be empty."""

    command: str
    call: str = ""
    before: str = ""
    """A command that prepares the store, and is not timed."""
    shapes: tuple[str, ...] = _ALL


class Family(NamedTuple):
    """Uses that share a line of the summary."""

    title: str
    job: Job
    uses: list[Use]
    shapes: tuple[str, ...] = _ALL


FAMILIES = [
    Family(
        "`list`; `show` of a bare UID",
        "experiments",
        [
            Use("list", "store.listing()"),
            Use("", "store.names(), list(store), 'first' in store"),
            Use("show {own}", "store.show('{own}')"),
        ],
    ),
    Family(
        "`show`, `compare`, `exclude`, `export`, `rerun` and so on, of one point",
        "constant",
        [
            Use("show first:{uid}", "first.show('{uid}')"),
            Use("annotate first:{uid} --tag best", "first.annotate('{uid}', tags='best')"),
            Use("exclude first:{uid}", "store.exclude('first:{uid}')"),
            Use("undo", before="exclude first:{uid}"),
            Use("compare first:{uid} second:{other}"),
            Use("export first {uid} -o written.json"),
            Use("profile first:{uid} --import stacks"),
            Use("attach first true.toml"),
            Use("rerun first:{uid} -r 2 --trust", before="attach first true.toml"),
            Use(
                "rerun first:{uid} -r 2 --trust --set KWI=3", before="attach first true.toml", shapes=_SWEEPS
            ),
            Use("init written.toml --from first:{uid}", "store.init('written.toml', like='first:{uid}')"),
        ],
    ),
    Family(
        "`rename`, `delete`, `undo`, notes and hosts",
        "constant",
        [
            Use("rename first third", "first.rename('third')"),
            Use("delete first --yes", "store.delete('first')"),
            Use("undo 1", "store.undo()", before="delete first --yes"),
            Use("undo --list", "store.undoable()", before="delete first --yes"),
            Use("annotate first --note On-battery", "first.describe(notes='On battery')"),
            Use("", "first.name, first.notes, first.credit, first.dimensions, first.views, first.versions"),
            Use("model first --list", "first.models()"),
            Use("hosts", "store.hosts()"),
            Use("hosts list"),
            Use("hosts add here local", "store.add_host('here', 'local')"),
            Use("hosts group all here", "store.group_hosts('all', 'here')", before="hosts add here local"),
            Use("hosts remove here", "store.remove_host('here')", before="hosts add here local"),
            Use("jobs", "store.jobs()"),
            Use("", "store.close(), perfx.open_store(store.path)"),
        ],
        _LARGEST_STORES,
    ),
    Family(
        "Reading, importing and merging a small experiment",
        "constant",
        [
            Use("table program", "program.points()"),
            Use("history program", "program.history()"),
            Use("compare program", "store.compare('program')"),
            Use("import small.csv", "store.import_files('small.csv')"),
            Use("", "store.add('frame', frame)"),
            Use("merge program -e copy", "store.merge('program', into='copy')"),
            Use("samples", "store.add_samples()"),
        ],
        _LARGEST_STORES,
    ),
    Family(
        "`bench`, `run`, `rerun`, `exec` and `attach` of a trivial program",
        "constant",
        [
            Use("bench -r 2 true", "store.bench('true', runs=2)"),
            Use("run program/recipe.toml -r 2", "store.run('program/recipe.toml', runs=2)"),
            Use("rerun program:{own} -r 2", "store.rerun('program:{own}', runs=2)"),
            Use("exec program:{own} -- true", "store.exec('program:{own}', ['true'])"),
            Use("attach program program/recipe.toml", "store.attach('program', 'program/recipe.toml')"),
        ],
        _LARGEST_STORES,
    ),
    Family(
        "`bisect`, `tune`, `reduce`, `profile` and `doctor` of it",
        "constant",
        [
            Use(
                "bisect program:{own} HEAD~1 HEAD -r 6",
                "store.bisect('program:{own}', 'HEAD~1', 'HEAD', runs=6)",
            ),
            Use(
                "tune program/recipe.toml --budget 2 -r 2 --confirm 2",
                "store.tune('program/recipe.toml', budget=2, runs=2, confirm=2)",
            ),
            Use("reduce program:{own} -r 2", "store.reduce('program:{own}', runs=2)"),
            Use("profile program:{own} -r 1", "store.profile('program:{own}', runs=1)"),
            Use("profile program:{own} --import stacks", "store.import_profile('program:{own}', 'stacks')"),
            Use("doctor", "store.doctor()", shapes=("small",)),
            Use("hosts check local", "store.check_hosts('local')", shapes=("small",)),
            Use("hosts clean local", "store.clean_hosts('local')", shapes=("small",)),
        ],
        _LARGEST_STORES,
    ),
    Family(
        "`table` of the best rows or of groups; `describe`; `about`; views",
        "runs",
        [
            Use("table first --limit 20", "first.points(limit=20)"),
            Use("table first --group-by MWG", shapes=_SWEEPS),
            Use("", "first.save_view('best', limit=5), first.delete_view('best')"),
            Use("describe first", "first.describe_columns()"),
            Use("about first", "first.about()"),
        ],
    ),
    Family(
        "The whole `table`; frames",
        "runs",
        [Use("table first", "first.points()"), Use("", "first.samples()")],
    ),
    Family(
        "`plot`; `report`",
        "runs",
        [
            Use("plot first", "first.plot().svg()"),
            Use("", "first.plot(limit=20).save('written.svg')", shapes=("small",)),
            Use("report first -o written.html", "first.report('written.html')"),
        ],
    ),
    Family(
        "`compare`; `history`; `score`",
        "runs",
        [
            Use("compare first second", "store.compare('first', 'second')"),
            Use("compare first second --json"),
            Use("compare first second --fail-if-slower 1000%"),
            Use("compare first --by SA", shapes=_SWEEPS),
            Use("compare first", shapes=("history",)),
            Use("history first", "first.history()", shapes=("history",)),
            Use("score first --reference second", "first.score(reference='second')", shapes=("history",)),
        ],
    ),
    Family(
        "`explain`; `scale`; `model`; `tune --replay`",
        "runs",
        [
            Use("explain first", "first.explain()"),
            Use("scale first --x MWG", "first.scale('MWG')", shapes=("sgemm", "ten")),
            Use(
                "model first --target time --inputs MWG,NWG --save fit",
                "first.model('time', ['MWG', 'NWG'], save='fit'), "
                "first.apply_model('fit'), first.delete_model('fit')",
            ),
            Use("tune --replay first --budget 20 --seed 0", "store.replay('first', budget=20, seed=0)"),
        ],
        _SWEEPS,
    ),
    Family(
        "`import`; `export`; `merge` and its `undo`",
        "runs",
        [
            Use("import first.csv -e third"),
            Use("export first -o written.json", "first.export('written.json')"),
            Use("import written.json -e third", before="export first -o written.json"),
            Use("import commit.csv -e first --rev 0123abcd", shapes=("history",)),
            Use("merge first second"),
            Use("undo --json", before="merge first second"),
        ],
    ),
    Family(
        "`delete --purge`",
        "store",
        [Use("delete second --purge --yes", "store.purge()", before="delete second --yes")],
    ),
]
