"""Bundles, and a compiled wheel that cannot be imported without one."""

import io
import subprocess
import sysconfig
import tarfile
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import requests

from tests.support.server import Server
from tests.support.wheels import Dist, make_wheel

HOST_TAG = "py2.py3-none-" + sysconfig.get_platform().replace("-", "_")
MODULE = "import ctypes\nANSWER = ctypes.CDLL(__path__[0] + '/_core.so').core()\nMARK = {!r}\n"


def tar_bytes(members: Mapping[str, bytes | str | tarfile.TarInfo], mode: str = "w:gz") -> bytes:
    """Bytes are a file, and a string is the target of a symbolic link."""
    out = io.BytesIO()
    with tarfile.TarFile.open(fileobj=out, mode=mode) as archive:  # type: ignore[call-overload]
        for path, value in members.items():
            entry = value if isinstance(value, tarfile.TarInfo) else tarfile.TarInfo()
            entry.name = path
            if isinstance(value, str):
                entry.type, entry.linkname = tarfile.SYMTYPE, value
            data = value if isinstance(value, bytes) else b""
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return out.getvalue()


def post_bundle(
    server: Server, data: bytes, token: str | None = None, **fields: str
) -> requests.Response:
    form = {"name": "libs", "version": "1.0", "project": "demo", **fields}
    files = {"content": ("bundle", data)}
    return server.request("POST", "/api/v1/bundles", token or server.admin, data=form, files=files)


def add_bundle(server: Server, members: Mapping[str, bytes | str], **fields: str) -> Any:
    response = post_bundle(server, tar_bytes(members), None, **fields)
    assert response.status_code == 200, response.text
    return response.json()


def post_patch(
    server: Server, advisory: int, target: str, data: bytes, token: str | None = None
) -> requests.Response:
    path = f"/api/v1/advisories/{advisory}/patch"
    files = {"content": ("patch", data)}
    return server.request("POST", path, token or server.admin, data={"target": target}, files=files)


@dataclass(frozen=True)
class Chain:
    """`core` needs libupper.so.1, which needs liblower.so.1. `broken` lacks a symbol too."""

    core: bytes
    broken: bytes
    libraries: dict[str, bytes | str]

    def wheel(self, mark: str = "", name: str = "demo", patched: bool = True) -> Dist:
        files = {
            "demo/__init__.py": MODULE.format(mark).encode(),
            "demo/_core.so": self.core if patched else self.broken,
        }
        return make_wheel(name, tag=HOST_TAG, files=files)


@cache
def compiled_chain() -> Chain:
    with tempfile.TemporaryDirectory() as folder:

        def library(name: str, source: str, *needs: str) -> bytes:
            command = ["gcc", "-shared", "-fPIC", f"-Wl,-soname,{name},-z,now", "-o", name]
            subprocess.run(
                [*command, "-xc", "-", "-xnone", *needs],
                input=source.encode(),
                cwd=folder,
                check=True,
            )
            return Path(folder, name).read_bytes()

        lower = library("liblower.so.1", "int lower(void) { return 40; }")
        upper = library(
            "libupper.so.1",
            "int lower(void); int upper(void) { return lower() + 1; }",
            "liblower.so.1",
        )
        source = "int upper(void), absent(void); int core(void) { return upper() + %s; }"
        return Chain(
            core=library("_core.so", source % "1", "libupper.so.1"),
            broken=library("_core.so", source % "absent()", "libupper.so.1"),
            libraries={
                "libupper.so.1.0": upper,
                "libupper.so.1": "libupper.so.1.0",
                "liblower.so.1": lower,
            },
        )
