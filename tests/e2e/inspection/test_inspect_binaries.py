"""ELF, Mach-O and PE, compared with readelf and llvm-objdump."""

import re
import subprocess

import pytest

from tests.support.binaries import elf, macho, macho_32, macos_tensorflow, pe, tool, universal
from tests.support.inspection import LINUX, MACOS, WINDOWS, inspect, inspect_files


def dump(tmp_path, data, program, *options):
    path = tmp_path / "binary"
    path.write_bytes(data)
    return subprocess.check_output([tool(program), *options, path], text=True)


def newest(versions):
    return max(versions, key=lambda version: [int(part) for part in version.split(".")])


@pytest.mark.parametrize(
    ("arch", "tagged"),
    [("x86_64",) * 2, ("i686",) * 2, ("aarch64",) * 2, ("powerpc64", "ppc64")],
)
def test_elf_agrees_with_readelf(tmp_path, arch, tagged):
    needs = ["libgomp.so.1", "libcudart.so.9.2", "libm.so.6"]
    library = elf(needs=needs, glibc=["2.2.5", "2.27", "2.9"], arch=arch)
    listing = dump(tmp_path, library, "readelf", "--dynamic", "--version-info")
    build = inspect_files({"demo/a.so": library}, f"manylinux_2_28_{tagged}")
    linked = set(re.findall(r"Shared library: \[(.*)\]", listing))
    assert build["needs"] == sorted(linked - {"libc.so.6", "libm.so.6"}) != []
    assert build["glibc"] == newest(re.findall(r"Name: GLIBC_(\S+)", listing)) == "2.27"
    assert build["warnings"] == []


NEEDS = {"/usr/local/lib/libgomp.1.dylib": "2", "/usr/lib/libz.1.dylib": "1"}
MACHOS = {
    "macosx_10_12_x86_64": lambda: macho(needs=NEEDS, macos="10.12"),
    "macosx_12_0_arm64": lambda: macho(needs=NEEDS, macos="11.3", arch="arm64"),
    "macosx_10_6_i386": lambda: macho_32("@rpath/libdemo.dylib", list(NEEDS)),
    "macosx_10_6_ppc": lambda: macho_32("@rpath/libdemo.dylib", list(NEEDS), arch="ppc"),
    "macosx_10_12_intel": lambda: universal(
        macho(needs=NEEDS), macho_32("@rpath/libdemo.dylib", ["@rpath/libold.dylib"])
    ),
    "macosx_10_14_universal2": lambda: universal(
        macho(needs=NEEDS, macos="10.14"), macho(macos="11.0", arch="arm64")
    ),
}


@pytest.mark.parametrize("tag", MACHOS)
def test_macho_agrees_with_llvm_objdump(tmp_path, tag):
    library = MACHOS[tag]()
    listing = dump(tmp_path, library, "llvm-objdump", "--macho", "--arch=all", "--private-headers")
    build = inspect_files({"demo/a.so": library}, tag)
    linked = re.findall(r"cmd LC_LOAD_DYLIB\n.*\n +name (\S+)", listing)
    floors = re.findall(r"(?:LC_VERSION_MIN_MACOSX\n.*\n +version|minos) (\S+)", listing)
    outside = {path.rpartition("/")[2] for path in linked if not path.startswith("/usr/lib/")}
    assert build["needs"] == sorted(outside) != []
    assert build["macos"] == min(floors, key=lambda floor: [*map(int, floor.split("."))])
    assert build["warnings"] == []


@pytest.mark.parametrize(
    ("arch", "tag"), [("x86_64", WINDOWS), ("i686", "win32"), ("aarch64", "win_arm64")]
)
def test_pe_agrees_with_llvm(tmp_path, arch, tag):
    library = pe(["KERNEL32.dll", "CUDART64_101.dll"], delayed=["cudnn64_7.dll"], arch=arch)
    at_once = re.findall(r"DLL Name: (\S+)", dump(tmp_path, library, "llvm-objdump", "-p"))
    # llvm-objdump leaves out delayed imports.
    every = re.findall(r"Name: (\S+)", dump(tmp_path, library, "llvm-readobj", "--coff-imports"))
    build = inspect_files({"demo/a.pyd": library}, tag)
    assert at_once == ["KERNEL32.dll", "CUDART64_101.dll"]
    assert build["needs"] == sorted({name.lower() for name in every} - {"kernel32.dll"})
    assert (build["cuda"], build["cudnn"], build["warnings"]) == ("10.1", "7", [])


@pytest.mark.parametrize(
    ("name", "accelerator", "cuda", "cudnn"),
    [
        ("libcudart.so.9.2", "cuda", "9.2", None),
        ("libcudart-80664282.so.10.2", "cuda", "10.2", None),
        ("libcudart.so.11.0", "cuda", "11", None),
        ("libcudart-d0da41ae.so.11.8.89", "cuda", "11.8", None),
        ("libcudart.so.13", "cuda", "13", None),
        ("libcublas.so.10.0", "cuda", "10.0", None),
        ("libcublas.so.10", "cuda", "10", None),
        ("libnvrtc.so.11.2", "cuda", "11", None),
        ("libcufft.so.9.0", "cuda", "9.0", None),
        ("libcurand.so.10", "cuda", None, None),
        ("libcudnn.so.7", "cuda", None, "7"),
        ("libcuda.so.1", "cuda", None, None),
        ("cudart64_80.dll", "cuda", "8.0", None),
        ("cudart64_110.dll", "cuda", "11", None),
        ("cudart64_12.dll", "cuda", "12", None),
        ("nvrtc64_120_0.dll", "cuda", "12", None),
        ("cusparse64_12.dll", "cuda", None, None),
        ("libamdhip64.so.6", "rocm", None, None),
        ("amdhip64_6.dll", "rocm", None, None),
        ("libcurl.so.4", "none", None, None),
    ],
)
def test_a_name_tells_no_more_than_it_proves(name, accelerator, cuda, cudnn):
    library, tag = (pe([name]), WINDOWS) if name.endswith(".dll") else (elf(needs=[name]), LINUX)
    build = inspect_files({"demo/a": library}, tag)
    assert (build["accelerator"], build["cuda"], build["cudnn"]) == (accelerator, cuda, cudnn)
    assert build["needs"] == [name]


