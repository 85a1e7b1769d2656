"""A small world of torches and extensions, whose marks tell the torch that they are for."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

from tests.support.binaries import elf, fatbin
from tests.support.server import Server
from tests.support.upstream import Index
from tests.support.wheels import Dist, make_wheel

SYSTEM = f"platform=linux python=3.{sys.version_info.minor}"
HOPPER, PASCAL = f"gpu=h100 {SYSTEM}", f"gpu=gtx-1080 {SYSTEM}"
TAG = "py2.py3-none-any"
NATIVE = f"cp3{sys.version_info.minor}-cp3{sys.version_info.minor}-manylinux_2_17_x86_64"
TORCHES = {
    "2.5.1": {"cuda": "11.8", "cc": "6.1,8.0,9.0"},
    "2.6.0": {"cuda": "12.4", "cc": "6.1,8.0,9.0"},
    "2.8.0": {"cuda": "12.8", "cc": "8.0,9.0"},
}
# Enough of torch for the installer's operation on the GPU.
STAND_IN = """
import os
from . import version
class ones(object):
    def __init__(self, size, device):
        assert not os.environ.get("BROKEN_GPU"), "CUDA error: no kernel image is available"
    __mul__ = sum = lambda self, *_: self
    item = lambda self: 8
class cuda(object):
    get_device_name = staticmethod(lambda: "a stand-in")
"""


def torch_files(version: str, cuda: str = "12.4") -> dict[str, bytes]:
    return {
        "torch/__init__.py": f"MARK = {version!r}{STAND_IN}".encode(),
        "torch/version.py": f"__version__ = {version!r}\ncuda = {cuda!r}\n".encode(),
    }


def torch(version: str, cuda: str = "12.4") -> Dist:
    return make_wheel("torch", version, TAG, files=torch_files(version, cuda))


def extension(name: str, version: str, pin: str | None, *requires: str, mark: str = "") -> Dist:
    lines = [*requires, *([f"torch=={pin}"] if pin else [])]
    headers = [f"Requires-Dist: {line}" for line in lines]
    return make_wheel(name, version, TAG, mark=mark or pin or name, headers=headers)


def gpu_wheel(
    name: str,
    version: str,
    *targets: str,
    requires: Sequence[str] = (),
    tag: str = NATIVE,
    files: Mapping[str, bytes] | None = None,
    mark: str = "",
) -> Dist:
    members = {f"{name}/_C.so": elf("_C.so", data=fatbin(*targets, cuda="12.4")), **(files or {})}
    headers = [f"Requires-Dist: {line}" for line in requires]
    return make_wheel(name, version, tag, mark=mark, headers=headers, files=members)


def gpu_torch(version: str, *targets: str) -> Dist:
    return gpu_wheel("torch", version, *targets, requires=["plain"], files=torch_files(version))


def fill_index(index: Index, **options: Any) -> None:
    index.add(make_wheel("plain"), **options)
    for own, vision, targets in (
        ("2.5.1", "0.20.1", ["6.0", "9.0"]),
        ("2.7.1", "0.22.1", ["6.0", "9.0"]),
        ("2.8.0", "0.23.0", ["7.0", "9.0"]),
    ):
        index.add(gpu_torch(own, *targets), **options)
        index.add(gpu_wheel("torchvision", vision, *targets, requires=[f"torch=={own}"]), **options)


def fill(server: Server) -> None:
    server.publish(extension("plain", "1.0", None))
    server.publish(extension("serve", "1.0", None, "attn==1"))
    for number, (version, facts) in enumerate(TORCHES.items(), 1):
        server.publish(torch(version, facts["cuda"]), **facts)
        server.publish(extension("vision", version[2], version, "plain"), **facts)
        if number < 3:
            server.publish(extension("attn", str(number), version), **facts)


def stack(server: Server, machine: str, *requirements: str, **parameters: str) -> Any:
    query = {"require": requirements, **parameters}
    response = server.request("POST", "/api/v1/stack", params=query, data=machine.encode())
    assert response.status_code == 200, response.text
    return response.json()


def chosen(answer: Any) -> dict[str, str]:
    return {member["build"]["project"]: member["build"]["version"] for member in answer["builds"]}


def try_sync(server: Server, view: str, *requirements: str) -> Any:
    """From the upstream that the server was started with."""
    fields = {"require": "\n".join(requirements), "view": view}
    return server.api("POST", "upstreams/default/sync", fields)


def synced(server: Server, *projects: str) -> list[tuple[str, str]]:
    """The project and version of each synced file; without projects, of all."""
    queries = [f"project={project}" for project in projects] or [""]
    builds = [one for query in queries for one in server.api("GET", f"builds?{query}")["builds"]]
    return [(one["project"], one["version"]) for one in builds if one["keeping"] == "synced"]
