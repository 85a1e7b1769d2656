"""Whatever changes, a server with warm caches agrees with one that has just started."""

import itertools
import random
import time
from contextlib import suppress

import pytest

from tests.support.binaries import elf
from tests.support.bundles import post_bundle, tar_bytes
from tests.support.pages import answer
from tests.support.repository import query
from tests.support.server import RELEASE, SIMPLE_JSON, Server
from tests.support.stacks import extension, torch
from tests.support.upstream import Index, add_upstream, keeping
from tests.support.waiting import wait_until
from tests.support.wheels import make_variant, make_wheel

PROJECTS = ["demo", "torch", "vision", "far"]
VIEWS = ["", "/gpu=gtx-1080", "/gpu=none", "/torch=2.6", "/stage=rc", "/view=lab", "/gpu=zx-1"]
PATHS = [f"{view}/simple/{name}/" for view in VIEWS for name in PROJECTS]
PATHS += ["/simple/", "/projects/", "/?cc=6.1", "/projects/demo/", "/advisories/", "/bundles/"]


class World:
    def __init__(self, server, host, folder, seed):
        self.server, self.folder, self.rng = server, folder, random.Random(seed)
        self.indexes = [Index(host, f"/{name}", age=600) for name in "ab"]
        for number, index in enumerate(self.indexes):
            index.add(make_wheel("far", str(number)))
            index.add(make_wheel("demo", f"9.{number}"))
        self.numbers, self.hashes = itertools.count(), []
        self.tokens = {"read": server.token("read"), "glob": server.token("read", "de*")}

    def pick(self, *options):
        return self.rng.choice(options)

    def send(self, method, path, body=None):
        self.server.request(method, f"/api/v1/{path}", self.server.admin, json=body)

    def upload(self, **fields):
        number, release = next(self.numbers), self.pick("2.6.0", "2.8.0")
        wheel = self.pick(
            make_wheel(version=self.pick("1", "2"), mark=str(number)),
            make_wheel(version="0.1.dev" + str(number)),
            torch(release),
            extension("vision", str(number), release),
            make_variant("cu128"),
        )
        facts = self.pick({"cc": "6.1"}, {"cc": "9.0"}, {"cuda": "12.4"}, {"accelerator": "none"})
        if self.server.post(wheel, facts | fields).ok:
            self.hashes.append(wheel.sha256)

    def stage(self):
        self.upload(stage="rc")

    def end_stage(self):
        self.send(*self.pick(("POST", "stages/rc/promote"), ("DELETE", "stages/rc")))

    def change_build(self):
        changes = {"yanked": self.pick("a", "b", False)}, {"facts": {"cc": self.pick("6.1", "9.0")}}
        self.send("PATCH", f"builds/{self.pick(*self.hashes)}", self.pick(*changes))

    def command(self):
        self.server.command(
            *self.pick("yank", "delete", "delete --forget", "rescan").split(),
            self.pick(*self.hashes),
        )

    def advise(self):
        number, level = self.rng.randint(4, 6), {"level": self.pick("note", "unstable")}
        new = {**level, "project": self.pick("*", *PROJECTS), "cc": "6.1", "text": "Mind"}
        old = f"advisories/{number}"
        self.send(*self.pick(("POST", "advisories", new), ("PATCH", old, level), ("DELETE", old)))

    def change_project(self):
        key = self.pick("private", "private", "merge", "fallback", "status")
        value = self.pick("active", "quarantined") if key == "status" else self.pick(True, False)
        self.send("PATCH", f"projects/{self.pick(*PROJECTS)}", {key: value})

    def bundle(self):
        libraries = tar_bytes({"liba.so": elf("liba.so")})
        post_bundle(self.server, libraries, version=str(next(self.numbers)))

    def name_view(self):
        self.send("PUT", "views/lab", {"selectors": self.pick("cc=6.1", "cc=9.0")})

    def add_gpu(self):
        (self.folder / "gpus").write_text(f"name,compute_capability\nZX 1,{self.pick(6.1, 9.0)}\n")
        self.server.command("reference", "add", "--table=gpus", self.folder / "gpus")

    def change_upstream(self):
        name = self.pick("one", "two")
        with suppress(AssertionError):
            add_upstream(self.server, name, self.pick(*self.indexes).url, "--project", "far,demo")
        if self.pick(True, False, False):
            self.send("DELETE", f"upstreams/{name}")

    def download(self):
        page = self.server.get("/simple/far/", headers={"Accept": SIMPLE_JSON})
        for file in page.json()["files"] if page.ok else []:
            if self.server.get(file["url"]).ok:
                sha256 = file["hashes"]["sha256"]
                wait_until(lambda own=sha256: keeping(self.server, own) != "unfetched")

    def change_tokens(self):
        self.send("DELETE", f"tokens/{self.rng.randint(2, 4)}")
        self.tokens["late"] = self.server.token("read", self.pick("vision", "torch"))

    def answers(self, server):
        readers = [{}, *({"Authorization": f"Bearer {token}"} for token in self.tokens.values())]
        forms = itertools.cycle([{}, {"Accept": SIMPLE_JSON}, {"Accept-Encoding": "identity"}])
        return {
            (path, number): answer(server, path, **reader, **next(forms))
            for number, reader in enumerate(readers)
            for path in PATHS
        }


KINDS = [World.upload, World.stage, World.end_stage, World.change_build, World.command]
KINDS += [World.advise, World.change_project, World.bundle, World.name_view, World.add_gpu]
KINDS += [World.change_upstream, World.download, World.change_tokens]


@pytest.mark.parametrize("seed", range(2))
def test_every_reader_gets_the_same_from_the_cache(server, host, tmp_path, seed):
    world = World(server, host, tmp_path, seed)
    (tmp_path / "data").symlink_to(server.data)
    truth = Server(RELEASE, tmp_path, ["--page-cache", "0"])
    truth.stop()
    for _ in range(8):
        world.upload()
    changes, before, changed = world.rng.sample(KINDS * 2, 2 * len(KINDS)), world.answers(server), 0
    for change in changes:
        change(world)

        kept = world.answers(server)
        truth.start(["--page-cache", "0"])
        true = world.answers(truth)
        truth.stop()
        for key in true:
            assert true[key] == kept[key], (change.__name__, key)
        before, changed = kept, changed + (kept != before)
    assert changed > len(changes) / 3 and server.metric("page_cache_hits_total") > 500


def test_a_page_outlives_changes_elsewhere_and_views_share_it(server):
    server.publish(make_wheel(), cc="9.0")
    server.get("/simple/demo/")
    server.publish(make_wheel("other"))
    hits, size = server.metric("page_cache_hits_total"), server.metric("page_cache_bytes")
    server.get("/simple/demo/")
    assert server.metric("page_cache_hits_total") == hits + 1
    server.get("/gpu=h100/simple/demo/")
    assert 0 < server.metric("page_cache_bytes") - size < size / 4


def test_a_remembered_token_expires_on_time(start_server):
    server = start_server("--private")
    server.publish(make_wheel())
    token, end = server.token("read"), int(time.time()) + 2
    stamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(end))
    query(server.data / "catalog.sqlite", f"UPDATE tokens SET expires = '{stamp}' WHERE id = 2")
    while time.time() < end - 0.5:
        assert server.get("/simple/demo/", token=token).ok
    time.sleep(max(0, end - time.time()) + 0.02)
    assert server.get("/simple/demo/", token=token).status_code == 401
