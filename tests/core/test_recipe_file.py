import pytest

from perfx.core.errors import PerfxError
from perfx.core.recipe_file import load_recipe
from perfx.runners.point import Point

HEAD = 'name = "r"\nrun = "p"\n'


def load(tmp_path, text):
    (tmp_path / "r.toml").write_bytes(text.encode())
    return load_recipe(tmp_path / "r.toml")


def test_ranges_and_single_values_become_lists(tmp_path):
    tables = (
        "[parameters]\na = {from = 0.1, to = 0.3, step = 0.1}\nb = {from = 1, to = 9, times = 2}\nc = 'x'"
    )
    recipe = load(tmp_path, f"\ufeff{HEAD}timeout = '50 ms'\n{tables}".replace("\n", "\r\n")).recipe
    assert recipe.parameters == {"a": [0.1, 0.2, 0.3], "b": [1, 2, 4, 8], "c": ["x"]}
    assert recipe.timeout == 0.05


def test_files_may_be_folders_and_patterns(tmp_path):
    for name in ("src/a.c", "src/.git/x", "b.h", "go.sh"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
    (tmp_path / "go.sh").chmod(0o755)
    files = load(tmp_path, HEAD + 'files = ["src", "*.h", "./go.sh"]').files
    assert {path: file.executable for path, file in files.items()} == {
        "src/a.c": False,
        "b.h": False,
        "go.sh": True,
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('name = "r"', "needs run"),
        (HEAD + "timout = 3", "Did you mean timeout"),
        (HEAD + "timeout = [", "r.toml: Invalid"),
        (HEAD + "warmup = 'x'", "`warmup`: Expected a whole number"),
        (HEAD + "files = ['gone.c']", "no gone.c"),
        (HEAD + "files = ['../x']", "not a path inside"),
        (HEAD + "check = 'a && b'", "`check`: '&&' needs a shell"),
        (HEAD + "check = 'a 2>/dev/null'", "`check`: '2>' needs a shell"),
        (HEAD + "check = 'a <in.txt'", "`check`: '<' needs a shell"),
        (HEAD + "check = 'N=2 a'", "set it under [env]"),
        (HEAD + "output = 'f'\nexpect = 'x'", "`output` cannot"),
        (HEAD + "cleanup = 'a {b}'", "`cleanup`: No parameter is called b"),
        (HEAD + "constraints = ['n >']\n[parameters]\nn = [1]", "Expected a name"),
        (HEAD + "build = 'cc {*f}'\n[parameters]\nf = ['-O', '\"']", "Cannot split"),
        (HEAD + "[parameters]\nn = []", "one or more values"),
        (HEAD + "[parameters]\nn = {from = 3, to = 1}", "never reaches"),
        (HEAD + "[parameters]\ntime = [1]", "time is taken"),
        (HEAD + "[parameters]\nn = [1]\nwarmup = 2", "Move it above"),
        (HEAD + "[metrics.m]\npattern = '('", "no regular expression"),
        (HEAD + "[metrics.m]\npattern = 'a'\ncheck = 'b'", "Move it above"),
        (HEAD + "[metrics.time]\npattern = 'a'\nunit = 'MB'", "no unit of time"),
        (HEAD + "[calibrate]", "use {loops}"),
    ],
)
def test_a_mistake_is_named_with_its_place(tmp_path, text, message):
    with pytest.raises(PerfxError) as error:
        load(tmp_path, text)
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("build", "compilers"),
    [
        ("{cc} -o x x.c", ["clang-14", "gcc"]),
        ("make CC={cc}", ["clang-14", "gcc"]),
        ("make", ["c++", "cc"]),
        ("ccache /opt/bin/arm-linux-gnueabihf-gcc x.c", ["/opt/bin/arm-linux-gnueabihf-gcc"]),
        ("./gcc cc go", []),
        ("./build.sh", []),
    ],
)
def test_only_known_compilers_are_asked_their_version(tmp_path, build, compilers):
    packed = load(tmp_path, f"{HEAD}build = '{build}'\n[parameters]\ncc = ['gcc', 'clang-14', 'rm']")
    assert Point("e", "0", {"cc": "rm"}, packed).compilers == compilers
