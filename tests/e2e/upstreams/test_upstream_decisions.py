"""What an admin stored or decided outlasts whatever an upstream says, and any visitor."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.format_fixture import FORMATS, unpack
from tests.support.repository import Reopened, query
from tests.support.server import SIMPLE_JSON
from tests.support.upstream import Answer, Channel, Index, Links, add_upstream, fetch, keeping, sync
from tests.support.waiting import wait_until
from tests.support.wheels import Dist, bulky_wheel, make_wheel

VARIABLE = "WHEELYARD_UPSTREAM_LAB"


def status(server, file, **options):
    return server.get(f"/files/{file.sha256}/{file.filename}", **options).status_code


def answer_404_once(server, host, project="demo"):
    page = host.answers.pop(f"/simple/{project}/")
    server.get(f"/simple/{project}/")
    host.answers[f"/simple/{project}/"] = page


def test_a_synced_file_outlasts_a_404_and_gc(cache, index, host):
    host.missing = Answer(status=404, headers={"Cache-Control": "no-cache"})
    file = index.add(make_wheel())
    sync(cache, "demo")
    page = host.answers.pop("/simple/demo/")
    assert cache.get("/simple/demo/").status_code == 404 and status(cache, file) == 410
    assert f"kept: {file.sha256}" in cache.command("gc").stdout
    host.answers["/simple/demo/"] = page
    assert status(cache, file) == 200 and keeping(cache, file.sha256) == "synced"
    assert cache.command("gc").returncode == 0 and host.whole_fetches() == 1
    cache.restart("--offline")
    assert cache.listed("demo") == [file.sha256] and status(cache, file) == 200


def test_a_mistyped_url_takes_nothing_that_is_synced(cache, index, host):
    host.missing = Answer(status=404, headers={"Cache-Control": "no-cache"})
    file = index.add(make_wheel())
    sync(cache, "demo")
    cache.restart("--upstream", index.url + "s")
    assert cache.listed("demo") == cache.listed("demo") == [file.sha256]
    assert cache.command("gc").returncode == 0
    cache.restart("--offline")
    assert status(cache, file) == 200


@pytest.mark.parametrize("is_synced", [False, True])
def test_what_the_index_removes_is_not_served_and_can_be_given_up(cache, index, is_synced):
    malware = index.add(make_wheel(version="2"))
    sync(cache, "demo") if is_synced else fetch(cache, malware)
    good = index.add(make_wheel())
    index.remove(malware)
    assert cache.listed("demo") == [good.sha256] and status(cache, malware) == 410
    cache.restart("--offline")
    assert status(cache, malware) == 410
    cache.command("gc")
    assert cache.stored_files() == [malware.sha256] * is_synced
    assert cache.command("delete", malware.sha256).returncode == 0
    cache.command("gc")
    assert not cache.stored_files() and cache.command("check").returncode == 0


def test_a_visitor_cannot_evict_what_a_sync_has_counted_on(start_server, host, other_host):
    server = start_server("--cache-size", "1.5M", "--upstream", (index := Index(other_host)).url)
    links = Links(host, "/wheels.html")
    first, second = (links.add(bulky_wheel(1 << 20, name)) for name in "ab")
    add_upstream(server, "lab", links.url, "--kind", "links")
    fetch(server, first)
    answer = host.answers[second.path]
    answer.stop_at, answer.gate = 10, threading.Event()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(server.command, "upstream", "sync", "lab", "--yes")
        wait_until(lambda: host.asked(second.path))
        others = [index.add(bulky_wheel(1 << 20, name)) for name in "cd"]
        for other in others:
            fetch(server, other)
        wait_until(lambda: keeping(server, others[0].sha256) == "evicted")
        answer.gate.set()
        assert running.result().returncode == 0
    assert keeping(server, first.sha256) == keeping(server, second.sha256) == "synced"


BLANK_PAGES = {
    "sign-in": Answer(b"<html><form action='/login'><a href='/help'>Help</a></form></html>"),
    "empty list": Answer(b'{"files": []}', headers={"Content-Type": SIMPLE_JSON}),
    "redirect": Answer(status=302, headers={"Location": "/login"}),
    "redirect to nothing": Answer(status=302, headers={"Location": "/nothing"}),
}


@pytest.mark.parametrize("kind", BLANK_PAGES)
@pytest.mark.parametrize("has_serial", [False, True])
def test_a_blank_page_is_a_failure(start_server, host, kind, has_serial):
    index = Index(host) if has_serial else Channel(host, "cpu")
    server, file = start_server("--upstream", index.url), index.add(make_wheel())
    fetch(server, file)
    host.missing, host.answers["/login"] = Answer(status=404), BLANK_PAGES["sign-in"]
    host.answers[f"{index.path}/demo/"] = BLANK_PAGES[kind]
    assert server.listed("demo") == [file.sha256] and status(server, file) == 200
    wait_until(lambda: server.api("GET", "upstreams/default")["failure"])


def test_a_page_without_its_serial_adds_files_but_removes_none(cache, index, host):
    def write_without_serial():
        index.write("demo")
        del host.answers["/simple/demo/"].headers["X-PyPI-Last-Serial"]

    old, new = index.add(make_wheel()), index.add(make_wheel(version="2"))
    fetch(cache, new)
    index.files = [old]
    write_without_serial()
    assert cache.listed("demo") == [old.sha256, new.sha256] and status(cache, new) == 200
    assert "serial" in cache.command("upstream", "list").stdout
    index.files = [old, new]
    newest = index.add(make_wheel(version="3"))
    write_without_serial()
    wait_until(lambda: cache.listed("demo")[-1] == newest.sha256)


def test_an_empty_page_with_a_serial_is_a_removal(cache, index):
    file = index.add(make_wheel())
    fetch(cache, file)
    index.remove(file)
    assert cache.get("/simple/demo/").status_code == 404 and status(cache, file) == 410


def test_a_deletion_outlasts_a_404_a_forgetting_and_another_address(cache, index, host):
    host.missing = Answer(status=404, headers={"Cache-Control": "no-cache"})
    good, malware = index.add(make_wheel()), index.add(make_wheel(version="2"))
    fetch(cache, malware)
    cache.api("DELETE", f"builds/{malware.sha256}")
    answer_404_once(cache, host)
    assert cache.listed("demo") == [good.sha256] and status(cache, malware) == 410
    assert cache.command("project", "forget", "demo").returncode == 0
    assert cache.listed("demo") == [good.sha256] and status(cache, malware) == 410
    index.remove(malware)
    index.add(malware.source, has_hash=False, path="/elsewhere/" + malware.filename)
    url = cache.files("demo")[-1]["url"]
    cache.request("HEAD", url + ".metadata")
    wait_until(lambda: cache.get(url, stream=True).status_code == 410)


def test_a_yank_outlasts_the_upstream_s_own_and_its_removal(server, index):
    file = index.add(make_wheel())
    add_upstream(server, "lab", index.url, "--keep", "link")
    server.get(server.files("demo")[0]["url"])
    wait_until(lambda: keeping(server, file.sha256) == "linked")
    server.api("PATCH", f"builds/{file.sha256}", {"yanked": True})
    for file.yanked in (True, False):
        index.write("demo")
        assert server.files("demo")[0]["yanked"] is True
    server.api("DELETE", "upstreams/lab")
    add_upstream(server, "lab", index.url)
    assert server.files("demo")[0]["yanked"] is True


def test_another_project_s_page_cannot_take_a_synced_file(cache, index):
    victim = make_wheel()
    odd = index.add(Dist("odd-1.0-py3-none-any.whl", victim.data), has_metadata=False)
    sync(cache, "odd")
    index.add(victim)
    cache.get("/simple/demo/")
    assert keeping(cache, odd.sha256) == "synced"


@pytest.fixture
def guarded(start_server, index):
    server = start_server(env={VARIABLE: "s3cr3t"})
    add_upstream(server, "lab", index.url, "--project", "vendor*", "--auth-env", VARIABLE)
    file = index.add(make_wheel("vendor"))
    assert server.get("/simple/vendor/", token=server.admin).ok
    assert status(server, file, token=server.admin) == 200
    wait_until(lambda: keeping(server, file.sha256) == "cached")
    return server


def test_an_upstream_stays_private_until_it_is_made_public(guarded, index):
    again = ["upstream", "add", "lab", index.url, "--project", "vendor*", "--min-age", "1d"]
    assert "--public" in guarded.command(*again).stderr
    assert guarded.get("/simple/vendor/").status_code == status(guarded, index.files[0]) == 401
    assert guarded.command(*again, "--public").returncode == 0
    assert guarded.get("/simple/vendor/").status_code == status(guarded, index.files[0]) == 200


@pytest.mark.parametrize("is_merged", [False, True])
def test_a_token_reads_a_private_upstream_only_within_its_glob(guarded, index, host, is_merged):
    file, unread = index.files[0], index.add(make_wheel("vendor-two"))
    if is_merged:
        guarded.publish(make_wheel("vendor", "0.1"))
        guarded.api("PATCH", "projects/vendor", {"merge": True})
    paths = ["/simple/vendor/", "/", "/api/v1/builds", f"/api/v1/builds/{file.sha256}"]
    paths += ["/proxy/lab/simple/vendor/", f"/builds/{file.sha256}/"]
    inside, outside = guarded.token("read", "vendor"), guarded.token("upload", "mine")
    for token in (inside, outside, inside, outside):
        for path in paths:
            text = guarded.get(path, token=token).text.replace(path, "")
            assert (file.filename in text or f"/{file.sha256}" in text) == (token == inside), path
        assert status(guarded, file, token=token) == (200 if token == inside else 404)
        assert status(guarded, unread, token=token) == 404
    assert not host.asked("/vendor-two/")


@pytest.mark.parametrize("first", ["stage", "look-up", "nothing"])
def test_private_means_the_same_in_any_order(cache, index, host, first):
    index.add(make_wheel("ours", "9"))
    if first == "stage":
        cache.publish(make_wheel("ours"), stage="rc")
    elif first == "look-up":
        cache.listed("ours")
    result = cache.command("project", "set", "ours", "--private")
    assert result.returncode == 0 and ("--merge" in result.stderr) == (first == "look-up")
    asked = len(host.seen)
    page = cache.get("/simple/ours/", token=cache.admin)
    assert page.ok and ".whl" not in page.text and len(host.seen) == asked


def test_a_list_takes_from_the_index_only_the_names_that_it_was_added_with(
    cache, index, other_host
):
    links = Links(other_host, "/wheels.html")
    real, _ = index.add(make_wheel("numpy")), index.add(make_wheel("mine", "9"))
    mine = links.add(make_wheel("mine"))
    add = ["upstream", "add", "lab", links.url, "--kind", "links"]
    assert "from no index: mine" in cache.command(*add).stderr
    links.add(make_wheel("numpy", "99"))
    for change in ([], ["--min-age", "1s"]):
        assert cache.command(*add, *change).returncode == 0
        assert cache.listed("mine") == [mine.sha256] and cache.listed("numpy") == [real.sha256]
        cache.api("DELETE", "projects/numpy"), cache.api("DELETE", "projects/mine")
    assert "numpy" in cache.api("GET", "upstreams/lab")["warning"]
    assert cache.listed("mine") == [mine.sha256]


def test_a_project_with_synced_files_is_not_forgotten(cache, index):
    file = index.add(make_wheel())
    sync(cache, "demo")
    cache.restart()
    assert cache.command("upstream", "remove", "default").returncode == 0
    assert cache.api("GET", "projects/demo")["builds"] == 1
    refusal = cache.command("project", "forget", "demo")
    assert refusal.returncode == 1 and "synced" in refusal.stderr
    cache.command("gc")
    assert status(cache, file) == 200


@pytest.mark.parametrize("flags", [["--project", "corp-*"], ["--auth-env", VARIABLE, "--public"]])
def test_a_page_that_redirects_to_another_index_is_not_there(start_server, host, other_host, flags):
    server, public = start_server(env={VARIABLE: "s3cr3t"}), Index(other_host)
    stranger = public.add(make_wheel("corp-x", "99"))
    host.answers["/simple/corp-x/"] = Answer(
        status=302, headers={"Location": f"{public.url}/corp-x/", "Cache-Control": "no-cache"}
    )
    flags = ["corp", f"{host.url}/simple", *flags, "--allow-host", other_host.address]
    add_upstream(server, *flags)
    assert server.get("/simple/corp-x/").status_code == 404 and not other_host.seen
    add_upstream(server, *flags, "--page-origin", public.url)
    assert server.listed("corp-x") == [stranger.sha256]


@pytest.mark.parametrize("by_admin", [False, True])
def test_the_upgrade_tells_an_admin_s_deletion_from_an_upstream_s(program, tmp_path, by_admin):
    admin = json.loads((FORMATS / "8/expected.json").read_text())["admin"]
    server = Reopened(program, tmp_path, admin)
    unpack(FORMATS / "8", server.data)
    catalog = server.data / "catalog.sqlite"
    delete = "UPDATE builds SET deleted = '2026-01-01T00:00:00Z' WHERE keeping = 2 RETURNING sha256"
    [(sha256,)] = query(catalog, delete)
    if by_admin:
        log = "INSERT INTO changes (time, action, subject) VALUES ('', 'build.delete', ?)"
        query(catalog, log, sha256)
    assert server.command("check").returncode == 0
    state = "SELECT deleted NOT NULL, withdrawn NOT NULL FROM builds WHERE sha256 = ?"
    assert query(catalog, state, sha256) == [(by_admin, not by_admin)]
