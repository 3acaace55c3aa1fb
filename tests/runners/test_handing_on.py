"""What is handed on holds no credential. All values here are made up."""

import base64
import json
from pathlib import Path

import pytest

from perfx.core.recipe import PackedRecipe, Recipe
from perfx.measuring.consent import is_trusted, trust_points
from perfx.runners.point import Point

TOKEN = "made_up&Zq81<token>"
CORE = "Zq81"
"""The part of the token that no format escapes."""


def exported(perfx, name, *options):
    """Every kind of file, with a bundle's files decoded."""
    for suffix in ("json", "csv", "md", "tex", "html"):
        perfx("export", name, "-o", f"out.{suffix}", *options)
    files = json.loads(Path("out.json").read_text())["files"].values()
    texts = [path.read_text() for path in Path().glob("out.*")]
    return "\n".join([*texts, *(base64.b64decode(content).decode() for content in files)])


@pytest.fixture
def secret_recipe(recipe, tmp_path):
    def write(token=TOKEN, **keys):
        Path("config").write_text(f"token {token}\n")
        tables = (
            f'[env]\nAPI_TOKEN = "{token}"\nDB = "pg://u:pw{CORE}x@db/x"\nKEY_SIZE = 128\nMAX_TOKENS = 100000'
        )
        run = f"""printf '%s\\n' "$API_TOKEN" '{token}' "$DB" "$KEY_SIZE" | cat - config > {tmp_path}/seen"""
        return recipe(
            tables, **{"run": run, "shell": True, "runs": 1, "files": ["demo.toml", "config"], **keys}
        )

    return write


def test_an_imported_recipe_takes_credentials_from_its_new_owner(perfx, secret_recipe, monkeypatch):
    [point] = perfx("run", secret_recipe(), "--json").json["points"]
    text = exported(perfx, "demo")
    assert CORE not in text
    assert '"KEY_SIZE":128,"MAX_TOKENS":100000' in text
    said = perfx("export", "demo", "-o", "out.json").err
    assert "It packs 2 files: config, demo.toml" in said
    assert "It leaves out the values of API_TOKEN, DB." in said

    monkeypatch.setenv("PERFX_STORE", "other.sqlite")
    perfx("import", "out.json")
    assert (
        "from your environment, and sent to the host: API_TOKEN, DB"
        in perfx("rerun", point["uid"], status=2).err
    )
    assert (
        "takes API_TOKEN, DB from your environment" in perfx("rerun", point["uid"], "--trust", status=2).err
    )
    monkeypatch.setenv("API_TOKEN", "other's $made up")
    monkeypatch.setenv("DB", "pg://v:madeup@db/y")
    perfx("rerun", point["uid"])
    own = "other's $made up"
    assert Path("seen").read_text() == f"{own}\n{own}\npg://v:madeup@db/y\n128\ntoken {own}\n"
    assert len(json.loads(Path("out.json").read_text())["experiment"]["versions"]) == 1
    assert "$made up" not in exported(perfx, "demo")


def test_a_rotated_token_is_the_same_version(perfx, secret_recipe, store):
    [point] = perfx("run", secret_recipe(), "--json").json["points"]
    secret_recipe("rotated-Kp42")
    perfx("rerun", point["uid"])
    assert Path("seen").read_text().startswith("rotated-Kp42\nrotated-Kp42\n")
    perfx("run", "demo.toml")
    assert len(store.experiment("demo").versions) == 1
    text = exported(perfx, "demo")
    assert CORE not in text
    assert "Kp42" not in text


def test_a_token_that_a_shell_put_into_a_command_stays_out_of_later_exports(perfx, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", TOKEN)
    files = [word for kind in ("json", "csv", "markdown") for word in (f"--export-{kind}", f"out.h{kind}")]
    perfx("bench", "-r", 2, "-e", "b", f"true '{TOKEN}'", f"true http://u:{CORE}@host/", *files)
    monkeypatch.delenv("MY_TOKEN")
    perfx("plot", "b", "variance", "-o", "out.svg")
    text = exported(perfx, "b", "--where", f"command != '{TOKEN}'")
    assert CORE not in text
    assert "true '%secret:MY_TOKEN%'" in Path("out.hjson").read_text()
    assert Path("out.csv").read_text().count("%secret:") == 2


def test_a_token_that_only_the_host_has_is_hidden_in_output(perfx, fleet, runs):
    host = fleet.add("a", HOST_TOKEN=f"madeup{CORE}")
    perfx("bench", "-r", 1, "-e", "b", "--on", host, 'echo "bad $HOST_TOKEN" >&2; exit 1', status=1)
    assert runs("b")[0].details.message.endswith("bad %secret:HOST_TOKEN%")
    assert CORE not in exported(perfx, "b")


def test_consent_does_not_carry_over_to_another_value_of_a_credential(store):
    first, second = (
        Point(
            "a",
            "1" * 16,
            {},
            PackedRecipe(Recipe(name="a", run="$A_TOKEN", shell=True, env={"A_TOKEN": word})),
        )
        for word in ("uptime", "whoami")
    )
    trust_points(store, [first])
    assert (is_trusted(store, first), is_trusted(store, second)) == (True, False)


def test_an_older_version_is_measured_with_the_rotated_token(perfx, recipe, runs):
    def write(token, word):
        Path("valid").write_text(token)
        run = f"grep -x $API_TOKEN {Path.cwd()}/vali? && echo {word}"  # A pattern, so that it is no input.
        return recipe(f"[env]\nAPI_TOKEN = '{token}'", run=run, shell=True, runs=2)

    [point] = perfx("run", write("first-made-up", "a"), "--json").json["points"]
    write("second-made-up", "b")
    perfx("rerun", point["uid"])
    assert [run.status for run in runs()] == ["ok"] * 3


def test_a_token_of_the_environment_is_hidden_in_a_packed_file_later(perfx, recipe, monkeypatch, runs):
    monkeypatch.setenv("MY_TOKEN", TOKEN)
    Path("config").write_text(f"auth {TOKEN}\n")
    perfx("run", recipe(run="cat config", files=["config"], runs=1))
    monkeypatch.delenv("MY_TOKEN")
    assert CORE not in repr(runs()[0].details)
    text = exported(perfx, "demo")
    assert "auth %secret:MY_TOKEN%\n" in text
    assert CORE not in text
    assert "credential_traces" not in text
