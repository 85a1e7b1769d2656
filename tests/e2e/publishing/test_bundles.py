import hashlib
import io
import os
import random
import sys
import tarfile

import pytest

from tests.support.binaries import elf, fatbin, macho, macho_32, universal
from tests.support.bundles import add_bundle, compiled_chain, post_bundle, post_patch, tar_bytes
from tests.support.wheels import make_wheel, zip_bytes

LINUX = "cp311-cp311-linux_x86_64"


def needing(*needs, version="1.0", **options):
    return make_wheel(
        "demo", version, LINUX, files={"demo/_core.so": elf("_core.so", needs)}, **options
    )


def supply(server, dist):
    build = server.api("GET", f"builds/{dist.sha256}")
    return [f"{b['name']} {b['version']}" for b in build["bundles"]], build["missing"]


def test_a_real_import_fails_until_the_bundle_that_diagnose_names_is_there(server, clients):
    chain = compiled_chain()
    dist = server.publish(chain.wheel())
    add_bundle(server, chain.libraries, dest=str(clients.folder / "lib"))
    clients.run("pip", "install", "--target", "site-packages", "demo")
    env = {"PYTHONPATH": "site-packages", "LD_LIBRARY_PATH": "lib"}
    failed = clients.attempt(sys.executable, "-c", "import demo", env=env)
    assert failed.returncode == 1

    [finding] = server.request("POST", "/api/v1/diagnose", data=failed.stdout).json()["findings"]
    assert "libupper.so.1" in finding["cause"] and "libs 1.0" in finding["cure"]
    [step] = finding["bundles"][0]["install"]
    assert server.api("GET", f"builds/{dist.sha256}")["install"][0] == step
    # The destination is the test's own folder, which needs neither root nor the system's cache.
    clients.run("sh", "-c", step.replace(" && sudo ldconfig", "").replace("sudo ", ""))
    assert clients.run(sys.executable, "-c", "import demo; print(demo.ANSWER)", env=env) == "42\n"


def test_links_are_transitive_newest_and_for_the_right_platform(server):
    dist = needing("liba.so.1", "libcudart.so.12", "libcuda.so.1")
    assert "liba.so.1" in server.post(dist).json()["warnings"][0]
    library = elf("liba.so.1", ["libb.so.2"])
    add_bundle(server, {"liba.so.1": elf("liba.so.1", arch="aarch64")}, name="arm")
    add_bundle(server, {"liba.so.1": library}, project="other")
    assert supply(server, dist) == ([], ["liba.so.1"])

    assert "libb.so.2" in add_bundle(server, {"liba.so.1": library}, version="1.10")["warnings"][0]
    add_bundle(server, {"liba.so.1": library}, version="1.9")
    assert supply(server, dist) == (["libs 1.10"], ["libb.so.2"])
    second = add_bundle(server, {"lib/libb.so.2.0": elf("libb.so.2")}, name="more", project="x,de*")
    assert supply(server, dist) == (["libs 1.10", "more 1.0"], [])
    server.api("PATCH", f"bundles/{second['id']}", {"project": ["x"]})
    assert supply(server, dist)[1] == ["libb.so.2"]


def test_usr_local_lib_serves_a_macos_build(server):
    gcc, gomp = "/usr/local/lib/libgcc_s.1.dylib", "/usr/local/lib/libgomp.1.dylib"
    members = {
        "usr_local_lib/libgomp.1.dylib": macho(gomp, {gcc: "1"}),
        "usr_local_lib/libgcc_s.1.dylib": universal(macho(gcc), macho_32(gcc)),
        "usr_local_lib/.DS_Store": b"junk",
        "__MACOSX/usr_local_lib/._libgomp.1.dylib": b"junk",
    }
    bundle = post_bundle(server, zip_bytes(members)).json()
    assert [file["path"] for file in bundle["files"]] == ["libgcc_s.1.dylib", "libgomp.1.dylib"]
    assert (bundle["libraries"][0]["arches"], bundle["warnings"]) == (["x86_64", "x86"], [])
    files = {"demo/_core.so": macho(needs={gomp: "2"})}
    dist = server.publish(make_wheel(tag="cp27-cp27m-macosx_10_12_intel", files=files))
    assert supply(server, dist) == (["libs 1.0"], [])


