"""A writer and two replicas behind nginx, with SeaweedFS and Litestream. -s shows the figures."""

import base64
import hashlib
import io
import os
import random
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from tests.support.clients import Clients, file_sha256, installed_mark
from tests.support.cold import PASCAL, add_kernels
from tests.support.fleet import Fleet
from tests.support.waiting import wait_until
from tests.support.wheels import make_wheel

WHEEL_MIB = int(os.environ.get("FLEET_WHEEL_MIB", "128"))


@pytest.fixture
def fleet(nginx, bucket, tmp_path_factory):
    fleet = Fleet(tmp_path_factory.mktemp("fleet"), nginx, bucket)
    try:
        fleet.start()
        yield fleet
    finally:
        fleet.close()


@pytest.fixture
def clients(nginx, tmp_path):
    clients = Clients(tmp_path, f"{nginx.url}/simple/")
    clients.env |= nginx.trust
    return clients


def publish(fleet, clients, path, query=""):
    sent = clients.twine(f"{fleet.nginx.url}/legacy/{query}", fleet.admin, path)
    assert sent.returncode == 0, sent.stdout
    for replica in fleet.replicas:
        replica.wait_for(f"/simple/{path.name.split('-')[0]}/", file_sha256(path))


def install(clients, installer, project):
    target = clients.new_folder()
    cache = "--no-cache-dir" if installer == "pip" else "--no-cache"
    clients.run(*installer.split(), "install", cache, "--target", target, project)
    return target


def save_large_wheel(folder):
    """Gives its path, and the hash of its one large member."""
    dist = make_wheel("large")
    block, digest = random.Random(1).randbytes(1 << 20), hashlib.sha256()
    with (
        zipfile.ZipFile(io.BytesIO(dist.data)) as small,
        zipfile.ZipFile(folder / dist.filename, "w") as wheel,
    ):
        with wheel.open("large/data", "w", force_zip64=True) as member:
            for number in range(WHEEL_MIB):
                chunk = number.to_bytes(4) + block[4:]
                member.write(chunk)
                digest.update(chunk)
        encoded = base64.urlsafe_b64encode(digest.digest()).rstrip(b"=")
        line = b"large/data,sha256=%s,%d\n" % (encoded, WHEEL_MIB << 20)
        for name in small.namelist():
            wheel.writestr(name, (line if name.endswith("RECORD") else b"") + small.read(name))
    return folder / dist.filename, digest.hexdigest()


def test_a_large_wheel_goes_up_in_flat_memory_and_comes_down_through_a_replica(fleet, clients):
    path, member_hash = save_large_wheel(clients.folder)
    idle = fleet.writer.peak_memory_mib()
    publish(fleet, clients, path)
    peak = fleet.writer.peak_memory_mib()
    print(
        f"\n{WHEEL_MIB} MiB wheel: the writer's peak memory went from {idle:.0f} to {peak:.0f} MiB"
    )
    assert peak - idle < 32

    for installer in ("pip", "uv pip"):
        assert file_sha256(install(clients, installer, "large") / "large/data") == member_hash
    assert "/simple/" not in fleet.writer.output() and "/files/" not in fleet.writer.output()
    assert any("/files/" in replica.output() for replica in fleet.replicas)
    assert not list(fleet.writer.data.glob("files/*/*"))


