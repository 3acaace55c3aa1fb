import random
import string
import subprocess

import pytest

from perfx.core.credential_use import filled_words
from perfx.core.credentials import Credentials, is_credential
from perfx.core.recipe import File, PackedRecipe, Recipe

MADE_UP = "madeUp0123456789xyz"


@pytest.mark.parametrize(
    "variable",
    [
        *(
            f"{name}={MADE_UP}"
            for name in ("HF_TOKEN", "OPENAI_KEY", "AWS_SECRET_ACCESS_KEY", "apiKey", "GH_PAT")
        ),
        *(
            "PGPASSWORD=abc",
            "DB_PASS=1234",
            "MYSQL_PWD=root",
            "SECRET_KEY_BASE=madeup",
            "npm_config__authToken=abc",
        ),
        *(
            "DATABASE_URL=postgres://u:madeup@db/x",
            "https_proxy=http://:p@ss@proxy:80",
            "C=Server=x;Password=y",
        ),
    ],
)
def test_credentials_are_told_by_name_or_by_a_password_in_a_url(variable):
    assert is_credential(*variable.split("=", 1))


@pytest.mark.parametrize(
    "variable",
    [
        *(
            "TOKENIZERS_PARALLELISM=false",
            "KEY_SIZE=128",
            "MAX_TOKENS=4096",
            "MAX_TOKENS=1000000",
            "SORT_KEY=name",
        ),
        *(
            "HF_HUB_DISABLE_IMPLICIT_TOKEN=1",
            "EOS_TOKEN=</s>",
            "PWD=/home/Ann1/Projects",
            "BYPASS=cache",
            "AUTH=basic",
        ),
        *("TOKEN_FILE=secrets.txt", "GOOGLE_APPLICATION_CREDENTIALS=/home/Ann/k.json", "API_TOKEN={token}"),
        *(
            "URL=https://example.invalid:8080/a@b",
            "REPO=ssh://git@example.invalid/x",
            "API_TOKEN=",
            "OMP_NUM_THREADS=8",
        ),
    ],
)
def test_ordinary_variables_are_not_credentials(variable):
    assert not is_credential(*variable.split("=", 1))


def test_unknown_passwords_are_hidden_in_urls_and_assignments():
    hidden = Credentials().hide("A_TOKEN='x y' KEY_SIZE=128 get http://u:pw@host/ http://u:$PW@host/")
    assert (
        hidden
        == "A_TOKEN='%secret:A_TOKEN%' KEY_SIZE=128 get http://u:%secret:URL_PASSWORD%@host/ http://u:$PW@host/"
    )
    assert Credentials().hide(hidden) == hidden


def test_output_loses_short_values_and_what_a_cut_left_of_long_ones():
    credentials = Credentials([("A_TOKEN", MADE_UP), ("DB_PASSWORD", "root")])
    hidden = credentials.hide_in_output(f"{MADE_UP[5:]}\nroot roots '{MADE_UP[:10]}'")
    assert hidden == "%secret:A_TOKEN%\n%secret:DB_PASSWORD% roots '%secret:A_TOKEN%'"
    assert credentials.hide("psql -U root") == "psql -U root"


def test_a_value_reaches_a_shell_as_it_is_whatever_quotes_surround_its_mark(monkeypatch):
    shuffler = random.Random(1)
    line = """printf '%s|' %secret:A% 'a%secret:A%' "$(printf %s "%secret:A%")" '\\'%secret:A%"""
    for _ in range(30):
        value = "".join(shuffler.choices(string.punctuation + " ab", k=12))
        monkeypatch.setenv("A", value)
        printed = subprocess.run(filled_words(["sh", "-c", line], shell=True), capture_output=True, text=True)
        assert printed.stdout == f"{value}|a{value}|{value}|\\{value}|"


def test_a_digest_covers_ordinary_variables_and_not_the_values_of_credentials():
    def packed(**env):
        return PackedRecipe(Recipe(name="a", run="true", env=env), {"recipe.toml": File(repr(env).encode())})

    assert packed(KEY_SIZE=128).digest == packed(KEY_SIZE=128).exact_digest != packed(KEY_SIZE=256).digest
    for old, new in [(MADE_UP, MADE_UP[::-1]), ("abc", MADE_UP)]:
        assert packed(A_TOKEN=old).digest == packed(A_TOKEN=new).digest
        assert packed(A_TOKEN=old).exact_digest != packed(A_TOKEN=new).exact_digest


def test_an_ordinary_recipe_has_the_digest_that_format_1_recorded():
    packed = PackedRecipe(Recipe(name="a", run="b", env={"KEY_SIZE": 128}), {"a": File(b"x")})
    assert packed.digest == "d4b8d26c21b6012fb352c14f7a89ed7b899ac9b385f91097d3a8ae880061883d"