def test_the_uploader_hears_of_a_need_that_the_last_release_did_not_have(server):
    server.publish(needing("libold.so.1"))
    warnings = server.post(needing("libold.so.1", "libmpi.so.40", version="1.1")).json()["warnings"]
    assert warnings[1:] == ["The previous release, 1.0, did not need libmpi.so.40"]


def test_required_wheels_supply_their_libraries(server):
    requires = ["Requires-Dist: torch", "Requires-Dist: nvidia-nccl-cu12"]
    dist = server.publish(needing("libc10.so", "libnccl.so.2", "libz3.so", headers=requires))
    assert supply(server, dist) == ([], ["libz3.so"])


def test_a_bundle_downloads_whole_and_file_by_file(server):
    hard = tarfile.TarInfo()
    hard.type, hard.linkname = tarfile.LNKTYPE, "top/lib/a"
    long_path = "share/" + "x" * 150 + "/说明.txt"
    members = {
        "./top/lib/a": b"first",
        "top/lib/b": "a",
        "top/bin/c": hard,
        f"top/{long_path}": b"z" * 700,
    }
    bundle = post_bundle(server, tar_bytes(members)).json()
    whole = server.get(bundle["url"]).content
    assert hashlib.sha256(whole).hexdigest() == bundle["sha256"]
    with tarfile.open(fileobj=io.BytesIO(whole)) as archive:
        assert {m.name: m.linkname for m in archive if m.issym()} == {
            "libs/bin/c": "../lib/a",
            "libs/lib/b": "a",
        }
        manifest = archive.extractfile("MANIFEST.sha256").read().decode()
    files = {file["path"]: file for file in bundle["files"]}
    for path, data in [("lib/a", b"first"), (long_path, b"z" * 700)]:
        assert f"{hashlib.sha256(data).hexdigest()}  libs/{path}\n" in manifest
        assert server.get(files[path]["url"]).content == data
    assert server.get(files["lib/a"]["url"], headers={"Range": "bytes=-2"}).content == b"st"
    assert post_bundle(server, whole).json()["id"] == bundle["id"]
    server.api("DELETE", f"bundles/{bundle['id']}")
    assert server.get(bundle["url"]).status_code == 404


def device():
    entry = tarfile.TarInfo()
    entry.type = tarfile.CHRTYPE
    return entry


