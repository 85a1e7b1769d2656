"""Two servers share one repository: one caches pages, and the other shows what is true."""

import itertools

import pytest

from tests.support.binaries import elf
from tests.support.bundles import add_bundle, post_patch
from tests.support.pages import answer
from tests.support.server import SIMPLE_JSON, Server
from tests.support.wheels import make_wheel

LINUX = "cp311-cp311-linux_x86_64"
FIRST = make_wheel(tag=LINUX, files={"demo/a.so": elf("a.so", ["liba.so"])})
TWIN = make_wheel(tag=LINUX, mark="twin")
NOTE = {"level": "note", "project": "demo", "text": {"en": "Mind the gap"}}
PATHS = [
    *("/simple/", "/simple/demo/", "/cu90/simple/demo/", "/sm52/simple/demo/"),
    *("/", "/?cuda=9.0", "/projects/demo/", f"/builds/{FIRST.sha256}/"),
    *("/bundles/", "/advisories/", "/install.sh"),
]


@pytest.fixture
def uncached(server, tmp_path):
    (tmp_path / "data").symlink_to(server.data)
    other = Server(server.program, tmp_path, ["--page-cache", "0"])
    yield other
    assert other.metric("page_cache_hits_total") == 0
    other.stop()


def pages(server):
    return [answer(server, path) for path in PATHS]


def test_every_kind_of_change_shows_in_the_next_request(server, uncached, tmp_path):
    build, libraries = f"builds/{FIRST.sha256}", tmp_path / "libraries"
    libraries.mkdir()
    (libraries / "liba.so").write_bytes(elf("liba.so"))
    collection = make_wheel("other").save(tmp_path).parent

    def command(line, *more):
        return lambda: server.command(*line.split(), *more).check_returncode()

    changes = {
        "upload": lambda: server.publish(FIRST, cuda="9.0"),
        "twin": lambda: server.publish(TWIN, cuda="9.1"),
        "more facts": lambda: server.publish(FIRST, cc="6.1"),
        "override": lambda: server.api("PATCH", build, {"facts": {"cuda": "8.0"}}),
        "notes": lambda: server.api("PATCH", build, {"notes": {"en": "Built at dawn"}}),
        "yank": lambda: server.api("PATCH", build, {"yanked": "slow"}),
        "unyank by command": command("yank --undo", FIRST.sha256),
        "advisory": lambda: server.api("POST", "advisories", NOTE),
        "patch": lambda: post_patch(server, 4, "demo/a.so", b"patched").raise_for_status(),
        "advisory change": lambda: server.api("PATCH", "advisories/4", {"level": "unstable"}),
        "advisory removal": lambda: server.api("DELETE", "advisories/4"),
        "advisory by command": command("advisory add --level unstable --project demo --text No"),
        "its removal": command("advisory remove 5"),
        "bundle": lambda: add_bundle(server, {"liba.so": elf("liba.so")}),
        "bundle change": lambda: server.api("PATCH", "bundles/1", {"project": ["x"]}),
        "bundle removal": lambda: server.api("DELETE", "bundles/1"),
        "bundle by command": command("bundle add --name b --version 1 --project demo", libraries),
        "project": lambda: server.api("PATCH", "projects/demo", {"status": "deprecated"}),
        "project by command": command("project set demo --status active"),
        "import": command("import", collection),
        "deletion": lambda: server.api("DELETE", build),
        "deletion by command": command("delete", TWIN.sha256),
        "forgetting": lambda: server.api("DELETE", "projects/demo"),
    }
    before = pages(server)
    for name, change in changes.items():
        hits = server.metric("page_cache_hits_total")
        assert pages(server) == before and server.metric("page_cache_hits_total") > hits
        change()
        after = pages(server)
        assert after == pages(uncached), name
        assert after != before, name
        before = after


def test_cached_and_uncached_answers_are_equal(server, uncached):
    for version in range(12):
        server.publish(make_wheel(version=f"0.{version}"))
    server.publish(FIRST, cuda="9.0")
    variants = [
        {},
        {"Accept": SIMPLE_JSON},
        {"Accept-Language": "zh"},
        {"Accept-Encoding": "identity"},
        {"Accept-Encoding": "gzip;q=0, br"},
        {"Range": "bytes=5-99"},
        {"Host": "other.test"},
        {"If-None-Match": "*"},
    ]
    for path, headers in itertools.product(PATHS, variants):
        true = answer(uncached, path, **headers)
        assert [answer(server, path, **headers) for _ in range(2)] == [true, true], (path, headers)


def test_gzip_is_the_same_page_under_another_etag(server):
    for version in range(12):
        server.publish(make_wheel(version=f"0.{version}"))
    _, packed, unpacked = answer(server, "/simple/demo/")
    _, plain, text = answer(server, "/simple/demo/", **{"Accept-Encoding": "gzip;q=0"})
    assert (packed["Content-Encoding"], "Content-Encoding" in plain) == ("gzip", False)
    size = int(server.get("/simple/demo/").headers["Content-Length"])
    assert unpacked == text and size < len(text) / 2
    assert packed["ETag"] == f'W/{plain["ETag"][:-1]}-gzip"' and plain["ETag"].startswith('"')
    assert answer(server, "/simple/demo/", **{"If-None-Match": packed["ETag"]})[0] == 304
