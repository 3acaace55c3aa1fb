"""The type of an option that takes a count."""

from typing import Any

import click


class WholeNumber(click.types.IntParamType):
    """A whole number within limits. Unlike click's `IntRange`, it names them only when they are broken."""

    name = "n"

    def __init__(self, least: int, most: int | None = None) -> None:
        self._least, self._most = least, most

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        number: int = click.INT.convert(value, param, ctx)
        if number < self._least:
            self.fail(f"{number} is too small: the least is {self._least}.", param, ctx)
        if self._most is not None and number > self._most:
            self.fail(f"{number} is too large: the most is {self._most:,}.", param, ctx)
        return number
