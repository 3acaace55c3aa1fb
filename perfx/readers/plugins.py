"""Readers that other packages register under the entry point `perfx.readers`."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points

from perfx.core.errors import PerfxError
from perfx.readers.source import Imported, Options, Source


class Plugin:
    """A module or object with `recognises(source)` and `read(source, options)`, loaded when first used."""

    def __init__(self, entry: EntryPoint) -> None:
        self.name, self._entry = entry.name.lower(), entry

    def recognises(self, source: Source) -> bool:
        try:
            return bool(self._entry.load().recognises(source))
        except (Exception, SystemExit) as error:
            raise PerfxError(f"The {self._broken(error)}") from error

    def read(self, source: Source, options: Options) -> Imported:
        try:
            imported = self._entry.load().read(source, options)
            if not isinstance(imported, Imported):
                raise TypeError(f"read gave {type(imported).__name__}, not Imported")
        except PerfxError:
            raise
        except (Exception, SystemExit) as error:
            raise source.error(f"the {self._broken(error)}") from error
        return imported

    def _broken(self, error: BaseException) -> str:
        package = self._entry.dist.name if self._entry.dist else self._entry.module
        return (
            f"reader {self.name} of the package {package} failed ({type(error).__name__}: {error}). "
            "Update or uninstall that package."
        )


@cache
def installed() -> tuple[Plugin, ...]:
    return tuple(sorted(map(Plugin, entry_points(group="perfx.readers")), key=lambda plugin: plugin.name))
