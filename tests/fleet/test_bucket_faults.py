"""A store that is down, slow or wrong."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.support.bundles import add_bundle, post_patch
from tests.support.faults import FAULTY
from tests.support.scenarios import KEPT, NEW
from tests.support.small_store import SmallStore, after_spaces
from tests.support.stress import GcRace, assert_sound, large_wheel, race_for_one_name


@pytest.fixture
def server(start_server, faulty_proxy):
    started = start_server(env=faulty_proxy.env)
    started.publish(KEPT)
    faulty_proxy.seen.clear()
    return started


def test_with_the_store_down_an_upload_gets_503_and_nothing_is_lost(start_server, seaweed, bucket):
    server = start_server(env=bucket.env)
    server.publish(KEPT)
    member = add_bundle(server, {"liba.so": b"a"})["files"][0]["url"]
    seaweed.stop()
    try:
        refusal = server.post(NEW)
        assert refusal.status_code == 503 and "file store" in refusal.text
        assert server.get(member).status_code == 503
        assert (
            server.listed("demo") == [KEPT.sha256]
            and server.get("/simple/fresh/").status_code == 404
        )
        checked = server.command("check")
        assert checked.returncode == 1 and "damaged" not in checked.stdout
        assert server.stored_files() == []
    finally:
        seaweed.start()
    server.publish(NEW)
    assert_sound(server)


def test_passing_failures_are_retried_and_lasting_ones_only_so_often(server, faulty_proxy):
    faulty_proxy.script("PUT", "", "error", "drop", "garble")
    server.publish(NEW)
    assert faulty_proxy.count("PUT") == 4
    faulty_proxy.script("GET", KEPT.sha256, "cut", "error", "cut")
    assert_sound(server)
    faulty_proxy.script("PUT", "", *["error"] * 99)
    assert server.post(NEW).status_code == 503 and faulty_proxy.count("PUT") == 8
    faulty_proxy.script("PUT", "", "page")
    assert server.post(NEW).status_code == 503
    assert_sound(server)


def test_an_upload_in_parts_recovers_or_leaves_nothing(server, faulty_proxy, bucket):
    large = large_wheel(33)
    faulty_proxy.script("PUT", "partNumber=2", *["error"] * 4)
    assert server.post(large).status_code == 503
    assert bucket.unfinished() == [] and list(bucket.objects()) == [KEPT.sha256]
    faulty_proxy.script("POST", "uploadId", "late-error")
    server.publish(large)
    assert_sound(server)


def test_a_request_that_is_never_answered_times_out(start_server, faulty_proxy):
    server = start_server("--s3-timeout", "1", env=faulty_proxy.env)
    faulty_proxy.script("PUT", "", "hold")
    server.publish(NEW)
    assert faulty_proxy.holding.is_set() and faulty_proxy.count("PUT") > 1


@pytest.mark.parametrize("transfer", ["PUT", "GET", "DELETE"])
def test_the_catalog_takes_changes_during_a_transfer(server, faulty_proxy, transfer):
    """An upload, the search of stored wheels for a patch's target, and gc."""
    note = {"level": "note", "project": "demo", "text": {"en": "Mind."}}
    advisory = server.api("POST", "advisories", note)["id"]
    server.api("DELETE", f"builds/{server.publish(NEW).sha256}")
    work = {
        "PUT": lambda: server.post(NEW).ok,
        "GET": lambda: post_patch(server, advisory, "demo/_core.so", b"new").ok,
        "DELETE": lambda: server.command("gc").returncode == 0,
    }
    faulty_proxy.script(transfer, "", "hold")
    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(work[transfer])
        try:
            assert faulty_proxy.holding.wait(120)
            server.api("PATCH", f"builds/{KEPT.sha256}", {"yanked": True})
            assert not slow.done() and faulty_proxy.count(transfer) == 1 + (transfer == "PUT")
        finally:
            faulty_proxy.released.set()
    assert slow.result()


def test_the_losers_of_a_race_for_one_name_are_left_to_gc(server, bucket):
    race_for_one_name(server, "1")
    assert "kept" not in server.command("gc").stdout
    assert set(bucket.objects()) == {KEPT.sha256, *server.listed("rival")}


def test_gc_leaves_an_object_whose_row_is_about_to_commit(bucket, tmp_path):
    race = GcRace(FAULTY, tmp_path, bucket.env)
    try:
        race.run(False, race.first_point(False, "unlink ./tmp/upload"))
    finally:
        race.server.stop()


def test_a_join_that_sends_under_a_byte_a_second_is_waited_for(start_server):
    """libcurl averages over five seconds, so this cannot be brief."""
    with closing(SmallStore()) as store:
        store.fates["join"] = [after_spaces(10, pause=1.4)]
        start_server("--s3-timeout", "3", env=store.env).publish(large_wheel(32))
        assert store.seen.count("join") == 1


def test_only_a_join_may_outlast_twenty_timeouts(start_server):
    """Side by side, since each waits that long."""
    with closing(SmallStore()) as store, ThreadPoolExecutor(2) as pool:
        store.fates = {action: [after_spaces(115, pause=0.2)] for action in ("join", "put")}
        server = start_server("--s3-timeout", "1", env=store.env)
        list(pool.map(server.publish, [large_wheel(32), NEW]))
        assert (store.seen.count("join"), store.seen.count("put")) == (1, 2)
