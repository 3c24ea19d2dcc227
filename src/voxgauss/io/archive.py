"""The one serialisation: an uncompressed `.npz` of numeric arrays and a JSON header.

`numpy.load` opens these files. Two additions let us read them faster and more strictly: every
array starts on a 64-byte boundary, so it is viewed in place, and the zip comment is a checksum of
all the bytes before it, so damage anywhere is found.
"""

import functools
import io
import json
import math
import re
import struct
import zlib
from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from voxgauss.errors import VoxgaussError
from voxgauss.io.files import FilePath, read_model_file, require_model_size, write_atomically

FORMAT_VERSION = 1

Header: TypeAlias = dict[str, Any]
Arrays: TypeAlias = dict[str, NDArray[Any]]

_HEADER_MEMBER = "__header__"
_ALIGNMENT = 64
_SEAL_BYTES = 8
_ZIP_MAGIC = b"PK\x03\x04"
_ZIP_ENTRY = struct.Struct("<26xHH")  # the lengths of a member's name and extra field
_ZIP_PADDING = struct.Struct("<HH")  # an extra field's tag and length
_PADDING_TAG = 0xD935
_NPY_START = struct.Struct("<8xH")  # the length of the description that follows
_NPY_DESCRIPTION = re.compile(
    rb"\{'descr': '(\|[biu]1|<[iuf][248])', 'fortran_order': False, 'shape': \(([\d, ]*)\), \} *\n"
)


def pack(kind: str, header: Header, arrays: Mapping[str, NDArray[Any]]) -> bytes:
    """Serialise `header` and `arrays`. The same content always gives the same bytes."""
    import zipfile

    envelope = json.dumps(
        {"format_version": FORMAT_VERSION, "kind": kind, "header": header}, default=_plain
    )
    members = {_HEADER_MEMBER: np.frombuffer(envelope.encode(), np.uint8), **arrays}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.comment = bytes(_SEAL_BYTES)
        for name, array in members.items():
            entry = zipfile.ZipInfo(f"{name}.npy")
            entry.extra = _padding(buffer.tell() + _ZIP_ENTRY.size + len(entry.filename.encode()))
            with archive.open(entry, "w") as member:
                np.lib.format.write_array(member, _stored(array), (1, 0), allow_pickle=False)
    require_model_size(buffer.tell(), f"the {kind}")
    body = buffer.getvalue()[:-_SEAL_BYTES]
    return body + _seal(body)


def unpack(data: bytes, kind: str, source: str) -> tuple[Header, Arrays]:
    """Undo `pack`. The arrays are read-only views of `data`; errors name `source`."""
    if not data.startswith(_ZIP_MAGIC):
        raise VoxgaussError(f"{source}: not a voxgauss {kind} file")
    damaged = VoxgaussError(f"{source}: damaged, cut short, or not written by voxgauss")
    try:
        arrays = dict(_members(data, source))
        envelope = json.loads(arrays.pop(_HEADER_MEMBER).tobytes())
        _require_readable(envelope["format_version"], source)
        found, header = envelope["kind"], dict(envelope["header"])
    except VoxgaussError:
        raise
    except (struct.error, ValueError, TypeError, KeyError, OverflowError, RecursionError) as error:
        raise damaged from error
    if _seal(memoryview(data)[:-_SEAL_BYTES]) != data[-_SEAL_BYTES:]:
        raise damaged
    if found != kind:
        raise VoxgaussError(f"{source}: holds a {found}, not a {kind}")
    return header, arrays


def save(path: FilePath, kind: str, header: Header, arrays: Mapping[str, NDArray[Any]]) -> None:
    """Write `pack(kind, header, arrays)` to `path`, atomically."""
    write_atomically(path, pack(kind, header, arrays))


def load(path: FilePath, kind: str) -> tuple[Header, Arrays]:
    """Read what `save` wrote."""
    return unpack(read_model_file(path), kind, str(path))


def fingerprint(header: Header, arrays: Mapping[str, NDArray[Any]]) -> str:
    """Return 16 hex digits that identify this content, before and after it is saved."""
    import hashlib

    stored = {name: _stored(arrays[name]) for name in sorted(arrays)}
    layout = [(name, array.dtype.str, array.shape) for name, array in stored.items()]
    digest = hashlib.sha256(json.dumps([header, layout], sort_keys=True, default=_plain).encode())
    for array in stored.values():
        digest.update(array.data)
    return digest.hexdigest()[:16]


def _plain(value: np.generic | NDArray[Any]) -> object:
    return value.tolist()


def _stored(values: NDArray[Any]) -> NDArray[Any]:
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        raise VoxgaussError(f"only arrays of real numbers can be saved, not {array.dtype}")
    return np.asarray(array, array.dtype.newbyteorder("<"), order="C")


def _padding(position: int) -> bytes:
    """Return a zip extra field that, written at `position`, ends on a boundary."""
    length = -(position + _ZIP_PADDING.size) % _ALIGNMENT
    return _ZIP_PADDING.pack(_PADDING_TAG, length) + bytes(length)


def _seal(body: bytes | memoryview) -> bytes:
    return b"%08x" % zlib.crc32(body)


def _require_readable(version: int, source: str) -> None:
    if version > FORMAT_VERSION:
        raise VoxgaussError(
            f"{source}: has format version {version}, and this voxgauss reads up to "
            f"{FORMAT_VERSION}; upgrade voxgauss"
        )


def _members(data: bytes, source: str) -> Iterator[tuple[str, NDArray[Any]]]:
    """Walk the zip's members. A claimed size allocates nothing: it fits in `data` or fails."""
    at = 0
    while data.startswith(_ZIP_MAGIC, at):
        name_length, extra_length = _ZIP_ENTRY.unpack_from(data, at)
        at += _ZIP_ENTRY.size
        name = data[at : at + name_length].decode().removesuffix(".npy")
        at += name_length + extra_length
        start = at + _NPY_START.size + _NPY_START.unpack_from(data, at)[0]
        description = data[at + _NPY_START.size : start]
        if b"'|O'" in description:
            raise VoxgaussError(f"{source}: holds a pickle, which voxgauss never loads")
        dtype, shape = _layout(description)
        array = np.frombuffer(data, dtype, math.prod(shape), start).reshape(shape)
        at = start + array.nbytes
        yield name, array


@functools.lru_cache(256)
def _layout(description: bytes) -> tuple[np.dtype[Any], tuple[int, ...]]:
    match = _NPY_DESCRIPTION.fullmatch(description)
    if not match:
        raise ValueError("not the description of a numeric array")
    return np.dtype(match[1].decode()), tuple(map(int, re.findall(rb"\d+", match[2])))
