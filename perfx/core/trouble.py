"""Errors that can only come from outside perfx, wherever they surface. Any other keeps its traceback."""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

from perfx.core.errors import PerfxError
from perfx.core.text import printable

FOLDER_GONE = "The working folder has been deleted. Change to one that exists."
_OF_THE_SYSTEM = {
    *(errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EIO, errno.ESTALE),
    *(errno.EACCES, errno.ENAMETOOLONG, errno.ELOOP),
}
_CONTEXT_CHARACTERS = 60


@contextmanager
def explaining_trouble() -> Iterator[None]:
    """Turn such an error into a `PerfxError`."""
    try:
        yield
    except (OSError, UnicodeEncodeError, RuntimeError) as error:
        if message := _explanation(error):
            raise PerfxError(message) from error
        raise


def _explanation(error: Exception) -> str:
    if isinstance(error, UnicodeEncodeError):
        before = error.object[: error.start].rpartition("\n")[2][-_CONTEXT_CHARACTERS:]
        text = before + error.object[error.start :].partition("\n")[0][:_CONTEXT_CHARACTERS]
        # Python reads each byte of a name or argument that is not UTF-8 as a lone surrogate.
        if "\udc80" <= error.object[error.start] <= "\udcff":
            return f"{printable(text)} is not UTF-8 text. Rename it, or type it in a UTF-8 terminal."
    if isinstance(error, RuntimeError) and re.match("(?i)could not determine (the )?home", str(error)):
        return "There is no home folder for ~ to stand for. Set HOME, or give the whole path."
    if isinstance(error, FileNotFoundError) and working_folder_is_gone():
        return FOLDER_GONE
    if isinstance(error, OSError) and error.errno in _OF_THE_SYSTEM:
        return f"Cannot use {error.filename or 'a file'}: {error.strerror}."
    return ""


def working_folder_is_gone() -> bool:
    try:
        os.getcwd()
    except FileNotFoundError:
        return True
    return False
