"""Upstreams as they really answer: links that expire, other hashes, old names and rate limits."""

import hashlib
import html
import json
import time
from email.utils import formatdate

import pytest

from tests.support.clients import Clients, installed_mark
from tests.support.server import SIMPLE_JSON
from tests.support.upstream import Answer, Channel, GitHub, Index, add_upstream, keeping, sync
from tests.support.waiting import wait_until
from tests.support.wheels import make_sdist, make_wheel

WHEEL = make_wheel(mark="right")


def list_with(host, form, name, digest):
    path = f"/files/{WHEEL.filename}"
    if form == "html":
        host.page("/simple/demo/", f'<a href="{path}#{name}={digest}">x</a>')
    else:
        file = {"filename": WHEEL.filename, "url": path, "hashes": {name: digest}}
        host.page("/simple/demo/", json.dumps({"files": [file]}), SIMPLE_JSON)
    return path


@pytest.mark.parametrize("is_right", [True, False])
@pytest.mark.parametrize(
    ("form", "name", "mode"),
    [
        ("html", "md5", "cache"),
        ("html", "md5", "redirect"),
        ("html", "sha-256", "cache"),
        ("html", "sha1", "cache"),
        ("json", "sha512", "cache"),
    ],
)
def test_any_listed_hash_is_checked(start_server, host, tmp_path, form, name, mode, is_right):
    path = list_with(host, form, name, hashlib.new(name.replace("-", ""), WHEEL.data).hexdigest())
    host.answers[path] = Answer((WHEEL if is_right else make_wheel(mark="wrong")).data)
    server = start_server("--upstream", f"{host.url}/simple", "--upstream-mode", mode)
    clients = Clients(tmp_path, f"{server.url}/simple/")
    clients.attempt("pip", "install", "--retries=0", "--resume-retries=1", "--target=site", "demo")
    assert installed_mark(tmp_path / "site", "demo") == ("right" if is_right else None)


@pytest.mark.parametrize("suffix", ["", ".metadata"])
@pytest.mark.parametrize("has_hash", [True, False])
@pytest.mark.parametrize("shape", ["/f/{name}?signature={key}", "/f/{key}/{name}"])
def test_an_expired_link_is_looked_up_again(cache, host, shape, has_hash, suffix):
    file = Index(host).add(WHEEL, has_hash=has_hash)

    def sign(key):
        host.answers, host.missing = {}, Answer(status=403)
        file.path = shape.format(name=file.filename, key=key)
        host.answers[file.path] = file.answer()
        host.answers[file.path.replace(".whl", ".whl.metadata")] = Answer(file.metadata)
        host.page("/simple/demo/", file.anchor(), age=600)

    sign("old")
    url = cache.files("demo")[0]["url"]
    sign("new")
    assert cache.get(url + suffix).content == (file.metadata if suffix else WHEEL.data)
    assert host.whole_fetches(file.path) == (not suffix)


def test_a_client_is_not_sent_to_an_expired_link(start_server, index, host):
    server = start_server("--upstream", index.url, "--upstream-mode", "redirect")
    file = index.add(WHEEL)
    url = server.files("demo")[0]["url"]
    file.path += "?signature=new"
    index.write("demo")
    assert server.get(url).headers["Location"] == host.url + file.path


@pytest.mark.parametrize("has_hash", [True, False])
def test_a_file_s_url_outlasts_its_upstream_s_move(server, index, host, other_host, has_hash):
    index.add(WHEEL, has_hash=has_hash)
    add_upstream(server, "lab", index.url)
    url = server.files("demo")[0]["url"]
    host.outage, moved = Answer(status=502), Index(other_host)
    moved.add(WHEEL, has_hash=has_hash)
    add_upstream(server, "lab", moved.url)
    assert server.get(url).content == WHEEL.data


def test_a_lock_s_url_works_on_a_server_that_never_listed_it(cache, index):
    index.add(WHEEL)
    assert cache.get(f"/files/{WHEEL.sha256}/{WHEEL.filename}").content == WHEEL.data


def test_a_second_url_with_the_same_file_stands_in(server, host):
    channels = [Channel(host, name) for name in ("cpu", "cu128")]
    first, second = (channel.add(WHEEL) for channel in channels)
    add_upstream(server, "torch", *(channel.url for channel in channels))
    [listed] = server.files("demo")
    del host.answers[first.path], host.answers[second.path]
    refusal = server.get(listed["url"])
    assert refusal.status_code == 503 and "403" in refusal.text and "auth-env" not in refusal.text
    host.answers[second.path] = second.answer()
    assert server.get(listed["url"]).content == WHEEL.data


SDISTS = {
    "old-lib-1.0.tar.bz2": "1.0",
    "old-lib-1.1.tgz": "1.1",
    "old-lib-1.2-2.tar.gz": "1.2.post2",
    "old_lib-1.3.tar.xz": "1.3",
    "Old.Lib-1.7-rc1.zip": "1.7rc1",
    "old-lib-2-1.tar.gz": "2.post1",
}


