"""Asks a server for a verdict, and makes the wheels that today's rules are about."""

from collections.abc import Mapping, Sequence
from typing import Any

from tests.support.binaries import MODULE, elf, fatbin
from tests.support.server import Server
from tests.support.wheels import Dist, make_wheel

LINUX = "cp312-cp312-linux_x86_64"
OLD_ABI = "_ZN3c106detail14torchCheckFailEPKcS2_jRKSs"
NEW_ABI = (
    "_ZN3c106detail14torchCheckFailEPKcS2_jRKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"
)


def match(server: Server, text: str, project: str = "", **parameters: str) -> Any:
    query = {"project": project, **parameters}
    response = server.request("POST", "/api/v1/match", params=query, data=text.encode())
    assert response.status_code == 200, response.text
    return response.json()


def understood(answer: Any) -> set[str]:
    machine = {**answer["machine"], "cc": ",".join(answer["machine"]["cc"])}
    return {f"{key}={value}" for key, value in machine.items() if value and isinstance(value, str)}


def judged(server: Server, dist: Dist, selectors: str) -> Any:
    """The build's entry in a match. The table must agree on whether it fits."""
    answer = match(server, selectors)
    entries = answer["matches"] + answer["rejected"]
    [entry] = [entry for entry in entries if entry["build"]["sha256"] == dist.sha256]
    query = [tuple(word.split("=", 1)) for word in selectors.split()]
    rows = server.get("/api/v1/builds", params=query).json()["builds"]
    shown = [row["verdict"] for row in rows if row["sha256"] == dist.sha256]
    assert shown == [entry["verdict"]] * (entry["verdict"] != "no")
    return entry


def assert_verdicts(server: Server, dist: Dist, expected: Mapping[str, str]) -> None:
    assert {key: judged(server, dist, key)["verdict"] for key in expected} == expected


def facts(server: Server, dist: Dist) -> Any:
    return server.api("GET", f"builds/{dist.sha256}")


def wheel_of(
    members: Mapping[str, bytes],
    name: str = "demo",
    version: str = "1.0",
    requires: Sequence[str] = (),
    tag: str = LINUX,
) -> Dist:
    files = {f"{name.replace('-', '_')}/{path}": data for path, data in members.items()}
    headers = [f"Requires-Dist: {line}" for line in requires]
    return make_wheel(name, version, tag, files=files, headers=headers)


def described(
    members: Mapping[str, bytes],
    text: str = "",
    summary: str = "A demo",
    name: str = "demo",
    requires: Sequence[str] = (),
) -> Dist:
    files = {f"demo/{path}": data for path, data in members.items()}
    headers = [*(f"Requires-Dist: {line}" for line in requires), f"Summary: {summary}", "", text]
    return make_wheel(name, "1.0", LINUX, files=files, headers=headers)


def module(data: bytes = b"", needs: Sequence[str] = (), **options: Any) -> bytes:
    return elf("_c.so", needs, data=MODULE + data, **options)


def torch_module(*imports: str, cuda: int = 12, code: bytes = b"") -> bytes:
    """With `cuda=0`, one for the CPU."""
    if not cuda:
        return module(needs=["libc10.so"], imports=imports)
    needs = ["libc10.so", "libtorch_cuda.so", f"libcudart.so.{cuda}"]
    return module(code or fatbin("8.0", "9.0", "compute_90"), needs, imports=imports)
