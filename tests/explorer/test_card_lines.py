import random

from perfx.explorer.widgets.card_lines import CardLines
from perfx.operations.rerun_result import PointResult, RerunResult
from perfx.stats.comparison import compare_runs
from tests.builders import run


def judged(label, before, after):
    comparison = compare_runs(run(before), run(after))
    return PointResult(label, before, after, comparison.verdict, comparison)


async def test_a_card_keeps_within_any_size_whatever_the_samples(explore):
    chance = random.Random(3)

    def samples():
        spread, count = chance.choice([0, 0.01, 2]), chance.choice([1, 2, 7, 300])
        return [chance.lognormvariate(-3, spread) for _ in range(count)]

    async with explore() as user:
        for _ in range(60):
            layout = CardLines(chance.randint(20, 200), chance.randint(3, 40), user.app.colours)
            points = [judged(f"n={n}", samples(), samples()) for n in range(chance.choice([1, 1, 2, 12]))]
            points[0] = chance.choice([points[0], PointResult("x", samples(), [], "failed")])
            messages = ["! 1a2b3c4d: " + "busy " * 30] * chance.randint(0, 5)
            lines = layout.ended(RerunResult(points, files=["a.c"]), messages)
            assert len(lines) <= layout.height
            assert any("changed" in line.plain for line in lines)
            assert len(layout.measuring(points, lines[0])) <= layout.height


async def test_an_outlier_is_counted_at_the_edge_and_a_short_forest_keeps_what_matters(explore):
    steady = [1.0, 1.01, 1.02, 0.99, 0.98] * 3
    async with explore() as user:
        layout = CardLines(80, 9, user.app.colours)
        lines = layout.ended(RerunResult([judged("a", steady, [*steady, 50.0])]), [])
        assert any(line.plain.startswith(" now") and line.plain.endswith(" 1›") for line in lines)
        points = [judged(f"n={n}", steady, steady) for n in range(20)]
        points += [judged("slow", steady, [2 * t for t in steady]), PointResult("broken", [], [], "timeout")]
        text = "\n".join(line.plain for line in layout.ended(RerunResult(points), []))
        assert all(word in text for word in ("slow ", "broken", "7 of 22"))
