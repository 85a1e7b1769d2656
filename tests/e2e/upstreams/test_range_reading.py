"""Reading an upstream's wheel in part, by ranges."""

import json
import random
import struct
import zipfile
from io import BytesIO

import pytest

from tests.support.archives import with_declared_size
from tests.support.binaries import elf, fatbin, members_of, pe
from tests.support.parts import PartReader, contradictions
from tests.support.upstream import Answer
from tests.support.verdicts import NEW_ABI
from tests.support.wheels import Dist, make_wheel, zip_bytes

TAG = "cp311-cp311-linux_x86_64"
NOISE = random.Random(1).randbytes(1 << 20)
INFO = "demo-1.0.dist-info"
VIEWS = [
    "gpu=gtx-1080&driver=535.183.01",
    "gpu=h100&driver=580.95.05",
    "gpu=none",
    "gfx=gfx90a",
    "torch=2.5.1",
    "torch=2.8.0",
]


def wheel_of(files, name="demo", version="1.0", tag=TAG, **options):
    """Its METADATA and its other members lie before a megabyte of data."""
    return make_wheel(name, version, tag, files=files | {"demo/noise.npy": NOISE}, **options)


BULKY = wheel_of({})


def cuda_library(major, **options):
    return elf(needs=[f"libcudart.so.{major}"], imports=["cudaMalloc"], **options)


@pytest.fixture
def reader(program, tmp_path, host):
    return PartReader(program, tmp_path / "data", host)


@pytest.fixture
def read(reader, tmp_path):
    def read(wheel):
        *parts, whole = reader.read(wheel.save(tmp_path), VIEWS)
        for part in parts:
            assert not contradictions(part, whole)
            assert (part["members"], part["metadata"]) == (whole["members"], whole["metadata"])
        return parts

    return read


def outcome(reader, answer, size=None):
    """Of reading BULKY's name: "done", "whole" or "unavailable"."""
    reader.host.answers[f"/{BULKY.filename}"] = answer
    result = reader.run(BULKY.filename, len(BULKY.data) if size is None else size)
    return result.stderr.splitlines()[-1].partition(":")[0] if result.returncode else "done"


def outcome_of_bytes(reader, data):
    return outcome(reader, Answer(data), len(data))


def test_a_wheel_without_native_code_is_as_good_as_read(read):
    directory, symbols = read(BULKY)
    assert directory["facts"]["accelerator"] == "none" and "unread" not in directory["facts"]
    assert not directory["has_sign"]
    assert directory["requests"] == symbols["requests"] == 2 and symbols["bytes"] < 80_000


def test_a_program_without_an_ending_may_be_native(read):
    for part in read(wheel_of({"demo/tool": cuda_library(12, data=NOISE[:9000])})):
        assert "unread" in part["facts"] and "accelerator" not in part["facts"]


def test_symbols_give_the_cuda_and_torch_and_no_byte_comes_twice(read, host):
    library = elf(
        needs=["libcudart.so.13", "libc10.so"], imports=[NEW_ABI], data=NOISE + fatbin("sm_90")
    )
    directory, symbols = read(wheel_of({"demo/_C.so": library}))
    assert directory["facts"]["unread"] == "directory" and not directory["has_sign"]
    facts = symbols["facts"]
    assert (facts["unread"], facts["cuda"], facts["label.cxx11abi"]) == ("symbols", "13", "true")
    assert symbols["has_sign"] and symbols["bytes"] < 120_000
    assert symbols["verdicts"][VIEWS[0]] == symbols["verdicts"]["torch=2.5.1"] == "no"
    assert not {"sass", "needs", "brings"} & set(facts)
    ranges = sorted(tuple(map(int, asked["Range"][6:].split("-"))) for asked in host.asked(".whl"))
    assert all(left[1] < right[0] for left, right in zip(ranges, ranges[1:], strict=False))


@pytest.mark.parametrize(
    "other",
    ["demo/cu13/_C.so", "demo/libdemo_cuda130.so", "demo/hip/_ops.so", "demo/kernels.hsaco"],
)
def test_a_wheel_that_may_choose_is_not_judged_by_one_library(read, other):
    first = "demo/libdemo_cuda120.so" if "libdemo" in other else "demo/cu12/_C.so"
    need = "libcudart.so.13" if "13" in other else "libamdhip64.so.6"
    files = {first: cuda_library(12, data=NOISE), other: elf(needs=[need])}
    _, symbols = read(wheel_of(files))
    assert symbols["has_sign"] and "cuda" not in symbols["facts"]
    assert "no" not in symbols["verdicts"].values()


@pytest.mark.parametrize("name", ["demo/_C.so", "demo/_C.pyd"])
def test_kernels_in_a_small_module_are_a_sign(read, name):
    directory, symbols = read(wheel_of({name: elf(data=NOISE[:50_000] + fatbin("sm_90"))}))
    assert symbols["has_sign"] and not directory["has_sign"] and "sass" not in symbols["facts"]


