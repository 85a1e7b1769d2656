"""Repositories in which one thing is numerous, for measuring how a listing's cost grows with it."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from json import dumps
from pathlib import Path

from tests.support import large
from tests.support.binaries import elf
from tests.support.bundles import tar_bytes
from tests.support.server import run_program

LISTING = "/api/v1/builds?project=p&limit=1000"
LINUX = "cp312-cp312-linux_x86_64"
LIBRARIES = [f"libpart{number}.so.1" for number in range(7)]


def build_of(version: str, tag: str = LINUX, **facts: str) -> large.Build:
    release = large.Release("p", version, large.ERAS[-1], "2025-01-01", None)
    every = {"accelerator": "cuda", "cuda": "12.4", "sass": "8.0", "glibc": "2.17", **facts}
    return large.make_build(release, f"p-{version}-{tag}.whl", every, 1000)


def versions(count: int) -> Iterator[large.Build]:
    return (build_of(f"1.{number}", needs=",".join(LIBRARIES)) for number in range(count))


def tags(count: int) -> Iterator[large.Build]:
    for number in range(count):
        python = f"cp3{number % 40}"
        yield build_of("1.0", f"{python}-{python}-manylinux_2_{number // 40 + 5}_x86_64")


def twins(count: int) -> Iterator[large.Build]:
    return (build_of("1.0", **{"label.n": str(number)}) for number in range(count))


def run_sql(data: Path, sql: str, rows: list[tuple[object, ...]]) -> None:
    with closing(sqlite3.connect(data / "catalog.sqlite")) as connection, connection:
        connection.executemany(sql, rows)


def add_advisories(program: Path, data: Path, count: int) -> None:
    """Each kind of condition, and none that covers a build."""
    kinds = [("versions", "==9.{}"), ("cuda", "9.{}"), ("python", "2.{}"), ("label.n", "x{}")]
    conditions = (
        dumps({"project": "p", key: value.format(number % 90 if key != "versions" else number)})
        for number in range(count)
        for key, value in [kinds[number % len(kinds)]]
    )
    run_sql(
        data,
        "INSERT INTO advisories (level, date, conditions, text, symptoms)"
        """ VALUES ('unstable', '2025-01-01', ?, '{"en": "Broken"}', '[]')""",
        [(condition,) for condition in conditions],
    )


@cache
def bundle_bytes() -> bytes:
    return tar_bytes({name: elf(name) for name in LIBRARIES})


def add_bundles(program: Path, data: Path, count: int) -> None:
    """Versions of one bundle, which has all that the builds need."""
    archive = data.with_name("libs.tar.gz")
    archive.write_bytes(bundle_bytes())
    flags = ["--name", "libs", "--version", "0", "--project", "p"]
    result = run_program(program, "bundle", "add", "--data", data, *flags, archive)
    assert result.returncode == 0, result.stderr
    run_sql(
        data,
        "INSERT INTO bundles SELECT NULL, sha256, size, name, ?, projects, dest, uploaded, package,"
        " libraries FROM bundles WHERE id = 1",
        [(str(number),) for number in range(1, count)],
    )


@dataclass(frozen=True)
class Crowd:
    title: str
    builds: Callable[[int], Iterator[large.Build]]
    add_more: Callable[[Path, Path, int], None] | None = None

    def make(self, program: Path, data: Path, count: int) -> Path:
        large.load(program, data, self.builds(count))
        if self.add_more:
            self.add_more(program, data, count)
        return data


CROWDS = {
    "tags": Crowd("wheels of one version", tags),
    "twins": Crowd("twins", twins),
    "advisories": Crowd("builds and as many advisories", versions, add_advisories),
    "bundles": Crowd("builds and as many bundles", versions, add_bundles),
}