def test_sdists_are_listed_under_every_name_that_pip_takes(cache, host, tmp_path):
    bodies = {name: make_sdist("old-lib", version).data for name, version in SDISTS.items()}
    links = [f"/{name}#sha256={hashlib.sha256(body).hexdigest()}" for name, body in bodies.items()]
    links += ["/old-lib-extra-1.0.tar.gz", "/old-lib-1.0.exe"]
    host.page("/simple/old-lib/", "".join(f'<a href="{html.escape(x)}">x</a>' for x in links))
    host.answers |= {f"/{name}": Answer(body) for name, body in bodies.items()}
    for file in cache.files("old-lib"):
        assert cache.get(file["url"]).content == bodies[file["filename"]]
        wait_until(lambda file=file: keeping(cache, file["hashes"]["sha256"]) == "cached")
    assert [file["filename"] for file in cache.files("old-lib")] == list(SDISTS)
    seen = Clients(tmp_path, f"{cache.url}/simple/").run(
        "pip", "index", "versions", "--pre", "old-lib"
    )
    assert ", ".join(reversed(SDISTS.values())) in seen
    for command in ("check", "gc"):
        assert cache.command(command).returncode == 0


def test_a_secret_is_read_from_its_file_at_each_use(start_server, index, host, tmp_path):
    server = start_server(env={"WHEELYARD_UPSTREAM_LAB_FILE": str(tmp_path / "secret")})
    add_upstream(server, "lab", index.url, "--auth-env", "WHEELYARD_UPSTREAM_LAB", "--public")
    index.add(WHEEL)
    assert "WHEELYARD_UPSTREAM_LAB_FILE" in server.get("/simple/demo/").text
    for secret in ("first", "renewed"):
        (tmp_path / "secret").write_text(secret + "\n")
        assert server.listed("demo") == [WHEEL.sha256]
        assert host.seen[-1][1]["Authorization"] == f"Bearer {secret}"


def test_a_sync_waits_for_a_proxy_that_is_silent_until_it_has_the_file(cache, index, host):
    file = index.add(WHEEL)
    host.answers[file.path] = lambda _: time.sleep(35) or file.answer()
    assert "1 files are synced" in sync(cache, "demo") and host.whole_fetches() == 1


@pytest.mark.parametrize("after", [None, "60", "date"])
def test_a_429_pauses_the_whole_upstream(cache, index, host, after):
    known = index.add(WHEEL)
    assert cache.listed("demo") == [known.sha256]
    after = formatdate(time.time() + 60, usegmt=True) if after == "date" else after
    host.outage = Answer(status=429, headers={"Retry-After": after} if after else {})
    for number in range(10):
        refusal = cache.get(f"/simple/name-{number}/")
        assert refusal.status_code == 503 and "rate limit" in refusal.text
    cache.stop()
    cache.start(["--upstream", index.url])
    assert cache.listed("demo") == [known.sha256] and len(host.seen) == 2


def test_a_pause_ends(cache, index, host):
    index.add(WHEEL)
    host.outage = Answer(status=429, headers={"Retry-After": "2"})
    assert cache.get("/simple/demo/").status_code == 503
    host.outage = None
    wait_until(lambda: cache.get("/simple/demo/").ok)


@pytest.fixture
def github(host):
    github = GitHub(host, host)
    for version in "54321":
        github.release(f"v{version}", make_wheel("llama", version))
    return github


def test_github_s_secondary_limit_needs_no_header(server, github, host):
    host.outage = Answer(b'{"message": "You have exceeded a secondary rate limit"}', 403)
    add_upstream(server, "gh", github.url, "--kind", "github", "--project", "llama")
    refusals = [server.get("/simple/llama/").text for _ in range(20)]
    assert all("rate limit" in text for text in refusals)
    # The command and the server may each have asked before either heard of it.
    assert len(host.seen) <= 2


@pytest.mark.parametrize("status", [502, 504])
def test_a_list_that_times_out_is_read_in_smaller_pages(server, github, host, status):
    for path in (f"{github.path}?per_page=100", f"{github.path}?per_page=30&page=2"):
        host.answers[path] = Answer(status=status)
    server.stop()
    add_upstream(server, "gh", github.url, "--kind", "github")
    assert host.seen[0][0].endswith("per_page=100")
    host.seen.clear()
    server.start()
    assert len(server.listed("llama")) == 5 and "5 files are synced" in sync(server)
    assert {"per_page=10"} == {p.split("?")[1].split("&")[0] for p, _ in host.seen if "per_" in p}


def test_a_list_that_cannot_be_read_is_named_and_not_asked_for_by_each_visitor(
    start_server, github, host, other_host
):
    server = start_server("--upstream", Index(other_host).url)
    host.outage = Answer(status=500)
    added = server.command("upstream", "add", "gh", github.url, "--kind", "github")
    assert added.returncode == 0 and "500" in added.stderr and "--project" in added.stderr
    assert {server.get(f"/simple/name-{n}/").status_code for n in range(10)} == {503}
    assert len(host.seen) == 2


def test_a_list_that_was_read_holds_up_no_name_of_the_index(start_server, github, host, other_host):
    index = Index(other_host)
    server, file = start_server("--upstream", index.url), index.add(WHEEL)
    add_upstream(server, "gh", github.url, "--kind", "github")
    host.outage = Answer(status=502)
    server.api("PATCH", "projects/llama", {"status": "active"})
    assert server.listed("demo") == [file.sha256]


def test_releases_past_github_s_cap_are_not_removed(server, github, host):
    add_upstream(server, "gh", github.url, "--kind", "github", "--keep", "link")
    sync(server)
    listed = server.files("llama")
    for size in (30, 100):
        host.answers[f"{github.path}?per_page={size}&page=3"] = Answer(status=422)
    assert "more releases" in server.command("upstream", "sync").stderr
    assert server.files("llama") == listed and server.get(listed[0]["url"]).status_code == 302
