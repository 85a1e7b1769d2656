"""Generates native libraries and GPU code for tests. The same arguments give the same bytes.

The libraries are linked by lld against stubs, so they need no SDK and do nothing.
"""

import ctypes
import functools
import hashlib
import io
import pickle
import re
import shutil
import struct
import subprocess
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from tests.support.wheels import Dist, make_wheel

PTX, SASS, LTO = 1, 2, 8
SUFFIX_FLAGS = {"": 0, "a": 0x100000, "f": 0x200000}
PACKING_FLAGS = {"": 0, "lz4": 0x2000, "zstd": 0x8000}
STATIC_RUNTIME = b"CUDA driver version is insufficient for CUDA runtime version\0"
MODULE = b"PyInit_demo\0"
PRODUCTS: dict[bytes, set[tuple[str, bytes]]] = {}


def pack(method: str, data: bytes) -> bytes:
    if method == "zlib":
        return zlib.compress(data)
    out = ctypes.create_string_buffer(2 * len(data) + 100)
    if method == "lz4":
        size = ctypes.CDLL("liblz4.so.1").LZ4_compress_default(data, out, len(data), len(out))
    else:
        room, given = ctypes.c_size_t(len(out)), ctypes.c_size_t(len(data))
        size = ctypes.CDLL("libzstd.so.1").ZSTD_compress(out, room, data, given, 3)
    return out.raw[:size]


def cubin(cuda: str) -> bytes:
    """The beginning of SASS from that CUDA, which names its release in another way from 13 on."""
    major, minor = map(int, cuda.split("."))
    header = b"\x7fELF\2\1\1\x33" + struct.pack("<B11xI", 7 + (major >= 13), 10 * major + minor)
    note = f"Cuda compilation tools, release {cuda}, V{cuda}.1" * (major >= 13)
    return header.ljust(64, b"\0") + b".shstrtab\0.text.kernel\0" + note.encode() + bytes(200)


def hip_bundle(*targets: str, packing: str = "", version: int = 3) -> bytes:
    ids = ["host-x86_64-unknown-linux-gnu-", *(f"hipv4-amdgcn-amd-amdhsa--{t}" for t in targets)]
    entries = b"".join(struct.pack("<3Q", 4096, 0, len(text)) + text.encode() for text in ids)
    plain = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", len(ids)) + entries
    if not packing:
        return plain
    packed = pack(packing, plain)
    sizes = struct.pack("<2Q" if version == 3 else "<2I", len(packed) + 8 * version + 8, len(plain))
    return b"CCOB" + struct.pack("<2H", version, packing == "zstd") + sizes + bytes(8) + packed


def fatbin_entry(
    kind: int,
    capability: int,
    suffix: str = "",
    payload: bytes = bytes(24),
    ptx: str = "0.0",
    packing: str = "",
) -> bytes:
    major, minor = map(int, ptx.split("."))
    packed = pack(packing, payload) if packing else b""
    stored = packed + bytes(-len(packed) % 8) if packing else payload
    flags = SUFFIX_FLAGS[suffix] | PACKING_FLAGS[packing]
    fields = (kind, 0x0101, 64, len(stored), len(packed), minor, major, capability, flags)
    return struct.pack("<HHIQI4xHHI8xQ16x", *fields) + stored


def fatbin_of(entries: bytes) -> bytes:
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entries)) + entries


def fatbin(*targets: str, ptx: str = "0.0", cuda: str = "", packing: str = "") -> bytes:
    """One container, for targets such as "5.2", "sm_90a" and "compute_61"."""
    entries = b""
    for target in targets:
        match = re.fullmatch(r"(sm_|compute_|)([\d.]+)([af]?)", target)
        assert match, target
        kind = PTX if match[1] == "compute_" else SASS
        payload = cubin(cuda) if cuda and kind == SASS else bytes(24)
        entries += fatbin_entry(
            kind, int(match[2].replace(".", "")), match[3], payload, ptx, packing
        )
    return fatbin_of(entries)


def link_stub(capability: int, packing: str = "") -> bytes:
    """The container without functions that nvcc adds to whatever it links."""
    return fatbin_of(
        fatbin_entry(SASS, capability, payload=b"\x7fELF\0.shstrtab\0\0", packing=packing)
    )


@functools.cache
def tool(name: str) -> str:
    """Debian gives some of LLVM's programs only a name with a version."""
    found = shutil.which(name) or max(Path("/usr/bin").glob(f"{name}-[0-9]*"), default=None)
    assert found, f"{name} is missing; run deploy/install-packages.sh test"
    return str(found)


