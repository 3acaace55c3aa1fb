from perfx.storage.adding import add_dataset
from tests.builders import dataset, run

TIMES = [1, 1.01, 1.02, 0.99, 0.98, 1.03]


async def test_hosts_and_experiments_can_be_compared(explore, store):
    doubled = [2 * time for time in TIMES]
    add_dataset(store, dataset([run(TIMES, x=1), run(doubled, host="b", started=1, x=1)]))
    add_dataset(store, dataset([run(doubled, x=1)], "old"))
    async with explore("demo") as user:
        await user.press("C enter")
        await user.until("+100.0%")
        await user.press("escape")
        await user.type("Cold")
        await user.until("-50.0%")


async def test_a_parameter_s_values_can_be_compared(explore, store):
    add_dataset(store, dataset([run(TIMES, cc="gcc"), run([3 * time for time in TIMES], cc="icc")]))
    async with explore("demo") as user:
        await user.press("C enter")
        await user.until("+200.0%")


async def test_a_comparison_can_be_remeasured(explore, perfx):
    for name, command in (("old", "true"), ("new", "sleep 0.05")):
        perfx("bench", command, "-r", 1, "-e", name)
    async with explore("new") as user:
        await user.press("C enter")
        await user.until("not interleaved")
        await user.press("r")
        await user.until("paired by round")
