"""Of a large binary only some parts are copied, which must not change what is read from it."""

import struct

import pytest

from tests.support.binaries import elf, macho, universal
from tests.support.inspection import LINUX, inspect_files

MIB = 2**20
PT_DYNAMIC = 2


def with_dynamic_at(library, offset, size):
    """Pads a 64-bit library to the size, and moves its dynamic table."""
    image = bytearray(library.ljust(size, b"\0"))
    (first,), (count,) = struct.unpack_from("<Q", image, 32), struct.unpack_from("<H", image, 56)
    for header in range(first, first + 56 * count, 56):
        kind, _, old, _, _, length = struct.unpack_from("<IIQQQQ", image, header)
        if kind == PT_DYNAMIC:
            image[offset : offset + length] = library[old : old + length]
            image[old : old + length] = bytes(length)
            struct.pack_into("<Q", image, header + 8, offset)
    return image


def with_all_loaded_at(library, offset, image):
    """Moves what the library loads, its names included, but not its dynamic table."""
    (first,), (count,) = struct.unpack_from("<Q", image, 32), struct.unpack_from("<H", image, 56)
    image[offset : offset + len(library)] = library
    for header in range(first, first + 56 * count, 56):
        kind, _, old = struct.unpack_from("<IIQ", image, header)
        if kind != PT_DYNAMIC:
            struct.pack_into("<Q", image, header + 8, old + offset)
    return image


@pytest.mark.parametrize(
    ("dynamic", "names"),
    [(12 * MIB - 24, 0), (9 * MIB, 14 * MIB), (14 * MIB, 9 * MIB), (23 * MIB, 22 * MIB)],
    ids=["across two chunks", "names later", "names already passed", "at the end"],
)
def test_tables_are_found_anywhere_in_a_large_library(dynamic, names):
    library = elf(needs=["libgomp.so.1"], glibc=["2.27"])
    image = with_dynamic_at(library, dynamic, 24 * MIB)
    if names:
        image = with_all_loaded_at(library, names, image)
    build = inspect_files({"demo/a.so": bytes(image)}, LINUX)
    assert (build["needs"], build["glibc"], build["warnings"]) == (["libgomp.so.1"], "2.27", [])


def test_the_second_slice_of_a_large_universal_library_is_read():
    slices = [
        macho(needs={f"@rpath/lib{arch}.dylib": "1"}, macos="11.0", arch=arch, data=bytes(10 * MIB))
        for arch in ("x86_64", "arm64")
    ]
    build = inspect_files({"demo/a.so": universal(*slices)}, "macosx_11_0_universal2")
    assert (build["needs"], build["warnings"]) == (["libarm64.dylib", "libx86_64.dylib"], [])
