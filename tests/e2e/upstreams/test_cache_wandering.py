"""Seeded walks through bad answers, visitors, eviction, gc and restarts."""

import contextlib
import random

import pytest
import requests

from tests.support.large_pages import write_page
from tests.support.repository import query, stored_path
from tests.support.server import RELEASE, SIMPLE_JSON
from tests.support.upstream import Answer, fetch, folder_size, keeping, sync
from tests.support.waiting import wait_until
from tests.support.wheels import bulky_wheel, make_wheel

MIB = 1 << 20
CACHE_MIB = 2
# As docs/reference/upstreams.md states it, with the repository's own files.
BOUND = (CACHE_MIB + 10) * MIB + MIB
DECIDED = """SELECT sha256, keeping <= 1, deleted, iif(own_yank, yanked, NULL), notes FROM builds
    WHERE keeping <= 1 OR deleted NOT NULL OR own_yank OR notes NOT NULL
    UNION ALL SELECT name, hosted, status, private, merges FROM projects
    WHERE hosted OR status != 'active' ORDER BY 1"""


@pytest.fixture
def program():
    """It is the quicker, and the walks are long."""
    return RELEASE


class Walk:
    def __init__(self, server, index, seed):
        self.server, self.index, self.host = server, index, index.host
        self.random = random.Random(seed)
        self.host.missing = Answer(status=404, headers={"Cache-Control": "no-cache"})
        self.files = []
        self.stale = {}
        for name in ("synced", "deleted", "yanked", "blocked", "secret", "own", "a", "b", "c"):
            for version in "123":
                self.stale[name] = self.host.answers.get(f"/simple/{name}/")
                self.files.append(index.add(bulky_wheel(300_000, name, version)))
        for number in range(8):
            write_page(self.host, f"long{number}", 1500, metadata_size=200_000 * (number == 0))
        self.good = dict(self.host.answers)
        self.decide()
        self.decided = query(server.data / "catalog.sqlite", DECIDED)

    def newest(self, project):
        return [file for file in self.files if file.project == project][-1]

    def decide(self):
        server = self.server
        sync(server, "synced")
        self.own = server.publish(make_wheel("own"))
        for name in ("deleted", "yanked"):
            fetch(server, self.newest(name))
        server.api("DELETE", f"builds/{self.newest('deleted').sha256}")
        server.api("PATCH", f"builds/{self.newest('yanked').sha256}", {"yanked": "ours"})
        server.api("PATCH", "projects/blocked", {"status": "quarantined"})
        server.api("PATCH", "projects/secret", {"private": True})
        query(server.data / "catalog.sqlite", "UPDATE cached_lists SET used = 0")  # an hour passes

    def misbehave(self):
        file = self.random.choice(self.files)
        page = f"/simple/{file.project}/"
        path = self.random.choice([page, page, page, file.path])
        whole, as_json = self.good[path], {"Content-Type": SIMPLE_JSON}
        self.host.answers[path] = self.random.choice(
            [
                self.host.missing,
                Answer(status=500),
                Answer(b'{"files": []}', headers=as_json),
                Answer(b'{"files": []}', headers=as_json | {"X-PyPI-Last-Serial": "999"}),
                Answer(b"<html><body>Please sign in</body></html>"),
                self.stale[file.project],
                Answer(self.stale[file.project].body, headers=as_json),
                Answer(status=302, headers={"Location": "/login"}),
                Answer(status=302, headers={"Location": "/simple/a/"}),
                Answer(whole.body, headers=as_json, has_ranges=False, stop_at=100),
            ]
        )

    def recover(self):
        self.host.answers.update(self.good)
        self.index.serial += 1000
        for project in self.stale:
            self.index.write(project)

    def visit_page(self):
        project = self.random.choice(list(self.stale))
        text = self.server.get(f"/simple/{project}/").text
        barred = [f for f in self.files if f.project in ("blocked", "secret", "own")]
        assert not any(file.sha256 in text for file in [*barred, self.newest("deleted")])

    def visit_file(self):
        file = self.random.choice(self.files)
        with contextlib.suppress(requests.exceptions.ChunkedEncodingError):
            answer = self.server.get(f"/files/{file.sha256}/{file.filename}")
            if answer.ok:
                assert answer.content == file.source.data and file is not self.newest("deleted")
                assert file.project not in ("blocked", "secret", "own")

    def visit_long(self):
        assert len(self.server.files(f"long{self.random.randrange(8)}")) == 1500

    def visit_metadata(self):
        for file in self.random.sample(self.server.files("long0"), 10):
            assert len(self.server.get(file["url"] + ".metadata").content) == 200_000

    def collect(self):
        assert self.server.command("gc").returncode == 0

    def restart(self):
        self.server.stop()
        url = self.index.url
        flags = self.random.choice([["--upstream", url + "s"], ["--offline"], []])
        self.server.start([*flags, "--cache-size", f"{CACHE_MIB}M"])
        self.visit_page(), self.server.get("/simple/synced/")
        self.server.stop()
        self.server.start(["--upstream", url, "--cache-size", f"{CACHE_MIB}M"])

    def step(self):
        steps = {self.misbehave: 6, self.recover: 1, self.visit_page: 8, self.visit_file: 8}
        steps |= {self.visit_long: 2, self.visit_metadata: 1, self.collect: 1, self.restart: 1}
        self.random.choices(list(steps), list(steps.values()))[0]()
        assert query(self.server.data / "catalog.sqlite", DECIDED) == self.decided
        for sha256 in (self.newest("synced").sha256, self.own.sha256):
            assert stored_path(self.server.data, sha256).exists()
        assert folder_size(self.server.data) < BOUND


@pytest.mark.parametrize("seed", range(4))
def test_nothing_that_an_admin_decided_changes_and_the_folder_stays_small(
    start_server, index, seed
):
    server = start_server("--upstream", index.url, "--cache-size", f"{CACHE_MIB}M")
    walk = Walk(server, index, seed)
    for _ in range(150):
        walk.step()
    walk.recover()
    synced = walk.newest("synced")
    wait_until(lambda: synced.sha256 in server.get("/simple/synced/").text)
    wait_until(
        lambda: (
            '"yanked":"ours"' in server.get("/simple/yanked/", headers={"Accept": SIMPLE_JSON}).text
        )
    )
    assert keeping(server, synced.sha256) == "synced" and index.host.whole_fetches(synced.path) == 1
    assert server.command("check").returncode == 0