@pytest.mark.parametrize("section", [".nv_fatb", ".hip_fat", ".rdata"])
def test_the_sections_of_a_large_dll_are_a_sign(read, section):
    library = pe(data=NOISE).replace(b".text\0\0\0", section.encode().ljust(8, b"\0"), 1)
    directory, symbols = read(wheel_of({"demo/demo.dll": library}, tag="py3-none-win_amd64"))
    assert symbols["has_sign"] == (section != ".rdata") and not directory["has_sign"]
    assert symbols["bytes"] < directory["bytes"] + 10_000


@pytest.mark.parametrize("words", ["Runs on CUDA", "With ROCm", "A barracuda"])
def test_a_native_wheels_description_is_a_sign(read, words):
    for header in (f"Summary: {words}", f"\n{words}"):  # an empty line starts the description
        directory, _ = read(wheel_of({"demo/_C.so": elf()}, headers=[header]))
        assert directory["has_sign"] == (words != "A barracuda")
        assert not read(wheel_of({}, headers=[header]))[0]["has_sign"]


def test_an_extension_for_cuda_that_speaks_of_the_cpu_is_not_hidden_unread(read):
    library = elf(needs=["libc10.so"], imports=[NEW_ABI], data=NOISE + fatbin("sm_90"))
    headers = ["Requires-Dist: torch", "Summary: Kernels for the CPU and the GPU"]
    for part in read(wheel_of({"demo/_C.so": library}, "demo-cu12", headers=headers)):
        assert part["verdicts"]["gpu=none"] != "no"


def test_a_wheel_within_the_first_range_is_read_whole(read):
    directory, _ = read(make_wheel(tag=TAG, files={"demo/_C.so": elf(data=fatbin("sm_90"))}))
    assert directory["has_sign"] and directory["requests"] == 1
    assert directory["facts"]["sass"] == "9.0" and "unread" not in directory["facts"]


def test_a_part_knows_what_the_name_says(read):
    files = {"demo/cuda/_ops.so": elf(needs=["libamdhip64.so.6"])}
    for part in read(wheel_of(files, version="1.0+rocm6.2")):
        assert part["facts"]["accelerator"] == "rocm"


def test_a_library_does_not_link_its_own_name(read):
    _, symbols = read(wheel_of({"demo/libtorch.so": elf("libtorch.so", imports=["getpid"])}))
    assert symbols["facts"]["unread"] == "symbols" and "label.cxx11abi" not in symbols["facts"]


def test_moved_tables_are_given_up(read):
    library = cuda_library(13, data=NOISE)
    moved = library[:0x280] + b"X" * 0x400 + library[0x680:]
    directory, symbols = read(wheel_of({"demo/_cuda.so": moved}))
    assert symbols["requests"] <= directory["requests"] + 1 and "cuda" not in symbols["facts"]


def test_torch_is_settled_by_its_build_files(read):
    files = {
        "torch/version.py": b"cuda = '12.4'\n",
        "torch/include/ATen/cuda/CUDAConfig.h": b"#define NVCC_FLAGS_EXTRA "
        b'"-gencode;arch=compute_90,code=sm_90"\n',
        "torch/share/cmake/Torch/TorchConfig.cmake": b'"-D_GLIBCXX_USE_CXX11_ABI=0"',
        "torch/lib/libtorch_cuda.so": elf(data=fatbin("sm_90")),
    }
    directory, _ = read(wheel_of(files, "torch", "2.6.0"))
    facts = directory["facts"]
    assert (facts["cuda"], facts["sass"], facts["label.cxx11abi"]) == ("12.4", "9.0", "false")
    assert "unread" not in facts and directory["verdicts"][VIEWS[0]] == "no"


@pytest.mark.parametrize(
    "path, has_sign",
    [
        ("demo/_cuda.so", True),
        ("demo/libOpenMMHIP.so", True),
        ("demo/libproviders_migraphx.so", True),
        ("demo.libs/libcublas-1b201d85.so.12", True),
        ("demo/cu12/_C.so", True),
        ("demo/kernel.cubin", True),
        ("demo/kernel.cu", True),
        ("demo/libdevice.10.bc", True),
        ("demo/compat/torch/cuda.py", False),
        ("demo/_membership.so", False),
        ("demo/_convert.so", False),
    ],
)
def test_signs_in_names(read, path, has_sign):
    directory, _ = read(wheel_of({path: elf()}))
    assert directory["has_sign"] == has_sign


def test_siblings_have_one_digest_only_with_the_same_members(read):
    def digest(python, *more):
        paths = [f"demo/_C.cpython-{python}-x86_64-linux-gnu.so", *more]
        tag = f"cp{python.rstrip('t')}-cp{python}-linux_x86_64"
        return read(make_wheel(tag=tag, files=dict.fromkeys(paths, b"bytes")))[0]["members"]

    assert digest("39") == digest("313t") != digest("312", "demo/libmore.so")


def test_an_unknown_size_is_asked_for_from_the_end(reader, host):
    assert outcome(reader, Answer(BULKY.data), 0) == "done"
    assert host.asked()[0]["Range"].startswith("bytes=-") and len(host.seen) == 2


