from contextlib import nullcontext
from pathlib import Path

import pytest

RECIPE = 'name = "v"\nrun = "echo took 1"\nruns = 6\n[metrics.time]\npattern = "took (.+)"\n'


@pytest.fixture
def measured(perfx, tmp_path, monkeypatch):
    monkeypatch.delenv("VISUAL", raising=False)
    (tmp_path / "v.toml").write_text(RECIPE)
    perfx("run", tmp_path / "v.toml")


async def test_an_empty_store_gets_its_first_experiment_from_the_form(explore):
    async with explore(size=(80, 24)) as user:
        await user.type("Necho {n}")
        await user.until("Not saved")
        await user.type("", then="tab tab")
        await user.type("n=1..3", then="")
        await user.until("3 points")
        assert "echo 3" in user.screen
        await user.press("enter")
        await user.until(lambda: user.app.workspace and not user.app.jobs.unfinished, patience=90)
        assert (sorted(user.column("n")), user.column("status")) == ([1, 2, 3], ["ok"] * 3)
    assert [path.name for path in Path().glob("*.toml")] == ["echo.toml"]


async def test_the_form_can_save_without_running(explore):
    async with explore() as user:
        await user.type("Ntrue", then="ctrl+s")
        await user.until(lambda: "perfx run true.toml" in user.messages)
        assert not user.app.jobs.entries


async def test_the_recipe_is_edited_and_r_gives_the_verdict(measured, explore, monkeypatch):
    monkeypatch.setenv("EDITOR", "sed -i 's/took 1/took 0.5/'")
    async with explore() as user:
        user.app.suspend = nullcontext
        await user.press("A")
        assert "v.toml has changed" in user.messages
        await user.press("r")
        await user.until("FASTER   -50.0%")


@pytest.mark.parametrize(
    ("editor", "message"),
    [
        ("", "No editor is set"),
        ("no-such-editor", "no such program"),
        ("false", "ended with status 1"),
        ("true", "is unchanged"),
        ("sed -i s/^runs/rnus/", "no key called rnus"),
    ],
)
async def test_what_goes_wrong_with_the_editor_is_said(measured, explore, monkeypatch, editor, message):
    monkeypatch.setenv("EDITOR", editor)
    async with explore() as user:
        user.app.suspend = nullcontext
        await user.press("A")
        assert message in user.messages


async def test_a_recipe_whose_file_is_gone_is_named(measured, explore):
    Path("v.toml").unlink()
    async with explore() as user:
        await user.press("A")
        assert "v.toml is gone" in user.messages