def test_advisories_reach_busy_replicas_and_outlast_the_store(fleet, clients, seaweed):
    dist = make_wheel()
    publish(fleet, clients, dist.save(clients.folder))
    refused = fleet.replicas[0].post(make_wheel("other"))
    assert (refused.status_code, fleet.nginx.url in refused.text) == (403, True)

    def read_until(done, replica):
        while not done.is_set():
            assert replica.get(f"/api/v1/builds/{dist.sha256}").status_code == 200

    def wait_until_listed(hashes):
        for replica in fleet.replicas:
            wait_until(lambda r=replica: r.listed("demo") == hashes, "the replica agrees")

    done = Event()
    with ThreadPoolExecutor(4) as pool:
        readers = [pool.submit(read_until, done, replica) for replica in fleet.replicas * 2]
        try:
            began = time.monotonic()
            rule = {"level": "unstable", "project": "demo", "text": "Hangs"}
            advisory = fleet.writer.api("POST", "advisories", rule)
            wait_until_listed([])
            print(f"\nan advisory reached both replicas in {time.monotonic() - began:.1f} s")
        finally:
            done.set()
    for reader in readers:
        reader.result()

    seaweed.stop()
    late = make_wheel("late").save(clients.folder)
    upload = ["-u", f"__token__:{fleet.admin}", "-F", f"content=@{late}", fleet.nginx.url]
    assert clients.run("curl", "-sS", "-w", "%{http_code}", *upload).endswith("503")
    assert fleet.writer.get("/simple/late/").status_code == 404
    fleet.writer.api("DELETE", f"advisories/{advisory['id']}")
    assert [replica.listed("demo") for replica in fleet.replicas] == [[], []]

    seaweed.start()
    wait_until_listed([dist.sha256])
    publish(fleet, clients, late)
    assert fleet.writer.run("bin/wheelyard", "check").returncode == 0


def test_installs_go_on_without_the_writer_and_a_promoted_replica_takes_uploads(fleet, clients):
    publish(fleet, clients, make_wheel(mark="before").save(clients.folder))
    old, (chosen, other) = fleet.writer, fleet.replicas
    assert "a writer's catalog" in old.run("libexec/wheelyard/catalog", "follow").stderr
    assert "stop wheelyard-follow" in chosen.run("libexec/wheelyard/catalog", "promote").stderr

    old.kill()
    (old.data / "catalog.sqlite").rename(old.data / "moved")
    assert "a writer's catalog" in old.run("libexec/wheelyard/catalog", "promote").stderr
    (old.data / "moved").rename(old.data / "catalog.sqlite")
    wait_until(lambda: other.get("/healthz").json()["catalog_age_seconds"] >= 3, "it has aged")
    assert installed_mark(install(clients, "pip", "demo"), "demo") == "before"
    match = f"{fleet.nginx.url}/api/v1/match?project=demo"
    assert "matches" in clients.run("curl", "-fsS", "--data-binary", "gpu=a100", match)

    fleet.promote(chosen)
    # The old writer comes back, and can no longer reach the replicas.
    old.start()
    old.start_unit("wheelyard-replicate")
    old.publish(make_wheel("stray"))
    publish(fleet, clients, make_wheel(version="2.0", mark="after").save(clients.folder))
    assert installed_mark(install(clients, "uv pip", "demo"), "demo") == "after"
    assert installed_mark(install(clients, "uv pip", "demo==1.0"), "demo") == "before"
    assert other.get("/simple/stray/").status_code == 404
    wait_until(lambda: len(list(other.data.glob("copy-*"))) == 1, "the old copy is removed")


def test_replicas_serve_what_is_cached_and_leave_a_miss_to_the_writer(fleet, clients, index, host):
    file = index.add(make_wheel(mark="theirs"))
    fleet.writer.api("PUT", "upstreams/lab", {"urls": [index.url]})
    for replica in fleet.replicas:
        replica.wait_for("/healthz", "upstreams")
        miss = replica.get("/simple/demo/")
        assert (miss.status_code, miss.headers["Location"]) == (
            307,
            f"{fleet.nginx.url}/simple/demo/",
        )
    assert not host.seen
    install(clients, "pip", "demo")
    for replica in fleet.replicas:
        replica.wait_for(f"/api/v1/builds/{file.sha256}", '"cached"')
    fleet.writer.kill()
    asked = len(host.seen)
    install(clients, "uv pip", "demo")
    assert len(host.seen) == asked and installed_mark(clients.folder, "demo") == "theirs"


@pytest.mark.parametrize("installer", ["pip", "uv pip"])
def test_a_cold_view_is_right_through_replicas_and_a_bucket(
    fleet, nginx, index, tmp_path, installer
):
    add_kernels(index)
    fleet.writer.api("PUT", "upstreams/lab", {"urls": [index.url]})
    for replica in fleet.replicas:
        replica.wait_for("/healthz", "upstreams")
    clients = Clients(tmp_path, f"{nginx.url}{PASCAL}/simple/")
    clients.env |= nginx.trust
    for _ in ("cold", "warm"):
        assert installed_mark(install(clients, installer, "kernels"), "kernels") == "1.0"
