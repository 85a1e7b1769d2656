"""What S3 allows a store to do, and SeaweedFS does not."""

import subprocess

import pytest

from tests.support.repository import fetch
from tests.support.server import ROOT
from tests.support.small_store import SmallStore, after_spaces, document, lose_answer, refusal
from tests.support.stress import large_wheel
from tests.support.wheels import make_wheel

SMALL = make_wheel()


@pytest.fixture
def store():
    started = SmallStore()
    yield started
    started.close()


@pytest.fixture
def server(store, start_server):
    started = start_server(env=store.env)
    started.publish(SMALL)
    return started


@pytest.fixture(scope="module")
def large():
    """It goes in two parts."""
    return large_wheel(32)


def key_of(store, sha256):
    folder = next(iter(store.objects))[:-68]
    return f"{folder}/{sha256[:2]}/{sha256}"


def test_a_listing_is_read_as_xml(server, store):
    key = key_of(store, "0" * 64)
    listing = f"""<s3:ListBucketResult xmlns:s3="urn:s3">
        <!-- <IsTruncated>true</IsTruncated> -->
        <s3:Contents a="b"><s3:Key><![CDATA[{key}]]></s3:Key><s3:Size>&#55;</s3:Size></s3:Contents>
        </s3:ListBucketResult>"""
    store.fates["list_objects"] = [lambda work: (200, listing.encode())]
    assert "kept: 1" in server.command("gc", "--dry-run").stdout


@pytest.mark.parametrize(
    "listing",
    [
        b"",
        b"<ListBucketResult><Contents><Key>cut sho",
        b"<html><ListBucketResult/></html>",
        b"<?xml version='1.0' encoding='EUC-JP'?><ListBucketResult>\xff\xff</ListBucketResult>",
        b"<!DOCTYPE a [<!ENTITY b 'c'>]><ListBucketResult>&b;</ListBucketResult>",
        b"<ListBucketResult>" + b"<a>" * 100_000,
    ],
    ids=["empty", "cut", "page", "encoding", "entity", "deep"],
)
def test_what_is_no_listing_is_not_taken_for_an_empty_one(server, store, listing):
    store.fates["list_objects"] = [lambda work: (200, listing)]
    result = server.command("check", "--quick")
    assert result.returncode == 1 and "no bucket's listing" in result.stderr
    assert result.stderr.count("\n") == 1


@pytest.fixture(params=["as installed", "unable to sign"])
def libcurl(request, store, tmp_path):
    """Some versions sign a plus wrongly, so nothing may depend on libcurl's signatures."""
    if request.param == "unable to sign":
        shim, source = tmp_path / "shim.so", ROOT / "tests/support/curl_without_signing.c"
        subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", shim, source], check=True)
        store.env |= {"LD_PRELOAD": str(shim), "ASAN_OPTIONS": "verify_asan_link_order=0"}


def test_ids_and_tokens_are_signed_whatever_they_hold(libcurl, server, store, large):
    store.fates["put_part"] = [lambda work: refusal(400, "InvalidRequest")]
    assert "InvalidRequest" in server.post(large).text
    assert "abort" in store.seen and not store.uploads

    server.publish(large)
    assert fetch(f"{server.url}/files/{large.sha256}/{large.filename}").content == large.data

    store.objects |= {key_of(store, f"{number:064}"): b"" for number in range(5)}
    assert "kept: 5" in server.command("gc", "--dry-run").stdout


def test_silence_counts_from_the_last_byte(start_server, store):
    store.fates["put"] = [after_spaces(1, pause=4.5)]
    start_server("--s3-timeout", "1", env=store.env).publish(SMALL)
    assert store.seen.count("put") > 1


def lose_the_end(work):
    work()
    return 200, [b"  "]


def test_a_join_may_begin_with_white_space(server, store, large):
    store.fates["join"] = [after_spaces(3, pause=0)]
    server.publish(large)
    assert store.seen[-1] == "join" and store.seen.count("join") == 1


@pytest.mark.parametrize(
    "fates",
    [[lose_answer], [lose_answer] * 4, [lose_the_end]],
    ids=["one answer", "every answer", "the end"],
)
def test_a_join_whose_answer_was_lost_has_still_worked(server, store, large, fates):
    store.fates["join"] = list(fates)
    server.publish(large)
    assert store.objects[key_of(store, large.sha256)] == large.data


def test_a_join_that_made_no_whole_object_fails_without_blaming_the_settings(server, store, large):
    def lose_a_part(work):
        work()
        store.objects[key_of(store, large.sha256)] = large.data[: 32 << 20]

    store.fates["join"] = [lose_a_part]
    refused = server.post(large)
    assert refused.status_code == 503 and "NoSuchUpload; try again" in refused.text


def test_a_damaged_copy_is_not_taken_for_the_result_of_a_join(server, store, large):
    key = key_of(store, large.sha256)
    store.objects[key] = bytes(len(large.data))
    store.fates["join"] = [lambda work: refusal(400, "InvalidPart")]
    assert server.post(large).status_code == 503
    store.fates["join"] = [lose_answer]
    server.publish(large)
    assert store.objects[key] == large.data


def test_the_other_requests_can_be_repeated_too(server, store, large):
    store.fates = {action: [lose_answer] for action in ("start", "put_part", "abort", "delete")}
    store.fates["put_part"].append(lambda work: refusal(409, "OperationAborted"))
    server.api("DELETE", f"builds/{server.publish(large).sha256}")
    assert "unfinished uploads: 1" in server.command("gc").stdout
    assert not store.uploads and list(store.objects.values()) == [SMALL.data]


@pytest.mark.parametrize("habit", ["usual", "ignores_folders", "needs_prefix"])
def test_gc_drops_every_unfinished_upload_of_its_own_and_no_other(server, store, habit):
    store.habit = habit
    foreign = ["a b+c", f"wheelyard/0/00/{'0' * 64}", "ü&<"]
    # A page ends between two uploads of one key.
    for key in [*foreign, *[key_of(store, digit * 64) for digit in "111123"]]:
        store.begin_upload(key)
    assert "unfinished uploads: 6" in server.command("gc").stdout
    assert [key for key, _ in store.uploads] == foreign


def test_a_foreign_key_that_xml_cannot_hold_does_not_stop_gc(server, store):
    store.begin_upload("\x01")
    store.begin_upload(key_of(store, "1" * 64))
    assert "unfinished uploads: 1" in server.command("gc").stdout


@pytest.mark.parametrize("marker", ["", "<NextKeyMarker>same</NextKeyMarker>"])
def test_gc_fails_if_it_cannot_reach_the_last_page(server, store, marker):
    page = document("ListMultipartUploadsResult", f"<IsTruncated>true</IsTruncated>{marker}")
    store.fates["list_uploads"] = [lambda work: (200, page)] * 10
    result = server.command("gc")
    assert result.returncode == 1 and "does not come to an end" in result.stderr