class Workshop:
    def __init__(self, folder: Path, target: str) -> None:
        self.folder = folder
        self.target = target

    def files(self) -> dict[str, bytes]:
        return {path.name: path.read_bytes() for path in sorted(self.folder.iterdir())}

    def run(self, name: str, *arguments: str) -> None:
        """Starting LLVM is slow, so a command that was run on the same files is not run again."""
        before = self.files()
        key = hashlib.sha256(pickle.dumps((name, arguments, before))).digest()
        if key not in PRODUCTS:
            subprocess.run([tool(name), *arguments], cwd=self.folder, check=True)
            PRODUCTS[key] = self.files().items() - before.items()
        for filename, content in PRODUCTS[key]:
            (self.folder / filename).write_bytes(content)

    def compile(self, name: str, source: str, data: bytes = b"") -> str:
        with workshop() as alone:  # so that the other files here do not count
            (alone.folder / f"{name}.c").write_text(source)
            (alone.folder / "data").write_bytes(data)
            alone.run("clang", "-target", self.target, "-c", f"{name}.c", "-o", "out")
            (self.folder / f"{name}.o").write_bytes(alone.product())
        return f"{name}.o"

    def compile_module(self, symbols: Sequence[str], data: bytes, more: str = "") -> str:
        """An object that holds `data` and refers to each symbol."""
        declarations = "".join(f"void {symbol}(void);" for symbol in symbols)
        table = f"void (*uses[])(void) = {{{', '.join([*symbols, '0'])}}};"
        embedding = r'__asm__(".data\n.incbin \"data\"\n.balign 8\n");'
        return self.compile("module", declarations + table + embedding + more, data)

    def product(self) -> bytes:
        return (self.folder / "out").read_bytes()


@contextmanager
def workshop(target: str = "") -> Iterator[Workshop]:
    with tempfile.TemporaryDirectory() as folder:
        yield Workshop(Path(folder), target)


@functools.cache
def empty_library(name: str, arch: str) -> bytes:
    with workshop(f"{arch}-linux-gnu") as shop:
        shop.run("ld.lld", "-shared", f"-soname={name}", shop.compile("stub", ""), "-o", "out")
        return shop.product()


@functools.cache
def versioned_library(name: str, prefix: str, versions: tuple[str, ...], arch: str) -> bytes:
    """Its symbol of version number N is the prefix in lower case, and N."""
    own = {f"{prefix.lower()}{number}": text for number, text in enumerate(versions)}
    with workshop(f"{arch}-linux-gnu") as shop:
        script = "".join(f"{prefix}_{text} {{ {symbol}; }};" for symbol, text in own.items())
        (shop.folder / "versions").write_text(script)
        code = shop.compile("stub", "".join(f"void {symbol}(void) {{}}" for symbol in own))
        options = ["-shared", f"-soname={name}", "--version-script=versions"]
        shop.run("ld.lld", *options, code, "-o", "out")
        return shop.product()


def elf(
    name: str = "libdemo.so",
    needs: Sequence[str] = (),
    *,
    glibc: Sequence[str] = (),
    glibcxx: Sequence[str] = (),
    imports: Sequence[str] = (),
    weak_imports: Sequence[str] = (),
    exports: Sequence[str] = (),
    hash_style: str = "both",
    arch: str = "x86_64",
    data: bytes = b"",
) -> bytes:
    """A shared library that needs those libraries, those symbols, and one of each version."""
    with workshop(f"{arch}-linux-gnu") as shop:
        versioned = {"libc.so.6": ("GLIBC", glibc), "libstdc++.so.6": ("GLIBCXX", glibcxx)}
        stubs, symbols = [], list[str]()
        for library, (prefix, versions) in versioned.items():
            if versions:
                stub = versioned_library(library, prefix, tuple(versions), arch)
                (shop.folder / prefix).write_bytes(stub)
                stubs.append(prefix)
                symbols += [f"{prefix.lower()}{number}" for number in range(len(versions))]
        for number, need in enumerate(needs):
            (shop.folder / f"stub{number}").write_bytes(empty_library(need, arch))
            stubs.append(f"stub{number}")
        more = [f"\n#pragma weak {symbol}\n" for symbol in weak_imports]
        more += [f"void {symbol}(void) {{}}" for symbol in exports]
        module = shop.compile_module([*symbols, *imports, *weak_imports], data, "".join(more))
        shop.run(
            "ld.lld",
            "-shared",
            f"-soname={name}",
            f"--hash-style={hash_style}",
            module,
            *stubs,
            "-o",
            "out",
        )
        return shop.product()


