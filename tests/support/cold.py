"""Meets an upstream's wheels as a resolver does, and makes small ones with GPU code."""

import functools
import random
import re
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urljoin

import requests

from tests.support.binaries import fatbin
from tests.support.server import RELEASE, SIMPLE_JSON, Server
from tests.support.upstream import File, Index
from tests.support.verdicts import module
from tests.support.wheels import Dist, make_wheel

UV = 'uv/0.13.15 {"installer":{"name":"uv","version":"0.13.15","subcommand":["pip","install"]}}'
# pip 20.2 knows neither cp311 nor manylinux_2_17.
TAG = "py3-none-manylinux2014_x86_64"
HANDED_OUT, TURNED_AWAY, BROKEN = "handed out", "turned away", "broken"
PASCAL, HOPPER = "/gpu=gtx-1080/driver=580.65.06", "/gpu=h100/driver=580.65.06"

PROJECT = f"""[project]
name = "app"
version = "1.0"
requires-python = "==3.{sys.version_info.minor}.*"
dependencies = ["{{}}"]
"""


@contextmanager
def new_server(*flags: str) -> Iterator[Server]:
    """The optimised build. Its data, which real wheels make large, goes when it ends."""
    with tempfile.TemporaryDirectory() as folder:
        server = Server(RELEASE, Path(folder), flags)
        try:
            yield server
        finally:
            server.stop()


def meet(server: Server, view: str, file: File, first_byte: int = 0) -> str:
    """Asks for the page, the metadata and the file. A resolver recovers only from the first two."""
    page = f"{server.url}{view}/simple/{file.project}/"
    with requests.Session() as session:
        session.trust_env = False
        session.headers.update({"Accept": SIMPLE_JSON, "User-Agent": UV})
        entries = session.get(page, timeout=300).json()["files"]
        links = [urljoin(page, e["url"]) for e in entries if e["filename"] == file.filename]
        if not links:
            return TURNED_AWAY
        try:
            metadata = session.get(links[0] + ".metadata", timeout=300)
            metadata.raise_for_status()
            if re.search(r"^Requires-Dist: does-not-fit-", metadata.text, re.M):
                return TURNED_AWAY
            rest = {"Range": f"bytes={first_byte}-"} if first_byte else {}
            with session.get(links[0], headers=rest, stream=True, timeout=300) as answer:
                answer.raise_for_status()
                size = sum(map(len, answer.iter_content(1 << 20)))
        except requests.RequestException:
            return BROKEN
    return HANDED_OUT if first_byte + size == file.size else BROKEN


@functools.cache
def cuda_module(cuda: str, *targets: str) -> bytes:
    return module(fatbin(*targets, cuda=cuda), [f"libcudart.so.{cuda.partition('.')[0]}"])


def cuda_wheel(
    name: str, version: str, cuda: str, *targets: str, headers: Sequence[str] = (), bulk: int = 0
) -> Dist:
    """Marked with its version. Only its binary tells what it is for."""
    files = {
        f"{name}/_c.so": cuda_module(cuda, *targets),
        f"{name}/noise.bin": random.Random(version).randbytes(bulk),
    }
    return make_wheel(name, version, TAG, mark=version, headers=headers, files=files)


def add_kernels(index: Index, has_metadata: bool = True) -> None:
    """Of the project `kernels`, a GTX 1080 runs only 1.0, and an H100 runs all."""
    index.add(cuda_wheel("kernels", "1.0", "12.4", "6.0", "9.0"), has_metadata=has_metadata)
    index.add(cuda_wheel("kernels", "2.0", "12.8", "7.5", "9.0"), has_metadata=has_metadata)
