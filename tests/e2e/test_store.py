"""What S3 allows a store to do, and SeaweedFS does not."""

import pytest

from tests.support.small_store import SmallStore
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
