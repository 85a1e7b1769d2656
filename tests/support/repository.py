"""Looks at a repository as a whole, and makes ones of earlier formats."""

import hashlib
import sqlite3
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import requests

from tests.support.server import ROOT, Server

MIGRATIONS = sorted((ROOT / "db/migrations").glob("*.sql"))
Item = tuple[Any, ...]


class Reopened(Server):
    """A server on a repository as it lies there, with nothing added. `start` starts it."""

    def __init__(
        self, program: Path, folder: Path, admin: str, env: Mapping[str, str] | None = None
    ) -> None:
        self.program, self.admin, self.env = program, admin, dict(env or {})
        self.data, self.log = folder / "data", folder / "server.log"

    def kill(self) -> None:
        self.process.kill()
        self.process.communicate()


def query(database: Path, sql: str, *parameters: object) -> list[Item]:
    with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
        return connection.execute(sql, parameters).fetchall()


def stored_path(folder: Path, sha256: str) -> Path:
    return folder / "files" / sha256[:2] / sha256


def fetch(url: str, **headers: str) -> requests.Response:
    with requests.Session() as session:
        session.trust_env = False
        return session.get(url, headers=headers, timeout=300)


def assert_served_whole(server: Server, file: Mapping[str, Any]) -> None:
    response = server.get(file["url"])
    if response.is_redirect:
        response = fetch(response.headers["Location"])
    assert response.status_code == 200, response.text
    assert hashlib.sha256(response.content).hexdigest() == file["sha256"]


def all_builds(server: Server) -> list[dict[str, Any]]:
    builds: list[dict[str, Any]] = []
    path = "/api/v1/builds?limit=1000"
    while path:
        page = server.get(path).json()
        builds, path = builds + page["builds"], page["next"]
    return builds


def shown(server: Server) -> set[Item]:
    """What the API shows. Every file of it is downloaded, and must be whole."""
    items: set[Item] = {("project", p["name"]) for p in server.api("GET", "projects")["projects"]}
    for build in all_builds(server):
        if build.get("keeping") == "unfetched":
            continue
        assert_served_whole(server, build)
        assert server.get(build["url"] + ".metadata").ok or build["filename"].endswith(".tar.gz")
        items.add(("build", build["sha256"], build["filename"], build["cuda"], build["status"]))
    for bundle in server.api("GET", "bundles")["bundles"]:
        files = server.api("GET", f"bundles/{bundle['id']}")["files"]
        for file in [bundle, *(file for file in files if not file["link"])]:
            assert_served_whole(server, file)
        items.add(("bundle", str(bundle["id"]), bundle["sha256"], len(files)))
    for advisory in server.api("GET", "advisories")["advisories"]:
        if advisory["patch"]:
            assert_served_whole(server, advisory["patch"])
            items.add(("patch", str(advisory["id"]), advisory["patch"]["sha256"]))
    return items


def migrate(connection: sqlite3.Connection, format_number: int) -> None:
    for migration in MIGRATIONS[:format_number]:
        connection.executescript(migration.read_text())
    connection.execute(f"PRAGMA user_version = {format_number}")


def assert_schema_matches_its_format(database: Path) -> None:
    """So no migration is half applied."""
    schema = "SELECT name, sql FROM sqlite_schema ORDER BY name"
    with closing(sqlite3.connect(":memory:")) as model:
        migrate(model, query(database, "PRAGMA user_version")[0][0])
        assert query(database, schema) == model.execute(schema).fetchall()


def take_back_to_format(database: Path, format_number: int) -> None:
    """Keeps the rows of the tables that the earlier format has."""
    newer = database.rename(database.with_suffix(".newer"))
    with closing(sqlite3.connect(database, isolation_level=None)) as connection:
        migrate(connection, format_number)
        tables = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
        names = [name for (name,) in connection.execute(tables)]
        connection.execute("ATTACH ? AS newer", (str(newer),))
        for name in names:
            columns = ", ".join(
                row[1] for row in connection.execute(f"PRAGMA main.table_info({name})")
            )
            connection.execute(f"REPLACE INTO main.{name} SELECT {columns} FROM newer.{name}")
    newer.unlink()
