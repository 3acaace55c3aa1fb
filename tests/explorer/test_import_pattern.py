"""Reading a log by a pattern, from the explorer."""

from pathlib import Path


async def test_a_file_that_is_refused_can_be_read_by_a_pattern(explore):
    Path("r.log").write_text("test a ... bench: 5 ns/iter (+/- 1)\ntest b ... bench: 7 ns/it")
    async with explore() as user:
        await user.type("ir.log")
        await user.until("cut short")
        await user.type("(?P<nothing>zzz)")
        await user.until("nothing in it matches")
        await user.press("ctrl+u")
        await user.type("test (?P<name>.) .*: (?P<time>. ns)")
        await user.until("first values")
        await user.press("enter")
        await user.until("2 points")
        assert user.column("time") == [5e-9, 7e-9]


async def test_p_in_the_preview_reads_by_a_pattern(explore):
    Path("r.csv").write_text("size,time (ms)\n1,5\n2,9\n")
    async with explore() as user:
        await user.type("ir.csv")
        await user.until("first values")
        await user.type("p^(?P<size>2),(?P<time>.)")
        await user.until("pattern · 1 run")
