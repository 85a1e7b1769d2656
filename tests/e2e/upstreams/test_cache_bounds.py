"""Whatever a visitor can make the server keep of an upstream has a bound, on disk and in memory."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.large_pages import write_page
from tests.support.repository import query
from tests.support.server import RELEASE, SIMPLE_JSON, Server
from tests.support.upstream import Answer, fetch, folder_size, keeping, sync
from tests.support.waiting import wait_until
from tests.support.wheels import bulky_wheel, make_wheel

MIB = 1 << 20
# The rows that are not counted, room that the catalog has yet to use again, and its log.
OVERHEAD = 10 * MIB


@pytest.fixture
def start_release(index, tmp_path):
    started = []

    def start(*flags):
        started.append(Server(RELEASE, tmp_path, ["--upstream", index.url, *flags]))
        return started[-1]

    yield start
    for server in started:
        server.stop()


def test_metadata_counts_and_is_evicted(start_release, host):
    server = start_release("--cache-size", "1M")
    write_page(host, "big", 300, metadata_size=100_000)
    files = server.files("big")
    for file in files + files[:3]:
        assert len(server.get(file["url"] + ".metadata").content) == 100_000
    assert folder_size(server.data) < MIB + OVERHEAD and not host.asked(".whl")


def test_lists_are_evicted_and_nothing_shows_it(start_release, index, host):
    server = start_release("--cache-size", "2M")
    synced, cached, unused = (index.add(make_wheel(version=v)) for v in "321")
    lone = index.add(make_wheel("lone"))
    sync(server, "demo")
    query(server.data / "catalog.sqlite", "UPDATE cached_lists SET used = 0")  # an hour passes
    fetch(server, cached), server.files("lone")
    before = server.files("demo")
    for number in range(30):
        write_page(host, f"p{number}", 1000)
        assert len(server.files(f"p{number}")) == 1000
    assert folder_size(server.data) < 2 * MIB + OVERHEAD
    assert server.metric("upstream_cache_bytes") <= 2 * MIB
    names = [project["name"] for project in server.api("GET", "projects")["projects"]]
    assert "lone" not in names and "p0" not in names and "p29" in names
    host.outage = Answer(status=500)
    assert synced.sha256 in server.listed("demo") and unused.sha256 not in server.listed("demo")
    assert server.get("/simple/lone/").status_code == 503
    host.outage = None
    assert server.get(f"/files/{lone.sha256}/{lone.filename}").content == lone.source.data
    assert server.files("demo") == before and server.command("check").returncode == 0


def test_a_list_is_not_evicted_under_its_reader(start_release, host):
    server = start_release("--cache-size", "0")
    names = [f"p{number}" for number in range(6)]
    for name in names:
        write_page(host, name, 2500)
    with ThreadPoolExecutor(4) as pool:
        assert {len(files) for files in pool.map(server.files, names * 3)} == {2500}


def test_forgetting_gives_the_room_back(start_release, host):
    server = start_release()
    write_page(host, "big", 150, metadata_size=100_000)
    for file in server.files("big"):
        server.get(file["url"] + ".metadata")
    assert folder_size(server.data) > 14 * MIB
    assert server.command("project", "forget", "big").returncode == 0
    assert folder_size(server.data) < 3 * MIB


def test_files_that_wait_for_inspection_count(start_release, index):
    server = start_release("--cache-size", "2M")
    files = [index.add(bulky_wheel(MIB, version=str(number))) for number in range(60)]
    urls, largest = [file["url"] for file in server.files("demo")], 0
    with ThreadPoolExecutor(4) as pool:
        for file, answer in zip(files, pool.map(server.get, urls), strict=True):
            assert answer.content == file.source.data
            largest = max(largest, folder_size(server.data / "tmp"))
    assert largest < 7 * MIB


def test_a_file_that_the_cache_is_too_small_for_evicts_no_other(start_server, index):
    server = start_server("--upstream", index.url, "--cache-size", "1M")
    small, large = index.add(make_wheel()), index.add(bulky_wheel(2 * MIB, "large"))
    fetch(server, small)
    assert server.get(server.files("large")[0]["url"]).content == large.source.data
    wait_until(lambda: keeping(server, large.sha256) == "evicted")
    assert keeping(server, small.sha256) == "cached"


def test_fetching_again_leaves_nothing_more_in_the_log(start_server, index):
    server = start_server("--upstream", index.url, "--cache-size", "0")
    file = index.add(make_wheel())
    url = server.files("demo")[0]["url"]
    for _ in range(4):
        assert server.get(url).content == file.source.data
        wait_until(lambda: keeping(server, file.sha256) == "evicted" and not server.stored_files())
    server.command("gc")
    assert server.command("log").stdout.count(file.sha256) == 1


def test_the_log_keeps_only_an_upstream_s_latest_changes(cache, index):
    file = index.add(make_wheel())
    fetch(cache, file)
    many = """WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 600)
        INSERT INTO changes (time, action, subject) SELECT '', 'upstream.follow', i FROM n"""
    query(cache.data / "catalog.sqlite", many)
    index.remove(file)
    cache.get("/simple/demo/")
    kept = "SELECT count(*), max(details) FROM changes WHERE action = 'upstream.follow'"
    [(count, details)] = query(cache.data / "catalog.sqlite", kept)
    assert count == 500 and file.filename in details


@pytest.mark.parametrize(("count", "most_mib"), [(15_000, 64), (50_000, 192)])
def test_a_long_page_is_served_within_bounds_while_uploads_go_on(
    start_release, host, count, most_mib
):
    server, done = start_release(), threading.Event()
    write_page(host, "big", count)

    def upload_until_done():
        number = 0
        while not done.is_set():
            server.publish(make_wheel("own", str(number := number + 1)))
            rows = query(server.data / "catalog.sqlite", "SELECT count(*) FROM upstream_files")
            yield rows[0][0]

    with ThreadPoolExecutor(4) as pool:
        uploading = pool.submit(lambda: list(upload_until_done()))
        try:
            wait_until(lambda: server.get("/simple/big/").ok)
            assert len(server.files("big")) == count
            views = ["/cp312", "/gpu=a100", "/cp311/platform=linux"]
            assert all(pool.map(lambda view: server.files("big", view), views))
        finally:
            done.set()
    assert any(0 < rows < count for rows in uploading.result())
    assert server.peak_memory_mib() < most_mib


def test_many_long_pages_at_once_stay_within_bounds(start_release, host):
    server, names = start_release(), [f"p{number}" for number in range(24)]
    for name in names:
        write_page(host, name, 5000)
    with ThreadPoolExecutor(len(names)) as pool:
        assert all(pool.map(lambda n: wait_until(lambda: server.get(f"/simple/{n}/").ok), names))
    assert server.peak_memory_mib() < 128


def test_an_unchanged_page_without_an_etag_is_not_merged_again(cache, host):
    write_page(host, "big", 50)
    del host.answers["/simple/big/"].headers["ETag"]
    files = cache.files("big")
    query(cache.data / "catalog.sqlite", "UPDATE upstream_files SET tag = 'untouched'")
    assert cache.files("big") == files and len(host.seen) == 2
    tags = query(cache.data / "catalog.sqlite", "SELECT DISTINCT tag FROM upstream_files")
    assert tags == [("untouched",)]


def test_a_long_page_follows_its_changes_across_batches(cache, host):
    for count in (2500, 1200, 3100):
        write_page(host, "big", count)
        wait_until(lambda count=count: len({f["url"] for f in cache.files("big")}) == count)


LINK = '<a href="big-{0}-py3-none-any.whl"{1}>x</a>'
SWOLLEN = {
    "base": lambda: (
        f'<base href="/{"x" * 1_000_000}/">' + "".join(LINK.format(n, "") for n in range(2000))
    ),
    "short base": lambda: (
        f'<base href="/{"x" * 3900}/">' + "".join(LINK.format(n, "") for n in range(49_000))
    ),
    "notes": lambda: "".join(
        LINK.format(n, " data-yanked='" + '"' * 500 + "'") for n in range(49_000)
    ),
    "tags": lambda: "".join(
        LINK.format(n, "").replace("py3", ".".join("a" * 100)) for n in range(49_000)
    ),
}


@pytest.mark.parametrize("kind", SWOLLEN)
def test_a_page_that_would_swell_is_refused(start_release, host, kind):
    server = start_release()
    host.page("/simple/big/", SWOLLEN[kind]())
    refusal = server.get("/simple/big/", headers={"Accept": SIMPLE_JSON})
    assert refusal.status_code == 503 and "its" in refusal.text
    assert server.peak_memory_mib() < 192 and folder_size(server.data) < OVERHEAD
