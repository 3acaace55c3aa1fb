import math
from pathlib import Path

import pytest

from perfx import sample_data
from perfx.analyses.search.space import recipe_space
from perfx.core.recipe_file import load_recipe
from tests.servers import need, program

RECIPE = Path(sample_data.__file__).parent / "recipes" / "sgemm-opencl"


@pytest.fixture
def opencl():
    program("cc")
    vendors = list(Path("/etc/OpenCL/vendors").glob("*.icd"))
    need(vendors and Path("/usr/include/CL/cl.h").exists(), "pocl-opencl-icd and ocl-icd-opencl-dev")


def points():
    recipe = load_recipe(RECIPE).recipe
    space = recipe_space(recipe, 0)
    assert math.prod(map(len, space.levels)) == 1_327_104
    columns = [
        [levels[code] for code in codes]
        for levels, codes in zip(space.levels, space.pool.T.tolist(), strict=True)
    ]
    return set(zip(*columns, strict=True))


def test_the_constraints_leave_the_data_sets_points(corpus):
    import pandas as pd

    measured = pd.read_csv(corpus / "sgemm" / "sgemm_product.csv.xz", usecols=range(14))
    assert list(measured) == list(load_recipe(RECIPE).recipe.parameters)
    assert points() == set(measured.itertuples(index=False, name=None))


def test_the_constraints_leave_241_600_points():
    assert len(points()) == 241_600


def test_imported_points_rerun_verified_and_labelled(perfx, opencl, runs):
    names = ",".join(load_recipe(RECIPE).recipe.parameters)
    rows = ["64,32,16,8,16,16,8,2,4,2,1,0,1,1,13.5", "16,32,32,16,8,8,8,8,1,4,0,1,0,0,90"]
    Path("data.csv").write_text("\n".join([f"{names},time (ms)", *rows]))
    perfx("import", "data.csv")
    perfx("attach", "data", RECIPE)
    uids = [row["uid"] for row in perfx("table", "data", "--format", "json").json]
    rerun = perfx("rerun", *uids, "--runs", 1, "--trust", "--json").json["points"]
    assert [(row["status"], row["stand_in"]) for row in rerun] == [("ok", "sgemm-opencl")] * 2


def test_a_wrong_product_is_caught(perfx, opencl):
    for path in RECIPE.iterdir():
        Path(path.name).write_text(path.read_text().replace("] += from_a", "] -= from_a"))
    found = perfx("tune", "recipe.toml", "--set", "size=128", "--budget", 1, status=1)
    assert "wrong-output" in found.err and "should be" in found.err