@pytest.mark.parametrize("status", [200, 416, 501])
def test_a_host_that_serves_no_range_from_the_end(reader, status):
    def answer(request):
        if request.headers["Range"].startswith("bytes=-"):
            return Answer(BULKY.data, status, has_ranges=False)
        return Answer(BULKY.data)

    assert outcome(reader, answer, 0) == "done"


def test_a_host_without_ranges_is_asked_once(reader, host):
    assert outcome(reader, Answer(BULKY.data, has_ranges=False)) == "whole"
    assert len(host.seen) == 1


@pytest.mark.parametrize("header", ["ETag", "Last-Modified", "size"])
def test_a_file_that_changes_between_ranges(reader, host, header):
    def answer(_):
        if header == "size":
            return Answer(BULKY.data + b"\0" * (len(host.seen) - 1))
        return Answer(BULKY.data, headers={header: str(len(host.seen))})

    assert outcome(reader, answer) == "whole"


@pytest.mark.parametrize("header", ["bytes 0-9/2000000", "bytes */100", "bytes 9-0/5", "lines"])
def test_another_range_than_was_asked_for(reader, header):
    answer = Answer(b"0123456789", headers={"Content-Range": header}, has_ranges=False)
    assert outcome(reader, answer) == "whole"


@pytest.mark.parametrize("status", [403, 404, 429, 503])
def test_an_upstream_that_fails(reader, status):
    assert outcome(reader, Answer(status=status)) == "unavailable"


def test_it_stops_when_nobody_waits(reader, host):
    def answer(_):
        (reader.data / "stop").touch()
        return Answer(BULKY.data)

    assert outcome(reader, answer) == "unavailable" and len(host.seen) == 1


def test_a_redirect_is_followed(reader, host):
    host.answers["/store"] = Answer(BULKY.data)
    assert outcome(reader, Answer(status=302, headers={"Location": "/store"})) == "done"


def test_zip64_and_a_long_directory(reader):
    names = {f"demo/{number}.py": b"" for number in range(66_000)}
    data = zip_bytes(names | members_of(make_wheel(tag=TAG)), zipfile.ZIP_STORED)
    assert b"PK\x06\x06" in data[-200:] and outcome_of_bytes(reader, data) == "done"
    assert len(reader.host.seen) == 3


def test_a_long_header_of_a_member(reader):
    out = BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for path, data in members_of(BULKY).items():
            member = zipfile.ZipInfo(path)
            member.extra = struct.pack("<HH", 0x7777, 9000) + bytes(9000)
            archive.writestr(member, data)
    reader.host.answers[f"/{BULKY.filename}"] = Answer(out.getvalue())
    result = reader.run(BULKY.filename, len(out.getvalue()))
    metadata = json.loads(result.stdout.splitlines()[0])["metadata"]
    assert metadata.encode() == members_of(BULKY)[f"{INFO}/METADATA"]


def with_entry(wheel, path, offset, value):
    """Changes a number in the directory's entry for a member."""
    data = bytearray(wheel.data)
    struct.pack_into("<I", data, data.rindex(path.encode()) - 46 + offset, value)
    return bytes(data)


def with_huge_directory():
    size = 20 << 20
    return bytes(size) + struct.pack("<4s4H2IH", b"PK\5\6", 0, 0, 9, 9, size, 0, 0)


CRC, PACKED_SIZE, OFFSET = 16, 20, 42
METADATA = f"{INFO}/METADATA"
HOSTILE = {
    "no zip": lambda: NOISE,
    "cut short": lambda: BULKY.data[:-30],
    "huge directory": with_huge_directory,
    "wrong CRC": lambda: with_entry(BULKY, METADATA, CRC, 1),
    "overlap": lambda: with_entry(BULKY, METADATA, OFFSET, 0),
    "beyond the end": lambda: with_entry(BULKY, METADATA, OFFSET, 1 << 30),
    "too few packed bytes": lambda: with_entry(BULKY, METADATA, PACKED_SIZE, 3),
    "too small": lambda: with_declared_size(BULKY, METADATA, 5).data,
    "too large": lambda: with_declared_size(BULKY, METADATA, 1 << 30).data,
    "many build files": lambda: wheel_of({f"{n}/torch/version.py": b"#" for n in range(99)}).data,
}


@pytest.mark.parametrize("kind", HOSTILE)
def test_a_hostile_zip_is_left_to_the_whole_inspection(reader, host, kind):
    assert outcome_of_bytes(reader, HOSTILE[kind]()) == "whole"
    assert len(host.seen) <= 3 and host.bytes_sent() < 200_000


def test_a_library_that_lies_about_its_size_costs_no_more(reader, host):
    wheel = wheel_of({"demo/_cuda.so": cuda_library(13, data=NOISE)})
    lying = Dist(wheel.filename, with_entry(wheel, "demo/_cuda.so", PACKED_SIZE, 0xFFFF0000))
    assert outcome_of_bytes(reader, lying.data) == "done" and host.bytes_sent() < 400_000