def macho(
    name: str = "@rpath/libdemo.dylib",
    needs: Mapping[str, str] | None = None,
    *,
    macos: str = "10.12",
    arch: str = "x86_64",
    data: bytes = b"",
) -> bytes:
    """A dynamic library. `needs` maps install names to current versions."""
    with workshop(f"{arch}-apple-macos{macos}") as shop:
        link = ["-arch", arch, "-dylib", "-platform_version", "macos", macos, macos]
        empty = shop.compile("stub", "int stub;")
        stubs = []
        for number, (need, current) in enumerate((needs or {}).items()):
            options = ["-install_name", need, "-current_version", current]
            shop.run("ld64.lld", *link, *options, empty, "-o", f"stub{number}.dylib")
            stubs.append(f"stub{number}.dylib")
        module = shop.compile_module([], data)
        shop.run("ld64.lld", *link, "-install_name", name, module, *stubs, "-o", "out")
        return shop.product()


def macho_32(name: str, needs: Sequence[str] = (), *, arch: str = "i386") -> bytes:
    """A library for macOS 10.6 on i386 or ppc. It is packed here, since lld links neither."""
    order, cpu, subtype = {"i386": ("<", 7, 3), "ppc": (">", 18, 0)}[arch]

    def naming(command: int, text: str) -> bytes:
        padded = text.encode().ljust((len(text) + 4) // 4 * 4, b"\0")
        return struct.pack(f"{order}6I", command, 24 + len(padded), 24, 0, 1 << 16, 0) + padded

    commands = [naming(0xD, name), *(naming(0xC, need) for need in needs)]
    commands.append(struct.pack(f"{order}4I", 0x24, 16, 0x0A0600, 0x0A0600))
    body = b"".join(commands)
    header = (0xFEEDFACE, cpu, subtype, 6, len(commands), len(body), 0)
    return struct.pack(f"{order}7I", *header) + body


def universal(*slices: bytes) -> bytes:
    with workshop() as shop:
        for number, data in enumerate(slices):
            (shop.folder / str(number)).write_bytes(data)
        shop.run("llvm-lipo", "-create", *map(str, range(len(slices))), "-output", "out")
        return shop.product()


def pe(
    needs: Sequence[str] = (),
    *,
    delayed: Sequence[str] = (),
    prefix: str = "import",
    exports: Sequence[str] = (),
    arch: str = "x86_64",
    data: bytes = b"",
) -> bytes:
    """A DLL that imports from those DLLs, at once or on first use, a symbol with that prefix."""
    machine = {"x86_64": "i386:x86-64", "i686": "i386", "aarch64": "arm64"}[arch]
    with workshop(f"{arch}-pc-windows-msvc") as shop:
        symbols = []
        for number, need in enumerate([*needs, *delayed]):
            symbols.append(f"{prefix}{number}")
            (shop.folder / "stub.def").write_text(f"LIBRARY {need}\nEXPORTS\n{symbols[-1]}\n")
            shop.run("llvm-dlltool", "-m", machine, "-d", "stub.def", "-l", f"{symbols[-1]}.lib")
        helper = "__declspec(dllexport) void __stdcall __delayLoadHelper2(int a, int b) {}"
        helper += "".join(f"__declspec(dllexport) void {name}(void) {{}}" for name in exports)
        inputs = [shop.compile_module(symbols, data, helper), *(f"{s}.lib" for s in symbols)]
        options = ["/dll", "/noentry", "/nodefaultlib", "/safeseh:no", "/timestamp:0", "/out:out"]
        shop.run("lld-link", *options, *(f"/delayload:{need}" for need in delayed), *inputs)
        return shop.product()


def members_of(wheel: Dist) -> dict[str, bytes]:
    archive = zipfile.ZipFile(io.BytesIO(wheel.data))
    return {path: archive.read(path) for path in archive.namelist()}


def macos_tensorflow(
    version: str, tag: str, cuda: str, cudnn: str, capabilities: Sequence[str]
) -> Dist:
    """A stand-in for a CUDA build of TensorFlow for macOS, with nothing declared in any text.

    For example ("1.8.0", "cp36-cp36m-macosx_10_12_x86_64", "9.2", "7.1", ["3.0", "compute_61"]).
    """
    floor = re.search(r"macosx_(\d+)_(\d+)", tag)
    assert floor, tag
    needs = {
        f"@rpath/libcudart.{cuda}.dylib": cuda,
        f"@rpath/libcublas.{cuda}.dylib": cuda,
        f"@rpath/libcudnn.{cudnn.split('.')[0]}.dylib": cudnn if "." in cudnn else "0",
        "/usr/local/lib/libgomp.1.dylib": "2",
        "/usr/lib/libSystem.B.dylib": "1238",
    }
    name = "_pywrap_tensorflow_internal.so"
    module = macho(
        f"@rpath/{name}", needs, macos=f"{floor[1]}.{floor[2]}", data=fatbin(*capabilities)
    )
    return make_wheel(
        "tensorflow",
        version,
        tag,
        mark=f"cu{cuda.replace('.', '')}",
        headers=["Summary: A generated stand-in, not a real build of TensorFlow"],
        files={f"tensorflow/python/{name}": module},
    )
