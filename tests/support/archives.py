"""A sound wheel, and ways to damage its archive."""

import struct
import zipfile
from collections.abc import Mapping

from tests.support.binaries import members_of
from tests.support.wheels import Dist, make_wheel, zip_bytes

WHEEL = make_wheel(files={"demo/data.txt": b"some text that repeats. " * 50})
INFO = "demo-1.0.dist-info"


def repacked(changes: Mapping[str, bytes | None], method: int = zipfile.ZIP_DEFLATED) -> Dist:
    """WHEEL with members replaced, or dropped where the new value is None."""
    members = {**members_of(WHEEL), **changes}
    kept = {path: data for path, data in members.items() if data is not None}
    return Dist(WHEEL.filename, zip_bytes(kept, method))


def with_declared_size(wheel: Dist, path: str, size: int) -> Dist:
    data = bytearray(wheel.data)
    struct.pack_into("<I", data, data.index(path.encode()) - 8, size)
    struct.pack_into("<I", data, data.rindex(path.encode()) - 22, size)
    return Dist(wheel.filename, bytes(data))
