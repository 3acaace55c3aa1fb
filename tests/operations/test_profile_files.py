"""Folded stacks in and out, speedscope's JSON and SVG."""

import gzip
import json
import random
from xml.etree import ElementTree

import pytest

from perfx.core.errors import PerfxError
from perfx.core.profile import DEEPEST_STACK, Profile, Sampling
from perfx.operations.profile_answer import ProfileAnswer, Side
from perfx.operations.profile_files import export_profile, read_profile, seconds_per_count
from perfx.readers import folded
from perfx.render.flame import stack_files

NAMES = ["main", "a b", "operator<<(int, char)", "π 速度", "[bold]x[/]", "f (m.py:12)", "#x", "12", 'q"&']


@pytest.fixture
def read(tmp_path):
    def stacks(content, unit=""):
        path = tmp_path / "in.folded"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return dict(read_profile(path, unit).stacks())

    return stacks


def exported(path, *sides, unit="s"):
    profiles = [Profile.of([stacks], Sampling(unit=unit)) for stacks in sides]
    export_profile(ProfileAnswer([Side(f"side {n}", one) for n, one in enumerate(profiles)]), path)
    return path.read_text(encoding="utf-8")


def random_stacks(seed):
    rng = random.Random(seed)
    return {
        tuple(rng.choices(NAMES, k=rng.randint(1, 8))): rng.randint(1, 10**6) / rng.choice([1, 8])
        for _ in range(rng.randint(1, 60))
    }


@pytest.mark.parametrize(
    "content",
    [
        "main;a b 3\nmain 2\n",
        "\ufeffmain;a b 3\r\nmain 2",
        "main;a b 3\rmain 2\r",
        "# interval: 100\n\n  main;a b\t1  \nmain; 2.0\nmain; a b  2e0\nidle 0\n",
        gzip.compress(b"main;a b 3\nmain 2\n", mtime=0),
    ],
)
def test_a_file_as_people_save_it(read, content):
    assert read(content) == {("main", "a b"): 3, ("main",): 2}


def test_samples_without_a_stack_still_count(read):
    assert read(" 4\nmain;;f 1\n") == {("[unknown]",): 4, ("main", "[unknown]", "f"): 1}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a 1\na;b\n", "line 2: it ends in 'a;b'"),
        ("a 1\n\na;b -3\n", "line 3: it ends in '-3'"),
        ("a 1,234\n", "line 1: it ends in '1,234'"),
        ("a nan\n", "line 1: it ends in 'nan'"),
        ("a 1\nb 1e999\n", "line 2: the count 1e999 is beyond"),
        (b"a 1\n\xff 2\n", "line 2: this is not UTF-8"),
        ("a;b 1 2\na 0 4\n", "two numbers"),
        ("", "no stack"),
        ("a 0\n", "no stack"),
        ('{"shared": 1}', "this is JSON"),
        (b"PERFILE2\xff", "perf's own file"),
        pytest.param("a 1\n" + "f;" * DEEPEST_STACK + "f 1\n", "line 2: the stack is 4,097 calls", id="deep"),
    ],
)
def test_a_malformed_file_is_refused_with_its_line(read, content, message):
    with pytest.raises(PerfxError, match=f"in.folded.*{message}"):
        read(content)


@pytest.mark.parametrize(
    ("limit", "message"),
    [
        ("MOST_BYTES", "may take 2 B"),
        ("MOST_LINES", "line 3: the limit"),
        ("MOST_FRAMES", "line 2: the limit"),
    ],
)
def test_a_file_past_a_limit_is_refused(read, monkeypatch, limit, message):
    monkeypatch.setattr(folded, limit, 2)
    with pytest.raises(PerfxError, match=message):
        read("a;b 1\nc 1\nd 1\n")


@pytest.mark.parametrize(
    ("unit", "seconds"), [("10ms", 0.01), ("ns", 1e-9), ("100 Hz", 0.01), ("4kHz", 25e-5)]
)
def test_the_time_of_a_count(unit, seconds):
    assert seconds_per_count(unit) == pytest.approx(seconds)


@pytest.mark.parametrize("unit", ["99", "0Hz", "-1ms", "MB", "soon", " "])
def test_a_unit_that_is_no_time_is_refused(unit):
    with pytest.raises(PerfxError, match="Cannot read the unit"):
        seconds_per_count(unit)


@pytest.mark.parametrize("seed", range(25))
def test_stacks_survive_both_formats(tmp_path, read, seed):
    stacks, other = random_stacks(seed), random_stacks(seed + 100)
    assert read(exported(tmp_path / "a.folded", stacks, unit="samples")) == stacks
    assert read(exported(tmp_path / "a.folded", stacks), "ns") == pytest.approx(stacks)
    file = json.loads(exported(tmp_path / "a.json", stacks, other))
    names = [frame["name"] for frame in file["shared"]["frames"]]
    for profile, expected in zip(file["profiles"], (stacks, other), strict=True):
        pairs = zip(profile["samples"], profile["weights"], strict=True)
        assert {tuple(names[n] for n in stack): weight for stack, weight in pairs} == expected
        assert (profile["type"], profile["unit"]) == ("sampled", "seconds")
        assert profile["endValue"] - profile["startValue"] == pytest.approx(sum(expected.values()))


@pytest.mark.parametrize("seed", range(25))
def test_any_damage_gives_stacks_or_a_clear_error(read, seed):
    rng, content = random.Random(seed), bytearray(b"main;parse;read 12\nmain;sort 7\nmain 1\n")
    for _ in range(3):
        content[rng.randrange(len(content))] = rng.choice(b"; \n\r\t\0\x1c#-.e9\xff")
    try:
        weights = list(read(bytes(content)).values())
    except PerfxError as error:
        assert "in.folded" in str(error)
    else:
        assert weights and min(weights) > 0


def test_a_comparison_has_both_counts(tmp_path):
    text = exported(tmp_path / "a.txt", {("m", "old"): 1, ("m",): 2}, {("m", "new"): 0.5, ("m",): 2})
    assert text == "m 2000000000 2000000000\nm;new 0 500000000\nm;old 1000000000 0\n"


def test_a_name_cannot_add_a_line_a_frame_or_a_comment(tmp_path, read):
    text = exported(tmp_path / "a.folded", {("# x", "[u8; 4]", "a 1\nb\x1b"): 3}, unit="samples")
    assert read(text) == {("#x", "[u8: 4]", r"a 1\nb\x1b"): 3}


def test_a_name_stays_text_in_svg(tmp_path):
    name = '</title><script>alert("x")</script>&\x1b\uffff'
    picture = ElementTree.fromstring(exported(tmp_path / "a.svg", {("main", name): 1}))
    assert {element.tag.partition("}")[2] for element in picture.iter()} == {
        "svg",
        "rect",
        "text",
        "g",
        "title",
    }
    assert r'</title><script>alert("x")</script>&\x1b' in [element.text for element in picture.iter()]


def test_a_refused_export_writes_nothing(tmp_path, monkeypatch):
    with pytest.raises(PerfxError, match=r"End its name in \.svg"):
        exported(tmp_path / "a.png", {("main",): 1})
    monkeypatch.setattr(stack_files, "MOST_FRAMES", 2)
    with pytest.raises(PerfxError, match="3 calls"):
        exported(tmp_path / "a.json", {("a", "b"): 1, ("a",): 1})
    assert not list(tmp_path.glob("a.*"))
