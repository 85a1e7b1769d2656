"""A repository whose files are in SeaweedFS."""

import random
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support.bundles import add_bundle, post_patch
from tests.support.clients import Clients, installed_mark
from tests.support.repository import Reopened, fetch
from tests.support.scenarios import DELETED, FORGOTTEN, KEPT, NEW, populate
from tests.support.seaweed import ACCESS_KEY, SECRET_KEY
from tests.support.server import RELEASE, Server, run_program
from tests.support.stress import assert_sound, large_wheel
from tests.support.upstream import keeping
from tests.support.waiting import wait_until
from tests.support.wheels import bulky_wheel, make_wheel


@pytest.fixture
def server(start_server, bucket):
    return start_server(env=bucket.env)


def path_of(dist):
    return f"/files/{dist.sha256}/{dist.filename}"


@pytest.mark.parametrize("private", [False, True], ids=["public", "private"])
def test_pip_and_uv_install_through_the_redirect(start_server, bucket, private, tmp_path):
    server = start_server(*["--private"] * private, env=bucket.env)
    dist = server.publish(make_wheel(version="1.0+cu90", mark="far"))
    assert server.stored_files() == [] and list(bucket.objects()) == [dist.sha256]
    index = server.url.replace("//", f"//__token__:{server.token('read')}@" if private else "//")
    clients = Clients(tmp_path, f"{index}/simple/")
    for tool in (["pip"], ["uv", "pip"]):
        target = clients.new_folder()
        clients.run(*tool, "install", "--target", target, "demo")
        assert installed_mark(target, "demo") == "far"

    response = server.get(path_of(dist), token=server.admin if private else None)
    location, caching = response.headers["Location"], response.headers["Cache-Control"]
    lifetime = int(parse_qs(urlsplit(location).query)["X-Amz-Expires"][0])
    assert response.status_code == 302 and location.startswith(bucket.url)
    assert (caching, lifetime) == (
        ("no-store", 900) if private else ("public, max-age=3600", 172800)
    )
    assert server.get(path_of(dist)).status_code == (401 if private else 302)
    assert dist.filename in fetch(location).headers["Content-Disposition"]
    assert fetch(location, Range="bytes=-100").content == dist.data[-100:]
    for unsigned in (location.split("?")[0], location.replace(f"={lifetime}", "=600000")):
        assert fetch(unsigned).status_code == 403


def test_the_server_itself_answers_head_metadata_and_bundle_members(server):
    server.publish(KEPT)
    head = server.request("HEAD", path_of(KEPT))
    assert head.status_code == 200 and head.headers["Content-Length"] == str(len(KEPT.data))
    assert head.headers["Accept-Ranges"] == "bytes"
    assert b"Name: demo" in server.get(path_of(KEPT) + ".metadata").content

    members = {"empty.txt": b"", "liba.so": random.Random(1).randbytes(5_000_000), "libz.so": b"z"}
    bundle = add_bundle(server, members)
    assert server.get(bundle["url"]).status_code == 302
    assert len(bundle["files"]) == 3
    for file in bundle["files"]:
        assert server.get(file["url"]).content == members[file["path"]]
    part = server.get(bundle["files"][1]["url"], headers={"Range": "bytes=10-3000000"})
    assert part.status_code == 206 and part.content == members["liba.so"][10:3000001]

    server.api("PATCH", "projects/demo", {"status": "quarantined"})
    assert server.get(path_of(KEPT)).status_code == 403


def test_a_large_wheel_goes_in_parts_and_in_flat_memory(faulty_proxy, bucket, tmp_path):
    server = Server(RELEASE, tmp_path, env=faulty_proxy.env)
    try:
        server.publish(KEPT)
        before = server.peak_memory_mib()
        large = server.publish(large_wheel(70))
        assert server.peak_memory_mib() - before < 12
        assert sum("partNumber" in path for _, path in faulty_proxy.seen) == 3
        assert fetch(server.url + path_of(large)).content == large.data
        assert bucket.unfinished() == []
    finally:
        server.stop()


