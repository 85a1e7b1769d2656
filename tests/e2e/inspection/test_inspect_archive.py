"""Archives, metadata and names: what is accepted, and how the rest is refused."""

import gzip
import io
import os
import struct
import tarfile
import zipfile

import pytest

from tests.support.archives import INFO, WHEEL, repacked, with_declared_size
from tests.support.binaries import members_of
from tests.support.inspection import inspect, refusal
from tests.support.wheels import (
    Dist,
    make_sdist,
    make_wheel,
    metadata_bytes,
    record_line,
    zip_bytes,
)


def tar_of(members):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for path, data in members.items():
            entry = tarfile.TarInfo(path)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return out.getvalue()


@pytest.mark.parametrize("zip64", [False, True])
@pytest.mark.parametrize("streamed", [False, True])
def test_zip64_and_data_descriptors_are_accepted(zip64, streamed):
    class Pipe(io.BytesIO):
        def seek(self, *_):
            raise OSError

    out = Pipe() if streamed else io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, data in members_of(WHEEL).items():
            with archive.open(path, "w", force_zip64=zip64) as member:
                member.write(data)
    assert inspect(Dist(WHEEL.filename, out.getvalue()))["warnings"] == []


def test_vendored_metadata_folders_and_metadata_2_0_are_accepted():
    files = {
        "demo/_vendor/six-1.16.dist-info/METADATA": metadata_bytes("six", "1.16"),
        f"{INFO}/METADATA": b"Metadata-Version: 2.0\r\nName: Demo\r\nVersion: 1.0.0\r\n",
        "demo/empty/": b"",
        'demo/a..b, "é".txt': b"",
    }
    assert inspect(make_wheel(files=files))["project"] == "demo"


@pytest.mark.parametrize(
    "path", ["../x.py", "demo/../../x.py", "/etc/x", "demo\\..\\..\\x.py", "C:/x.py", "demo/a\nb"]
)
def test_unsafe_member_paths_are_refused(path):
    message = refusal(repacked({path: b""}))
    assert f"member path '{path.replace(chr(10), '?')}'" in message


STORED = repacked({}, zipfile.ZIP_STORED)
TWO_NAMES = repacked({"demo/datb.txt": b""})
DAMAGED = {
    "not a zip archive": b"<html>Not Found</html>",
    "is not a zip": b"",
    "cut short": WHEEL.data[:-100],
    "CRC is wrong": STORED.data.replace(b"some text", b"same text", 1),
    "larger than its declared size": with_declared_size(WHEEL, "demo/data.txt", 10).data,
    "smaller than its declared size": with_declared_size(WHEEL, "demo/data.txt", 9000).data,
    "'demo/data.txt' is in the archive twice": TWO_NAMES.data.replace(b"datb", b"data"),
    "headers and its list of members disagree": TWO_NAMES.data.replace(b"datb", b"datc", 1),
    "neither stored nor deflated": repacked({}, zipfile.ZIP_BZIP2).data,
    "no .dist-info/METADATA": zip_bytes({"readme.txt": b""}),
    f"no {INFO}/METADATA": repacked({f"{INFO}/METADATA": None}).data,
    f"no {INFO}/WHEEL": repacked({f"{INFO}/WHEEL": None}).data,
    f"no {INFO}/RECORD": repacked({f"{INFO}/RECORD": None}).data,
    "two .dist-info folders": repacked({"other-2.dist-info/METADATA": b""}).data,
    "Wheel-Version 1.x": repacked({f"{INFO}/WHEEL": b"Wheel-Version: 2.0\n"}).data,
    "not named for the project": STORED.data.replace(b"demo-1.0.dist", b"dumo-1.0.dist"),
    "no Version field": repacked({f"{INFO}/METADATA": b"Metadata-Version: 2.1\nName: demo\n"}).data,
}


@pytest.mark.parametrize("cause", DAMAGED)
def test_a_damaged_wheel_is_refused_with_its_cause(cause):
    assert cause in refusal(Dist(WHEEL.filename, DAMAGED[cause]))


def test_a_deflate_stream_that_is_cut_is_refused():
    data = bytearray(WHEEL.data)
    struct.pack_into("<I", data, data.index(b"demo/data.txt") - 12, 20)
    struct.pack_into("<I", data, data.rindex(b"demo/data.txt") - 26, 20)
    assert "'demo/data.txt' is damaged" in refusal(Dist(WHEEL.filename, bytes(data)))


