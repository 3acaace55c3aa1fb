"""`openml:ID`: the only import that uses the network."""

import os
import re
from dataclasses import replace
from hashlib import md5
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.request import (
    HTTPDefaultErrorHandler,
    HTTPErrorProcessor,
    HTTPHandler,
    HTTPRedirectHandler,
    HTTPSHandler,
    OpenerDirector,
    ProxyHandler,
    UnknownHandler,
)

import msgspec

from perfx.core.errors import PerfxError
from perfx.readers.source import ROWS, Progress, Source
from perfx.readers.tools.openml.description import described
from perfx.readers.unpack import Unpacker

_SERVER = "https://www.openml.org"
_TIMEOUT_SECONDS = 60
_NO_SUCH_DATA_SET = ("111", "112")


class _Fault(msgspec.Struct):
    code: str | int
    message: str


def download(address: str, progress: Progress) -> Source:
    """Download the description, with the ARFF file that it points to as a member."""
    if not (match := re.fullmatch(r"openml:([0-9]{1,9})", address)):
        raise PerfxError(f"{address} is not an OpenML data set. Give its number, as in openml:43871.")
    server = os.environ.get("PERFX_OPENML_URL", _SERVER).rstrip("/")
    unpacker = Unpacker(progress)
    description = Source(address, _fetch(address, f"{server}/api/v1/json/data/{match[1]}", unpacker))
    about = described(description)
    rows = Source(f"{address} (ARFF)", _fetch(address, about.url.replace(" ", "%20"), unpacker))
    if about.md5_checksum and md5(rows.data, usedforsecurity=False).hexdigest() != about.md5_checksum:
        raise rows.error("the download does not have the checksum that OpenML states. Try again.")
    return replace(description, members={ROWS: lambda: rows})


def _fetch(address: str, url: str, unpacker: Unpacker) -> bytes:
    # The default opener would also read the file: and ftp: addresses that a server might name.
    opener = OpenerDirector()
    web = (ProxyHandler, HTTPHandler, HTTPSHandler, HTTPRedirectHandler, UnknownHandler)
    for handler in (*web, HTTPErrorProcessor, HTTPDefaultErrorHandler):
        opener.add_handler(handler())
    try:
        with opener.open(url, timeout=_TIMEOUT_SECONDS) as response:
            total = response.length or 0
            data = unpacker.drain(address, response, total)
    except HTTPError as error:
        with error:
            reason = _refusal(error) or f"{url} answers {error}"
        raise PerfxError(f"Cannot download {address}: {reason}.") from error
    except (OSError, ValueError, HTTPException) as error:
        raise PerfxError(
            f"Cannot download {address} from {url}: {getattr(error, 'reason', error)}."
        ) from error
    if len(data) < total:
        raise PerfxError(
            f"The download of {address} ended after {len(data):,} of {total:,} bytes. Try again."
        )
    return data


def _refusal(error: HTTPError) -> str:
    """OpenML answers 412 to all that goes wrong, even to an overload, and says which in the body."""
    if error.code != 412:
        return ""
    try:
        fault = msgspec.json.decode(error.read(2**16), type=dict[str, _Fault])["error"]
    except (OSError, HTTPException, KeyError, msgspec.DecodeError):
        return ""
    if str(fault.code) in _NO_SUCH_DATA_SET:
        return "there is no such public data set"
    return f"OpenML says: {fault.message.strip('. ')}"