def test_check_gc_rescan_patches_backup_and_export_work_there(server, bucket, tmp_path):
    populate(server)
    advisory = server.api("GET", "advisories")["advisories"][0]["id"]
    assert post_patch(server, advisory, "demo/absent.so", b"new").status_code == 400
    assert post_patch(server, advisory, "demo/_core.so", b"new").ok
    assert server.post(make_wheel(mark="refused")).status_code == 409
    assert len(bucket.objects()) == 5
    key = bucket.objects()[KEPT.sha256]
    orphan = f"{key[:-68]}/00/{'0' * 64}"
    bucket.request("PUT", orphan, b"orphan")
    bucket.request("POST", f"{orphan}?uploads=", b"")

    result = server.command("gc")
    assert "Removed: 2" in result.stdout and "kept: 1" in result.stdout
    assert not {DELETED.sha256, FORGOTTEN.sha256} & set(bucket.objects())
    assert "unfinished uploads: 1" in result.stdout and bucket.unfinished() == []
    assert "Removed: 1" in server.command("gc", "--orphans").stdout
    assert KEPT.filename in server.command("rescan").stdout
    assert server.command("export", tmp_path / "site").returncode == 0
    assert next((tmp_path / "site").rglob(KEPT.filename)).read_bytes() == KEPT.data
    assert "copied: 3" in server.command("backup", tmp_path / "backup").stdout

    bucket.request("PUT", key, KEPT.data[::-1])
    assert f"{KEPT.filename} (wrong hash)" in server.command("check").stdout
    server.publish(KEPT)
    assert_sound(server)
    bucket.request("DELETE", key)
    assert f"{KEPT.filename} (missing)" in server.command("check", "--quick").stdout
    assert "repaired: 1" in server.command("check", "--repair-from", tmp_path / "backup").stdout
    assert server.stored_files() == []

    copy = Reopened(server.program, tmp_path, server.admin)
    assert copy.command("restore", tmp_path / "backup").returncode == 0
    assert_sound(copy)


def test_a_listing_of_several_pages_is_read_to_its_end(server, bucket):
    """curl expands the brackets to 1,001 keys, all before the wheel's."""
    server.publish(KEPT)
    key = bucket.objects()[KEPT.sha256]
    bucket.request("PUT", f"{key[:-62]}{'0' * 58}[0000-1000]", b"")
    assert "kept: 1001" in server.command("gc", "--dry-run").stdout
    assert_sound(server)


def test_repositories_that_share_a_bucket_leave_each_other_alone(server, start_server, bucket):
    server.publish(KEPT)
    other = start_server(env=bucket.env)
    other.publish(NEW)
    assert "Removed: 0" in other.command("gc", "--orphans").stdout
    assert set(bucket.objects()) == {KEPT.sha256, NEW.sha256}


def test_wrong_settings_are_named_and_no_key_is_told(server, bucket):
    server.publish(KEPT)
    told = ""
    for change, reason in (
        ({"URL": ""}, "keeps its files in a bucket"),
        ({"URL": bucket.url + "-absent"}, "NoSuchBucket"),
        ({"URL": bucket.endpoint}, "must name the bucket"),
        ({"URL": bucket.url.replace("//", f"//{ACCESS_KEY}:{SECRET_KEY}@")}, "without keys"),
        ({"SECRET_KEY": SECRET_KEY + "x"}, "403 SignatureDoesNotMatch"),
        ({"ACCESS_KEY": ""}, "needs the variables"),
        ({"REGION": "a:b"}, "--s3-region"),
        ({"TIMEOUT": "0"}, "--s3-timeout"),
    ):
        env = bucket.env | {f"WHEELYARD_S3_{name}": value for name, value in change.items()}
        result = run_program(server.program, "check", "--data", server.data, env=env)
        assert result.returncode == 1 and reason in result.stderr, change
        told += result.stdout + result.stderr
    unset = run_program(server.program, "serve", "--data", server.data, "--listen", "127.0.0.1:0")
    assert unset.returncode == 1 and "--s3-url" in unset.stderr

    told += server.log.read_text() + server.command("log").stdout
    told += b"".join(path.read_bytes() for path in server.data.glob("catalog*")).decode("latin-1")
    assert SECRET_KEY not in told and ACCESS_KEY not in told


def test_an_upstream_is_cached_in_the_bucket_and_evicted_from_it(
    start_server, bucket, index, tmp_path
):
    server = start_server(
        "--upstream", index.url, "--upstream-mode", "cache", "--cache-size", "1.5M", env=bucket.env
    )
    clients = Clients(tmp_path, f"{server.url}/simple/")
    for file in [index.add(bulky_wheel(1 << 20, name)) for name in ("first", "second")] * 2:
        for _ in ("cold", "warm"):
            clients.run(
                "pip", "download", "--no-cache-dir", "--dest", clients.new_folder(), file.project
            )
            wait_until(
                lambda key=file.sha256: (
                    list(bucket.objects()) == [key] and keeping(server, key) == "cached"
                )
            )
    assert index.host.whole_fetches() == 4 and server.command("check").returncode == 0