@pytest.mark.parametrize(("current", "cudnn"), [("7.6.5", "7.6"), ("1.0", "7"), ("0", "7")])
def test_a_current_version_counts_only_where_it_extends_the_name(current, cudnn):
    library = macho(needs={"@rpath/libcudnn.7.dylib": current})
    assert inspect_files({"demo/a.so": library}, MACOS)["cudnn"] == cudnn


@pytest.mark.parametrize(("cuda", "cudnn"), [("9.0", "7"), ("9.2", "7.1")])
def test_the_macos_twins_are_told_apart(cuda, cudnn):
    build = inspect(macos_tensorflow("1.8.0", f"cp36-cp36m-{MACOS}", cuda, cudnn, ["3.0", "6.1"]))
    assert (build["cuda"], build["cudnn"], build["sass"]) == (cuda, cudnn, ["3.0", "6.1"])
    assert f"libcudart.{cuda}.dylib" in build["sources"]["cuda"]
    assert "libgomp.1.dylib" in build["needs"]
    assert (build["macos"], build["brings"], build["warnings"]) == ("10.12", [], [])


def test_bundled_libraries_are_brought_and_not_needed():
    files = {
        "demo/a.so": elf(needs=["libcudart-0a1b2c3d.so.12", "libcudnn.so.9", "libown.so.1"]),
        "demo.libs/libcudart-0a1b2c3d.so.12": elf("libcudart-0a1b2c3d.so.12"),
        "demo.libs/libown.so.1.2.3": elf("libown.so.1"),
    }
    build = inspect_files(files)
    assert (build["needs"], build["brings"]) == (["libcudnn.so.9"], ["cuda"])


def test_a_module_named_like_a_library_is_none():
    build = inspect_files({"demo/cudnn.so": elf("cudnn.so")})
    assert (build["accelerator"], build["brings"]) == ("none", [])


def test_libraries_for_several_releases_leave_cuda_unknown():
    files = {f"demo/{n}.so": elf(needs=[f"libcudart.so.{n}"]) for n in ("11.0", "12")}
    build = inspect_files(files)
    assert (build["accelerator"], build["cuda"]) == ("cuda", None)
    assert "more than one CUDA" in build["warnings"][0]


@pytest.mark.parametrize(
    ("tag", "make", "warning"),
    [
        ("manylinux1_x86_64", lambda: elf(glibc=["2.17"]), "demo/a.so needs glibc 2.17"),
        ("musllinux_1_2_x86_64", lambda: elf(glibc=["2.17"]), "demo/a.so needs glibc 2.17"),
        (MACOS, lambda: macho(macos="10.13"), "demo/a.so needs macOS 10.13"),
        ("linux_aarch64", elf, "promises linux on aarch64, but demo/a.so is for linux on x86_64"),
        ("macosx_10_12_intel", macho, "promises macos on x86, but"),
        (WINDOWS, elf, "promises windows on x86_64, but demo/a.so is for linux"),
        ("any", pe, "promises every platform, but demo/a.so is for windows"),
    ],
)
def test_tags_that_promise_too_much_get_a_warning(tag, make, warning):
    (found,) = inspect_files({"demo/a.so": make()}, tag)["warnings"]
    assert tag in found and warning in found


def test_without_binaries_the_tag_gives_the_floor():
    build = inspect_files({}, "manylinux2014_x86_64")
    assert (build["glibc"], build["sources"]["glibc"]) == ("2.17", "the platform tag")


def test_linking_libtorch_asks_for_a_label_unless_its_symbols_tell():
    files = {"demo/a.so": macho(needs={"@rpath/libtorch_cpu.dylib": "0.0.0"})}
    (warning,) = inspect_files(files, MACOS)["warnings"]
    assert "label.torch" in warning
    assert inspect_files(files, MACOS, version="1.0+torch2.1")["warnings"] == []
    library = elf(needs=["libc10.so"], imports=["_ZN3c104someEv"])
    assert inspect_files({"demo/a.so": library})["warnings"] == []


@pytest.mark.parametrize("kept", [200, 20_000])
@pytest.mark.parametrize(("make", "title"), [(elf, "ELF"), (macho, "Mach-O"), (pe, "PE")])
def test_a_cut_library_is_a_warning_and_leaves_the_accelerator_unknown(make, title, kept):
    build = inspect_files({"demo/a.so": make(data=b"x" * 40_000)[:kept]})
    assert f"demo/a.so is a malformed {title} file" in build["warnings"][0]
    assert (build["accelerator"], build["needs"]) == (None, None)


def test_files_that_only_share_a_magic_are_passed_over():
    files = {"demo/A.class": b"\xca\xfe\xba\xbe\0\0\0\x34" + bytes(99), "demo/mz.txt": b"MZ" * 99}
    build = inspect_files(files)
    assert (build["accelerator"], build["warnings"]) == ("none", [])
