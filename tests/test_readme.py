"""The docs' commands and links work as written."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.servers import program

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SAMPLES = "7z-flags|compress|ftla-mira|kernels|spec-k20m|wordcount"


def shell(script, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-ec", script], cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_first_look(tmp_path):
    program("cc")
    [script] = re.findall(r"```sh\n(perfx samples.*?)```", PAGES[0].read_text(), re.DOTALL)
    printed = shell(script + "perfx list", tmp_path)
    assert "5.369 s" in printed
    assert re.search(r"theirs +18 points", printed)


def test_the_tutorial(tmp_path, monkeypatch):
    program("cc"), program("git")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "tests")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "tests@example.org")
    steps = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / "tutorial.md").read_text(), re.DOTALL)
    script = "echo NEXT\n".join(steps) + "perfx --store theirs.sqlite list"
    timed, swept, edited, against_main, shared = shell(script, tmp_path).split("NEXT\n")
    assert re.search(r"gzip -1 .* faster", timed)
    assert "primes · 2 points" in swept
    assert re.search(r"-O2 .* faster", edited) and "Changed: primes.c" in edited
    assert len(re.findall(r"flags=-O\d .* faster", against_main)) == 2
    assert re.search(r"primes +2 points", shared)


def examples_on_the_samples():
    """The docs' commands that only read a sample experiment, each with the output that follows it."""
    command = rf"perfx (?:list|(?:table|compare|history|explain|scale|model|score|export) (?:{SAMPLES})\b.*)"
    example = re.compile(rf"```sh\n({command})\n```\n\n```\n((?s:.*?))```")
    return [found for page in PAGES for found in example.findall(page.read_text())]


@pytest.mark.parametrize(("command", "shown"), examples_on_the_samples(), ids=lambda text: text[:30])
def test_the_output_that_a_page_shows_is_real(perfx, command, shown, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    perfx("samples")
    done = perfx(*shlex.split(command)[1:])
    printed = [line.rstrip() for line in (done.out + done.err).splitlines()]
    assert [line for line in shown.splitlines() if line not in (*printed, "…")] == []


def test_the_help_lists_every_command_under_a_task(perfx):
    modules = (ROOT / "perfx" / "cli" / "commands").glob("[a-z]*.py")
    listed = re.findall(r"^  (\w+)  ", perfx("--help").out.partition("Measure:")[2], re.MULTILINE)
    assert sorted(listed) == sorted(module.stem.rstrip("_") for module in modules)


def test_shell_completion(tmp_path, perfx):
    perfx("samples")
    asked = "COMP_WORDS='perfx table 7' COMP_CWORD=2 _PERFX_COMPLETE=bash_complete perfx"
    assert shell(asked, tmp_path) == "plain,7z-flags\n"


def test_opening_an_experiment_imports_neither_pandas_nor_scipy(tmp_path, perfx):
    perfx("samples")
    code = "import sys; from perfx.explorer.launch import *; make_app(Store())"
    code += "; print({'pandas', 'scipy'} & {*sys.modules})"
    assert shell(f'python -c "{code}"', tmp_path) == "set()\n"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists()
        headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
