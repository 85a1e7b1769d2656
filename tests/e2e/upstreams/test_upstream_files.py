"""An upstream's files on their way through, and in the cache."""

import contextlib
import hashlib
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from tests.support.clients import Clients, installed_mark
from tests.support.server import RELEASE, Server
from tests.support.upstream import Answer, add_upstream, fetch, keeping
from tests.support.waiting import wait_until
from tests.support.wheels import Dist, bulky_wheel, make_wheel

MIB = 1 << 20
CUT = requests.exceptions.ChunkedEncodingError


def url_of(server, project="demo"):
    return server.files(project)[-1]["url"]


def hold_back(host, file):
    """The upstream sends a third of it, and the rest when the gate is set."""
    answer = host.answers[file.path]
    answer.stop_at, answer.gate = file.size // 3, threading.Event()
    return answer.gate


def test_bytes_flow_before_the_download_ends_and_one_fetch_serves_all(cache, index, host):
    file = index.add(bulky_wheel(3 * MIB))
    gate, url = hold_back(host, file), url_of(cache)
    leaver, staller, *others = (cache.get(url, stream=True) for _ in range(10))
    assert all(
        response.raw.read(MIB // 2) == file.source.data[: MIB // 2]
        for response in [leaver, *others]
    )
    assert cache.metric("upstream_transfers") == 1
    leaver.close()
    gate.set()
    assert all(response.raw.read() == file.source.data[MIB // 2 :] for response in others)
    wait_until(lambda: keeping(cache, file.sha256) == "cached")
    assert staller.content == cache.get(url).content == file.source.data
    assert len(host.asked(".whl")) == 1
    assert staller.headers["Cache-Control"] == "public, max-age=31536000, immutable"
    assert cache.stored_files() == [file.sha256]


def test_a_transfer_outlives_its_only_client(cache, index, host):
    file = index.add(bulky_wheel(MIB))
    gate = hold_back(host, file)
    cache.get(url_of(cache), stream=True).close()
    gate.set()
    wait_until(lambda: keeping(cache, file.sha256) == "cached")


def test_memory_stays_flat_for_a_file_over_2_gib(index, tmp_path):
    path = tmp_path / "demo-1.0.tar.gz"
    path.touch()
    os.truncate(path, (2 << 30) + MIB)
    file = index.add(path)
    server = Server(
        RELEASE,
        tmp_path,
        ["--upstream", index.url, "--cache-size", "0"],
    )
    try:
        assert (
            hashlib.file_digest(server.get(url_of(server), stream=True).raw, "sha256").hexdigest()
            == file.sha256
        )
        wait_until(lambda: keeping(server, file.sha256) == "evicted")
        assert server.peak_memory_mib() < 40
    finally:
        server.stop()


@pytest.mark.parametrize("state", ["cold", "arriving", "cached"])
def test_head_and_ranges(cache, index, host, state):
    file = index.add(bulky_wheel(3 * MIB))
    data, gate, url = file.source.data, hold_back(host, file), url_of(cache)
    first = cache.get(url, stream=True) if state != "cold" else None
    if state == "cached":
        gate.set()
        wait_until(lambda: keeping(cache, file.sha256) == "cached")
    head = cache.request("HEAD", url).headers
    assert (head["Content-Length"], head["Accept-Ranges"]) == (str(file.size), "bytes")
    tails = {
        f"{file.size - 99}-{file.size - 1}": data[-99:],
        "-16384": data[-16384:],
        f"{2 * MIB}-": data[2 * MIB :],
    }
    for asked, expected in tails.items():
        response = cache.get(url, headers={"Range": f"bytes={asked}", "If-Range": head["ETag"]})
        assert (response.status_code, response.content) == (206, expected)
    assert cache.get(url, headers={"Range": f"bytes={file.size}-"}).status_code == 416
    assert host.whole_fetches() == (state != "cold")
    assert cache.get(url, headers={"Range": "bytes=0-9"}).content == data[:10]
    gate.set()
    assert cache.get(url, headers={"Range": "bytes=5-", "If-Range": '"other"'}).content == data
    assert not first or first.content == data


@pytest.mark.parametrize(
    "shape", [{"has_ranges": False}, {"has_ranges": False, "is_chunked": True}]
)
@pytest.mark.parametrize("tool", [["pip"], ["uv", "pip"]])
def test_clients_install_from_a_plain_upstream(cache, index, host, tmp_path, shape, tool):
    file = index.add(make_wheel(mark="plain"), has_hash=False, has_metadata=False)
    host.answers[file.path] = Answer(file.source.data, **shape)
    Clients(tmp_path, f"{cache.url}/simple/").run(*tool, "install", "--target=site", "demo")
    assert installed_mark(tmp_path / "site", "demo") == "plain"
    wait_until(lambda: cache.files("demo")[0]["hashes"] == {"sha256": file.sha256})


def test_a_cut_is_resumed_where_a_hash_vouches(cache, index, host):
    file = index.add(bulky_wheel(MIB))
    host.answers[file.path].stop_at = 1000
    assert cache.get(url_of(cache)).content == file.source.data
    assert host.asked(".whl")[1]["Range"] == f"bytes=1000-{file.size - 1}"


@pytest.mark.parametrize("has_hash", [True, False])
@pytest.mark.parametrize("is_chunked", [True, False])
def test_a_cut_keeps_nothing(cache, index, host, has_hash, is_chunked):
    file = index.add(bulky_wheel(MIB), has_hash=has_hash)
    host.answers[file.path] = Answer(
        file.source.data, has_ranges=False, is_chunked=is_chunked, stop_at=MIB // 2
    )
    url = url_of(cache)
    with contextlib.suppress(CUT):
        assert cache.get(url).status_code == 503
    wait_until(lambda: not cache.stored_files())
    host.answers[file.path] = file.answer()
    assert cache.get(url).content == file.source.data


@pytest.mark.parametrize("is_chunked", [True, False])
def test_nobody_gets_the_whole_of_a_wrong_file(cache, index, host, is_chunked):
    file = index.add(bulky_wheel(MIB))
    wrong, gate = bytes(file.size), threading.Event()
    host.answers[file.path] = Answer(wrong, is_chunked=is_chunked, stop_at=MIB // 2, gate=gate)
    url = url_of(cache)
    responses = [cache.get(url, stream=True) for _ in range(3)]
    gate.set()
    for response in responses:
        with pytest.raises(CUT):
            b"".join(response.iter_content(MIB))
    for asked in (f"{file.size - 1}-", "-1", "0-"):
        refusal = cache.get(url, headers={"Range": f"bytes={asked}"})
        assert refusal.status_code == 503 and "other bytes" in refusal.text
    assert len(host.asked(".whl")) == 1 and not cache.stored_files()


def test_a_kill_leaves_nothing_that_is_served(cache, index, host):
    file = index.add(bulky_wheel(MIB))
    gate, url = hold_back(host, file), url_of(cache)
    assert cache.get(url, stream=True).raw.read(1000)
    cache.process.kill()
    cache.process.communicate()
    gate.set()
    cache.start(["--offline"])
    assert cache.get(url).status_code == 404 and not cache.stored_files()


def test_a_hashless_file_is_pinned_to_the_bytes_first_seen(start_server, index, host):
    file = index.add(make_wheel(mark="first"), has_hash=False)
    server = start_server("--upstream", index.url, "--cache-size", "0")
    url = url_of(server)
    assert server.api("GET", "builds")["builds"][0]["sha256"] is None
    assert server.get(url).content == file.source.data
    wait_until(
        lambda: server.files("demo")[0]["hashes"] and keeping(server, file.sha256) == "evicted"
    )
    assert server.listed("demo") == [file.sha256]
    assert server.get(url).content == file.source.data
    wait_until(lambda: host.whole_fetches() == 2 and not server.stored_files())
    host.answers[file.path] = Answer(make_wheel(mark="other").data)
    with contextlib.suppress(CUT):
        assert server.get(url).status_code == 503
    assert "other bytes than it did at first" in server.get(url).text


def test_an_error_page_is_never_pinned(cache, index, host):
    file = index.add(make_wheel(), has_hash=False)
    host.answers[file.path] = Answer(b"<html>Please log in</html>")
    cache.get(url_of(cache))
    wait_until(lambda: "was not kept" in cache.log.read_text())
    host.answers[file.path] = file.answer()
    wait_until(lambda: cache.get(url_of(cache)).content == file.source.data)


def test_new_bytes_under_an_old_name_are_withheld_until_an_admin_agrees(cache, index):
    old = index.add(make_wheel(mark="old"), path="/demo-1.0-py3-none-any.whl")
    fetch(cache, old)
    index.remove(old)
    new = index.add(make_wheel(mark="new"), path=old.path)
    assert cache.listed("demo") == [old.sha256]
    assert "other bytes under an old name" in cache.log.read_text()
    assert cache.get(f"/files/{new.sha256}/{new.filename}").status_code == 409
    cache.api("DELETE", f"builds/{old.sha256}")
    assert cache.listed("demo") == [new.sha256]


def test_a_file_that_fails_inspection_is_kept_with_a_warning(cache, index):
    file = index.add(Dist("demo-1.0-cp312-cp312-linux_x86_64.whl", b"no zip"), has_metadata=False)
    fetch(cache, file)
    (build,) = cache.api("GET", "builds?gpu=a100")["builds"]
    assert build["verdict"] == "unknown" and "could not be inspected" in build["warnings"][0]


def test_one_upstream_cannot_hide_another_s_file_by_listing_its_hash(cache, index):
    victim = index.add(make_wheel())
    fetch(
        cache, index.add(Dist("thief-1.0-py3-none-any.whl", victim.source.data), has_metadata=False)
    )
    fetch(cache, victim)
    assert cache.api("GET", f"builds/{victim.sha256}")["project"] == "demo"


def test_a_local_version_that_the_metadata_lacks_leaves_the_name(cache, index, tmp_path):
    wheel = make_wheel(mark="found")
    file = index.add(Dist("demo-1.0+cu121-py3-none-any.whl", wheel.data), has_metadata=False)
    old_url = url_of(cache)
    fetch(cache, file)
    assert cache.files("demo")[0]["filename"] == wheel.filename
    assert cache.get(old_url).content == wheel.data
    Clients(tmp_path, f"{cache.url}/simple/").run("pip", "install", "--target=site", "demo")


def test_the_least_used_is_evicted_but_nothing_that_could_be_lost(start_server, index, tmp_path):
    server = start_server("--cache-size", "3.5M")
    add_upstream(server, "lab", index.url, "--removed", "keep")
    synced, gone, used, unused, last = (index.add(bulky_wheel(MIB, name)) for name in "abcde")
    hosted = server.publish(bulky_wheel(4 * MIB, "own"))
    (tmp_path / "r.txt").write_text("a\n")
    assert server.command("upstream", "sync", "-r", tmp_path / "r.txt").returncode == 0
    for file in (gone, used, unused):
        fetch(server, file)
    index.remove(gone)
    assert server.listed("b") == [gone.sha256]
    fetch(server, used), fetch(server, last)
    kept = sorted(file.sha256 for file in (synced, gone, used, last, hosted))
    wait_until(lambda: server.stored_files() == kept)
    assert server.listed("d") == [unused.sha256]
    assert server.command("check").returncode == 0
    assert server.get(f"/files/{unused.sha256}/{unused.filename}").content == unused.source.data


def test_cold_transfers_are_bounded_and_hold_up_no_page(cache, index, host):
    files = [index.add(bulky_wheel(3000, version=str(n))) for n in range(52)]
    gates = [hold_back(host, file) for file in files]
    urls = [file["url"] for file in cache.files("demo")]
    with ThreadPoolExecutor(len(urls)) as pool:
        downloads = [pool.submit(cache.get, url) for url in urls]
        wait_until(lambda: len(host.asked(".whl")) == 48 and cache.metric("connections") > 52)
        assert cache.listed("demo") and cache.metric("upstream_transfers") == 48
        for gate in gates:
            gate.set()
        assert [download.result().content for download in downloads] == [
            file.source.data for file in files
        ]


def test_a_file_past_the_upload_limit_is_refused(start_server, index):
    index.add(bulky_wheel(MIB))
    server = start_server("--upstream", index.url, "--max-upload", "1M")
    assert "--max-upload" in server.get(url_of(server)).text


@pytest.mark.parametrize(
    ("lock", "install"),
    [
        ("uv lock", "uv sync --frozen --no-cache"),
        ("pip lock demo", "uv pip install --no-cache --target=.venv -r pylock.toml"),
    ],
)
def test_a_lock_installs_after_eviction_and_a_restart_without_a_page(
    start_server, index, host, tmp_path, lock, install
):
    index.add(make_wheel(mark="locked"))
    flags = ["--upstream", index.url, "--cache-size", "0"]
    server = start_server(*flags)
    clients = Clients(tmp_path, f"{server.url}/simple/")
    (tmp_path / "pyproject.toml").write_text(
        '[project]\nname = "app"\nversion = "1"\ndependencies = ["demo"]\n'
    )
    clients.run(*lock.split())
    server.get(url_of(server))
    wait_until(lambda: server.api("GET", "builds")["builds"][0]["keeping"] == "evicted")
    server.stop()
    server.start([*flags, "--listen", f"127.0.0.1:{server.port}"])
    pages = len(host.asked("/"))
    clients.run(*install.split())
    assert installed_mark(tmp_path / ".venv", "demo") == "locked" and len(host.asked("/")) == pages


def test_uv_s_proxy_mode_locks_the_upstream_s_own_urls(start_server, index, host, tmp_path):
    file = index.add(make_wheel(version="1.0+cu128", mark="proxied"))
    clients = Clients(tmp_path, index.url)

    def run_through_a_new_server(*command):
        server = start_server("--upstream", index.url)
        (tmp_path / "pyproject.toml").write_text(f"""
            [project]
            name = "app"
            version = "1"
            dependencies = ["demo"]
            [[tool.uv.index]]
            name = "real"
            url = "{index.url}"
            artifact-base-url = "{host.url}/packages"
            default = true
            [[tool.uv.proxy-index]]
            name = "wheelyard"
            url = "{server.url}/proxy/default/simple"
            artifact-base-url = "{server.url}/proxy/default/packages"
            proxy-for = "real"
            """)
        clients.run("uv", *command, "--no-cache", "--preview")

    del clients.env["UV_DEFAULT_INDEX"]
    run_through_a_new_server("lock")
    assert f'"{host.url}{file.path}"' in (tmp_path / "uv.lock").read_text()
    run_through_a_new_server("sync", "--frozen")
    assert installed_mark(tmp_path / ".venv", "demo") == "proxied"
    assert {headers["User-Agent"] for headers in host.asked()} == {"wheelyard"}
