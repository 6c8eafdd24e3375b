"""Typed JSON from files, including arrays too large to hold."""

import codecs
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import IO, Any, TypeVar

import msgspec

from stsg.errors import InputError

T = TypeVar("T")

CHUNK_BYTES = 1 << 18  # Stays in the processor's cache.
MAX_ROW_BYTES = 1 << 24
# For a file that is held whole. 500 boxes for each sample of the validation split are about 1.3 GB.
MAX_FILE_BYTES = 4 << 30
_MAX_CUTS_TRIED = 200

# Python's json module writes these, though JSON has no such values.
_NOT_FINITE = re.compile(rb"(?:NaN|Infinity|-Infinity)(?=\s*[,\]}])")
_NEXT_ROW = re.compile(rb"\s*,\s*(?=\{)")


def as_utf8(file: IO[bytes]) -> IO[bytes]:
    """The file from its start, without a byte order mark."""
    file.seek(0)
    encoding = json.detect_encoding(file.read(4))
    file.seek(0)
    return file if encoding == "utf-8" else codecs.EncodedFile(file, "utf-8", encoding)


def whole_file(path: Path) -> bytes:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_FILE_BYTES >> 30} GB. Split it, and import each part.")
    with path.open("rb") as file:
        return as_utf8(file).read()


@cache
def _decoder(shape: Any) -> msgspec.json.Decoder:
    return msgspec.json.Decoder(shape, strict=False)


def decode(data: Any, shape: Any) -> Any:
    """NaN and Infinity are read as null."""
    try:
        return _decoder(shape).decode(data)
    except msgspec.ValidationError:
        raise
    except msgspec.DecodeError:
        data, replaced = _NOT_FINITE.subn(b"null", data)
        if not replaced:
            raise
        return _decoder(shape).decode(data)


@contextmanager
def reporting_bad_json(label: str, expected: str) -> Iterator[None]:
    try:
        yield
    except msgspec.ValidationError as error:
        raise InputError(f"{label} is not {expected}: {error}. Correct it, or download it again.") from error
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"{label} is truncated or is not JSON ({error}). Download or export it again.") from error


def read_rows(file: IO[bytes], row_type: type[T], label: str) -> Iterator[list[T]]:
    """The objects of a top-level array, a batch at a time."""
    shape: Any = list[row_type]  # type: ignore[valid-type]
    file, pending, rows_before = as_utf8(file), bytearray(), 0
    with reporting_bad_json(label, "a nuScenes table"):
        try:
            while chunk := file.read(max(CHUNK_BYTES, len(pending))):
                pending += chunk
                rows = _take_whole_rows(pending, shape)
                if len(pending) > MAX_ROW_BYTES:
                    raise msgspec.DecodeError(f"no row ends within {MAX_ROW_BYTES >> 20} MB of row {rows_before}")
                rows_before += len(rows)
                yield rows
            yield decode(pending, shape)
        except msgspec.DecodeError as error:
            # The decoder counts from the start of the batch.
            message = re.sub(r"\$\[(\d+)\]", lambda found: f"$[{int(found[1]) + rows_before}]", str(error))
            raise type(error)(re.sub(r"\(byte \d+\)", f"after row {rows_before}", message)) from error


def _take_whole_rows(pending: bytearray, shape: Any) -> list[Any]:
    """Decode and remove the complete rows. A cut inside a string or a nested object cannot parse, so it is safe."""
    end, tried = len(pending), 0
    while (end := pending.rfind(b"}", 0, end)) >= 0:
        if gap := _NEXT_ROW.match(pending, end + 1):
            batch, rest_start = pending[: end + 1], gap.end()
            batch += b"]"
            try:
                rows = decode(batch, shape)
            except msgspec.DecodeError as error:
                tried += 1
                if isinstance(error, msgspec.ValidationError) or tried == _MAX_CUTS_TRIED:
                    raise
            else:
                pending[:] = b"[" + pending[rest_start:]
                return rows
    return []