def test_limits_refuse_before_anything_is_inflated():
    bomb = repacked({"demo/a.bin": b"", "demo/b.bin": b""})
    for path in ("demo/a.bin", "demo/b.bin"):
        bomb = with_declared_size(bomb, path, 3 << 30)
    assert "expands to more than 4096 MiB" in refusal(bomb)
    crowd = repacked({f"{number}": b"" for number in range(100_000)}, zipfile.ZIP_STORED)
    assert "more than 100000 members" in refusal(crowd)
    wordy = repacked({f"{number}".zfill(4000): b"" for number in range(4300)}, zipfile.ZIP_STORED)
    assert "list of members is larger than 16 MiB" in refusal(wordy)
    long = repacked({f"{INFO}/METADATA": metadata_bytes("demo", "1.0") + bytes(8 << 20)})
    assert "METADATA' is larger than 8 MiB" in refusal(long)


def test_differences_from_record_are_warnings():
    changes = {"demo/data.txt": b"patched", "demo/new.py": b"", "demo/__init__.py": None}
    assert inspect(repacked(changes))["warnings"] == [
        "listed in RECORD, but not in the wheel: demo/__init__.py",
        "in the wheel, but not listed in RECORD: demo/new.py",
        "changed since RECORD was written: demo/data.txt",
    ]


def test_record_may_quote_paths():
    record = members_of(WHEEL)[f"{INFO}/RECORD"] + record_line('"demo/a,""b"""', b"x").encode()
    assert inspect(repacked({'demo/a,"b"': b"x", f"{INFO}/RECORD": record}))["warnings"] == []


def test_names_that_browsers_change_are_repaired():
    wheel = make_wheel(version="1.0+cpu")
    build = inspect(wheel.named("demo-1.0%2Bcpu-py3-none-any (1).whl"))
    assert (build["filename"], build["warnings"]) == (wheel.filename, [])


def test_a_local_version_in_the_name_alone_becomes_facts():
    build = inspect(WHEEL.named("demo-1.0+cu121torch2.1.mine-py3-none-any.whl"))
    assert (build["filename"], build["version"]) == (WHEEL.filename, "1.0")
    assert (build["accelerator"], build["cuda"]) == ("cuda", "12.1")
    assert build["labels"] == {"torch": "2.1", "local": "mine"}


@pytest.mark.parametrize(
    ("built", "named", "both"),
    [
        ("1.0", "other-1.0", "project other, but its metadata says demo"),
        ("1.0", "demo-1.1", "version 1.1, but its metadata says 1.0"),
        ("1.0+cu90", "demo-1.0", "version 1.0, but its metadata says 1.0+cu90"),
        ("1.0+cu90", "demo-1.0+cu92", "version 1.0+cu92, but its metadata says 1.0+cu90"),
    ],
)
def test_any_other_mismatch_is_refused_naming_both(built, named, both):
    assert both in refusal(make_wheel(version=built).named(f"{named}-py3-none-any.whl"))


def test_an_sdist_has_only_the_facts_of_its_name():
    build = inspect(make_sdist(headers=["Requires-Python: >=3"]))
    assert (build["requires_python"], build["sources"]) == (">=3", {})
    assert inspect(make_sdist("demo-cuda12x"))["cuda"] == "12"


def test_an_sdist_is_known_by_its_top_pkg_info():
    members = {
        "demo-1.0/vendor/PKG-INFO": metadata_bytes("other", "2"),
        "demo-1.0/é.bin": os.urandom(600_000),
        "demo-1.0/PKG-INFO": metadata_bytes("demo", "1.0"),
    }
    tar = tar_of(members)
    two_streams = gzip.compress(tar[:5000]) + gzip.compress(tar[5000:])
    assert inspect(Dist("demo-1.0.tar.gz", two_streams))["project"] == "demo"
    assert inspect(Dist("demo-1.0.zip", zip_bytes(members)))["project"] == "demo"


SDIST = make_sdist().data
DAMAGED_SDISTS = {
    "no gzip": (b"text", "not a whole gzip-compressed tar"),
    "cut": (SDIST[:-4], "not a whole gzip-compressed tar"),
    "wrong CRC": (SDIST[:-8] + bytes(4) + SDIST[-4:], "not a whole gzip-compressed tar"),
    "no PKG-INFO": (gzip.compress(tar_of({"demo-1.0/setup.py": b""})), "no PKG-INFO"),
    "escaping": (gzip.compress(tar_of({"demo-1.0/../../x": b""})), "escapes"),
}


@pytest.mark.parametrize("case", DAMAGED_SDISTS)
def test_a_damaged_sdist_is_refused(case):
    data, cause = DAMAGED_SDISTS[case]
    assert cause in refusal(Dist("demo-1.0.tar.gz", data))