def with_a_flipped_bit():
    data = bytearray(tar_bytes({"a": random.Random(1).randbytes(5000)}))
    data[2500] ^= 1
    return bytes(data)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (tar_bytes({"/etc/x": b"x"}), "absolute"),
        (tar_bytes({"a/../../x": b"x"}), "escapes"),
        (tar_bytes({"a": b"x", "l": "/etc/passwd"}), "absolute"),
        (tar_bytes({"top/a": b"x", "top/l": "../top/a"}), "escapes"),
        (tar_bytes({"a": b"x", "d/up": "..", "l": "d/up/.."}), "escapes"),
        (tar_bytes({"here": ".", "here/a": b"x"}), "through a link"),
        (tar_bytes({"a": b"x", "./a": b"y"}), "twice"),
        (tar_bytes({"a": b"x", "null": device()}), "device"),
        (tar_bytes({".DS_Store": b"x"}), "no files"),
        (tar_bytes({"a": bytes(5000)}, "w")[:2000], "not a whole"),
        (with_a_flipped_bit(), "not a whole"),
        (b"plain text" * 100, "not a whole"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_archives_are_refused(server, data, cause):
    response = post_bundle(server, data)
    assert (response.status_code, cause in response.reason) == (400, True), response.text
    assert server.stored_files() == []


def test_a_name_and_version_keep_their_contents(server, tmp_path):
    first = add_bundle(server, {"a": b"1", "b": "a"})
    folder = tmp_path / "libs"
    folder.mkdir()
    (folder / "a").write_bytes(b"1")
    os.symlink("a", folder / "b")
    flags = ["--version", "1.0", "--project", "demo", "--project", "more"]
    result = server.command("bundle", "add", folder, *flags)
    assert result.returncode == 0, result.stderr
    [bundle] = server.api("GET", "bundles")["bundles"]
    assert (bundle["sha256"], bundle["project"]) == (first["sha256"], ["demo", "more"])
    assert post_bundle(server, tar_bytes({"a": b"2"}), project="more").status_code == 409
    assert post_bundle(server, tar_bytes({"a": b"2"}), project="other").status_code == 200


def test_native_builds_have_facts_and_take_selectors(server):
    library = elf("libtensorflow.so", ["libcudart.so.9.0"], data=fatbin("5.2"))
    bundle = add_bundle(server, {"lib/libtensorflow.so": library}, dest="/usr/local", cudnn="7")
    assert (bundle["cuda"], bundle["cudnn"], bundle["sass"]) == ("9.0", "7", ["5.2"])
    assert bundle["files"][0]["path"] == "lib/libtensorflow.so"
    for query, count in [
        ("gpu=gtx-970&cuda=9.0", 1),
        ("cc=7.5", 0),
        ("platform=macos", 0),
        ("project=x", 0),
    ]:
        assert len(server.api("GET", f"bundles?{query}")["bundles"]) == count, query
    assert server.get("/api/v1/bundles?cdua=9").status_code == 400


def test_bundles_and_patches_reach_no_further_than_the_tokens_wheels(server):
    token, data = server.token("upload", "demo*"), tar_bytes({"a": b"x"})
    for fields in ({"project": "demo,other"}, {"project": "demo*"}, {"dest": "/etc"}):
        assert post_bundle(server, data, token, **fields).status_code == 403
    own = post_bundle(server, data, token).json()["id"]
    other = add_bundle(server, {"a": b"x"}, project="other")["id"]
    for method, number, body in [
        ("PATCH", own, {"dest": "/etc"}),
        ("PATCH", other, {"project": "demo"}),
        ("DELETE", other, None),
    ]:
        assert (
            server.request(method, f"/api/v1/bundles/{number}", token, json=body).status_code == 403
        )
    assert post_patch(server, 2, "tensorflow/x.so", b"x", token).status_code == 403


def test_a_patch_is_for_builds_that_hold_its_target(server, clients):
    def patch_of(dist):
        [advisory] = server.api("GET", f"builds/{dist.sha256}")["advisories"]
        return advisory["patch"]

    target = "demo/it's $here.txt"
    before = server.publish(make_wheel(version="1.0", files={target: b"old"}))
    number = server.api("POST", "advisories", {"level": "note", "project": "demo", "text": "x"})[
        "id"
    ]
    for bad in ("demo/absent.so", "../x", "demo-1.0.dist-info/RECORD"):
        assert post_patch(server, number, bad, b"new").status_code == 400
    assert server.stored_files() == [before.sha256]
    assert post_patch(server, number, target, b"new").status_code == 200
    after = server.publish(make_wheel(version="2.0", files={target: b"old"}))
    assert patch_of(server.publish(make_wheel(version="3.0"))) is None
    assert server.get(patch_of(before)["url"]).content == b"new"

    steps = server.api("GET", f"builds/{after.sha256}")["install"]
    env = {"PIP_TARGET": "site", "PYTHONPATH": str(clients.folder / "site")}
    clients.run("sh", "-ec", "\n".join(steps), env=env)
    assert (clients.folder / "site" / target).read_bytes() == b"new"
    server.api("PATCH", f"advisories/{number}", {"target": "demo/__init__.py"})
    assert patch_of(after) is None
