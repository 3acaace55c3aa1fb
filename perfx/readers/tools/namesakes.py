"""Different benchmarks that a file gives one name."""

from collections import Counter
from collections.abc import Sequence

from perfx.core.dimension import free_name
from perfx.readers.results import Result

NAMESAKES = "Some results share a name. They are separate points, by `occurrence`."


def number_namesakes(results: Sequence[Result]) -> list[str]:
    """Give results with equal parameters the parameter `occurrence`. Returns what the user must know."""
    keys = [repr(result.run.parameters) for result in results]
    totals, seen = Counter(keys), Counter[str]()
    name = free_name("occurrence", {name for result in results for name in result.run.parameters})
    for key, result in zip(keys, results, strict=True):
        if totals[key] > 1:
            seen[key] += 1
            result.run.parameters[name] = seen[key]
    return [NAMESAKES] if seen else []
