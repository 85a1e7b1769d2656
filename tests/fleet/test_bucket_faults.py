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
def server(start_server, relay):
    started = start_server(env=relay.env)
    started.publish(KEPT)
    relay.seen.clear()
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


def test_passing_failures_are_retried_and_lasting_ones_only_so_often(server, relay):
    relay.script("PUT", "", "error", "drop", "garble")
    server.publish(NEW)
    assert relay.count("PUT") == 4
    relay.script("GET", KEPT.sha256, "cut", "error", "cut")
    assert_sound(server)
    relay.script("PUT", "", *["error"] * 99)
    assert server.post(NEW).status_code == 503 and relay.count("PUT") == 8
    relay.script("PUT", "", "page")
    assert server.post(NEW).status_code == 503
    assert_sound(server)


def test_an_upload_in_parts_recovers_or_leaves_nothing(server, relay, bucket):
    large = large_wheel(33)
    relay.script("PUT", "partNumber=2", *["error"] * 4)
    assert server.post(large).status_code == 503
    assert bucket.unfinished() == [] and list(bucket.objects()) == [KEPT.sha256]
    relay.script("POST", "uploadId", "late-error")
    server.publish(large)
    assert_sound(server)


def test_a_request_that_is_never_answered_times_out(start_server, relay):
    server = start_server("--s3-timeout", "1", env=relay.env)
    relay.script("PUT", "", "hold")
    server.publish(NEW)
    assert relay.holding.is_set() and relay.count("PUT") > 1


@pytest.mark.parametrize("transfer", ["PUT", "GET", "DELETE"])
def test_the_catalog_takes_changes_during_a_transfer(server, relay, transfer):
    """An upload, the search of stored wheels for a patch's target, and gc."""
    note = {"level": "note", "project": "demo", "text": {"en": "Mind."}}
    advisory = server.api("POST", "advisories", note)["id"]
    server.api("DELETE", f"builds/{server.publish(NEW).sha256}")
    work = {
        "PUT": lambda: server.post(NEW).ok,
        "GET": lambda: post_patch(server, advisory, "demo/_core.so", b"new").ok,
        "DELETE": lambda: server.command("gc").returncode == 0,
    }
    relay.script(transfer, "", "hold")
    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(work[transfer])
        try:
            assert relay.holding.wait(120)
            server.api("PATCH", f"builds/{KEPT.sha256}", {"yanked": True})
            assert not slow.done() and relay.count(transfer) == 1 + (transfer == "PUT")
        finally:
            relay.released.set()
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
